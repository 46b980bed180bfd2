"""Checks of the screen, of input, and of the service."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial

from agent import desktop_checks
from bot.autostart.environment import missing_variables
from bot.autostart.state import state_of, system_manager
from bot.doctor.findings import Check, Finding
from config.home import Home
from config.language import Phrase

_CAPTURED = Phrase("The screen can be captured, at {width}x{height}.", "可以截屏，大小为 {width}x{height}。")
_INPUT_READY = Phrase("The desktop takes mouse and keyboard input.", "桌面可以接受鼠标和键盘输入。")
_LOG_IN = Phrase(
    'Log in as this user to an "Xorg" or "X11" session, with the X server\'s XTEST extension on.',
    "请以这个用户登录“Xorg”或“X11”会话，并确保 X 服务器开启了 XTEST 扩展。",
)
_INSTALL = Phrase("Run `homehand service install`.", "运行 `homehand service install`。")
_END_THEN_INSTALL = Phrase(
    "To have it outlast the terminal and a reboot, end it and run `homehand service install`.",
    "要让它在关闭终端和重启电脑后继续运行，请先结束它，再运行 `homehand service install`。",
)
_RESTART = Phrase(
    "`homehand service logs` says why, and `homehand service install` starts it again.",
    "用 `homehand service logs` 查看原因，用 `homehand service install` 重新启动。",
)
_LACKS = Phrase(
    "The settings need {names}, which the service was installed without.",
    "设置需要 {names}，但安装服务时没有提供。",
)


def screen_checks() -> list[Check]:
    return [
        Check(name, partial(_try_desktop, name, attempt), _LOG_IN)
        for name, attempt in (("capture", _capture), ("input", _input))
    ]


def service_check(home: Home) -> Check:
    return Check("service", partial(asyncio.to_thread, _service, home), _INSTALL)


async def _try_desktop(name: str, attempt: Callable[[], Awaitable[Phrase]]) -> Finding:
    try:
        return Finding(name, "ok", await attempt())
    except desktop_checks.SystemUnsupported as error:  # nothing that the owner could mend
        return Finding(name, "skip", error.phrase)


async def _capture() -> Phrase:
    width, height = await desktop_checks.check_capture()
    return _CAPTURED.format(width=width, height=height)


async def _input() -> Phrase:
    await desktop_checks.check_input()
    return _INPUT_READY


def _service(home: Home) -> Finding:
    state = state_of(home, system_manager())
    if state.by_hand or not state.registration:
        return Finding("service", "warn", state.summary, _END_THEN_INSTALL if state.by_hand else _INSTALL)
    if missing := missing_variables(home):
        return Finding("service", "fail", _LACKS.format(names=", ".join(missing)), _INSTALL)
    hindrance = state.registration.hindrance
    if not state.running:
        return Finding("service", "fail", state.summary, _RESTART)
    return Finding("service", "warn" if hindrance else "ok", state.summary, hindrance)
