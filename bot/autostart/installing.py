"""Installing and removing the service, the same way on every system."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator

from bot.autostart.environment import save_variables, saved_file
from bot.autostart.log_reading import log_file, logged_since
from bot.autostart.manager import Manager
from bot.autostart.state import state_of
from config.home import Home
from config.language import Phrase, PlainError
from config.settings import PLATFORMS, Settings

_START_SECONDS = 45
_STOP_SECONDS = 10
_STEADY_SECONDS = 1

_NO_PLATFORM = Phrase(
    "No chat platform is on in {file}, so a service would have nothing to serve. Run `homehand setup` first.",
    "{file} 中没有启用任何聊天平台，服务无事可做。请先运行 `homehand setup`。",
)
_FOREGROUND = Phrase(
    "Homehand is already running on {folder}, started by hand. "
    "End it (Ctrl+C in its terminal), then try again.",
    "已有一个手动启动的 Homehand 在 {folder} 上运行。请先结束它（在它的终端里按 Ctrl+C），然后重试。",
)
_NOT_STARTED = Phrase(
    "The service is installed, but did not start.\n{cause}", "服务已安装，但没能启动。\n{cause}"
)
_NOTHING_LOGGED = Phrase(
    "It logged nothing. Try `homehand serve`.", "它没有留下日志。请试试 `homehand serve`。"
)
_NOT_STOPPED = Phrase("The service could not be stopped, and is still running.", "服务没能停止，仍在运行。")
_INSTALLED = Phrase("The service is installed and running.", "服务已安装，正在运行。")
_STARTS = Phrase("It starts {when}, and again if it ends.", "它会在{when}启动，退出后也会自动重启。")
_SAVED = Phrase(
    "It has this shell's {names}, from {file}. After changing one, install again.",
    "它使用当前终端的 {names}，保存在 {file}。修改之后请重新安装。",
)
_NOBODY = Phrase(
    "The {platform} whitelist is empty, so nobody is admitted there. Run `homehand bind {name}`.",
    "{platform} 的白名单是空的，任何人都无法使用。请运行 `homehand bind {name}`。",
)
_REMOVED = Phrase(
    "The service is stopped and removed. The settings and records in {folder} are kept.",
    "服务已停止并移除。{folder} 中的设置和记录都还保留着。",
)
_REMOVED_ELSEWHERE = Phrase(
    "The service is stopped and removed. It used another home folder: to delete the variables saved there, "
    "run this again with that HOMEHAND_HOME.",
    "服务已停止并移除。它使用的是另一个主目录：要删除那里保存的变量，请设置那个 HOMEHAND_HOME 后再运行一次。",
)
_WAS_ABSENT = Phrase("The service was not installed.", "服务本来就没有安装。")
_DISK = Phrase("{file} cannot be changed: {cause}.", "无法修改 {file}：{cause}。")


def service_command(home: Home) -> list[str]:
    # -E and -P: neither PYTHONPATH nor the working folder may supply a package named `config` or `bot`.
    command = [sys.executable, "-E", "-P", "-m", "bot.autostart", str(home.folder), "serve"]
    usual = home.settings_file == home.folder / "config.toml"
    return command if usual else [*command, "--config", str(home.settings_file)]


def install(home: Home, settings: Settings, manager: Manager) -> list[Phrase]:
    """Also restarts an installed service. Returns what to tell the owner."""
    if not settings.served():
        raise PlainError(_NO_PLATFORM.format(file=home.settings_file))
    manager.require()
    state = state_of(home, manager)
    if state.by_hand:
        raise PlainError(_FOREGROUND.format(folder=home.folder))
    home.create()
    with _plain_disk_errors():
        names = save_variables(home)
        if state.registration:
            _stop(home, manager)
        logged = log_file(home).stat().st_size if log_file(home).exists() else 0
        manager.register(service_command(home))
    _start(home, manager, logged)
    registration = manager.registration()
    return [
        _INSTALLED,
        (registration and registration.hindrance) or _STARTS.format(when=manager.starts),
        _SAVED.format(names=", ".join(names), file=saved_file(home)),
        *(_NOBODY.format(platform=PLATFORMS[name], name=name) for name in settings.ownerless()),
    ]


def uninstall(home: Home, manager: Manager) -> Phrase:
    installed, from_here = manager.registration() is not None, saved_file(home).exists()
    with _plain_disk_errors():
        if installed:
            _stop(home, manager)
            manager.remove()
        saved_file(home).unlink(missing_ok=True)
    if not installed:
        return _WAS_ABSENT
    return _REMOVED.format(folder=home.folder) if from_here else _REMOVED_ELSEWHERE


def _stop(home: Home, manager: Manager) -> None:
    with contextlib.suppress(PlainError):  # what counts is whether it has ended
        manager.stop()
    if not _wait(lambda: not home.is_claimed("autostart"), _STOP_SECONDS):
        manager.require()  # the likeliest cause
        raise PlainError(_NOT_STOPPED)


def _start(home: Home, manager: Manager, logged: int) -> None:
    def has_ended() -> bool:
        return "The service has ended" in logged_since(home, logged)

    try:
        manager.start()
    except PlainError as error:
        raise PlainError(_NOT_STARTED.format(cause=logged_since(home, logged) or error.phrase)) from None
    # Only systemd waits for readiness; the others return once the process exists.
    _wait(lambda: has_ended() or home.is_claimed("service"), _START_SECONDS)
    if _wait(has_ended, _STEADY_SECONDS) or not home.is_claimed("service"):
        raise PlainError(_NOT_STARTED.format(cause=logged_since(home, logged) or _NOTHING_LOGGED))


def _wait(condition: Callable[[], bool], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.25)
    return True


@contextlib.contextmanager
def _plain_disk_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise PlainError(_DISK.format(file=error.filename, cause=error.strerror)) from error
