"""A systemd user unit, on Linux."""

import contextlib
import os
import re
from collections.abc import Sequence
from pathlib import Path

from bot.autostart.manager import Registration, attempt, run, write_definition
from config.language import Phrase, PlainError

UNIT = "homehand.service"
_JOB_SECONDS = 120  # beyond the unit's own timeouts

_NO_MANAGER = Phrase(
    "There is no systemd user manager to run the service. {cause}\n"
    "Log in as this user directly, not through su or sudo. Without systemd, as in most containers, "
    "have your own supervisor run `homehand serve`.",
    "没有可以运行服务的 systemd 用户管理器。{cause}\n"
    "请直接以这个用户登录，不要通过 su 或 sudo。如果没有 systemd（例如多数容器），"
    "请用你自己的进程管理工具运行 `homehand serve`。",
)
_NO_LINGER = Phrase(
    "It runs only while you are logged in. To start it at boot, run `sudo loginctl enable-linger {user}`.",
    "它只在你登录期间运行。要让它开机就启动，请运行 `sudo loginctl enable-linger {user}`。",
)
_DISABLED = Phrase(
    "It is not enabled, so it will not start by itself. Run `homehand service install`.",
    "服务没有启用，不会自动启动。请运行 `homehand service install`。",
)


class Systemd:
    starts = Phrase("at boot", "开机时")

    def __init__(self) -> None:
        self._user = str(os.getuid())

    def require(self) -> None:
        self._environment()

    def registration(self) -> Registration | None:
        try:
            shown = _systemctl("show", UNIT, "--property=FragmentPath,ActiveState,SubState,UnitFileState")
        except PlainError as error:
            file = _unit_file({})
            return (
                Registration(str(file), "", _NO_MANAGER.format(cause=error.phrase)) if file.exists() else None
            )
        facts = _assignments(shown)
        if not facts.get("FragmentPath"):
            return None
        hindrance = None
        if facts.get("UnitFileState") != "enabled":
            hindrance = _DISABLED
        elif not self._lingers():
            hindrance = _NO_LINGER.format(user=self._user)
        state = f"{facts.get('ActiveState')} ({facts.get('SubState')})"
        return Registration(facts["FragmentPath"], state, hindrance)

    def register(self, command: Sequence[str]) -> None:
        write_definition(_unit_file(self._environment()), unit_text(command).encode(errors="surrogateescape"))
        _systemctl("daemon-reload")
        _systemctl("reenable", UNIT)  # also drops the links of an older [Install] section
        if not self._lingers():
            with contextlib.suppress(PlainError):  # the registration reports it
                run("loginctl", "--no-ask-password", "enable-linger", self._user)

    def start(self) -> None:
        run("systemctl", "--user", "start", UNIT, seconds=_JOB_SECONDS)

    def stop(self) -> None:
        attempt("systemctl", "--user", "stop", UNIT, seconds=_JOB_SECONDS)

    def remove(self) -> None:
        try:
            file = _unit_file(self._environment())
        except PlainError:  # with no manager, the files are all there is
            file = _unit_file({})
        for path in (*file.parent.glob(f"*.wants/{UNIT}"), file):
            path.unlink(missing_ok=True)
        with contextlib.suppress(PlainError):
            _systemctl("daemon-reload")
            _systemctl("reset-failed", UNIT)

    def _environment(self) -> dict[str, str]:
        try:
            return _assignments(_systemctl("show-environment"))
        except PlainError as error:
            raise PlainError(_NO_MANAGER.format(cause=error.phrase)) from None

    def _lingers(self) -> bool:
        try:
            return run("loginctl", "show-user", self._user, "--property=Linger").strip() == "Linger=yes"
        except PlainError:
            return False


def unit_text(command: Sequence[str]) -> str:
    here = Path(__file__)
    # The wheel has the unit beside this file; a checkout has it in systemd/.
    template = next(
        path for path in (here.with_name(UNIT), here.parents[2] / "systemd" / UNIT) if path.exists()
    )
    if re.search(r"""["'\\\x00-\x1f]""", command[0]):  # systemd refuses these in a program's own path
        command = ["/bin/sh", "-c", 'exec "$0" "$@"', *command]
    # The colon turns off the expansion of $.
    line = "ExecStart=" + " ".join(map(_quoted, [f":{command[0]}", *command[1:]]))
    return re.sub(r"(?m)^(#.*\n)*ExecStart=.*$", lambda _: line, template.read_text("utf-8"))


def _quoted(word: str) -> str:
    if re.fullmatch(r"[\w./-]+", word, re.ASCII):
        return word
    escaped = re.sub(r'["\\\x00-\x1f\x7f\udc80-\udcff]', lambda match: rf"\x{ord(match[0]) & 0xFF:02x}", word)
    return '"' + escaped.replace("%", "%%") + '"'


def _unit_file(manager_environment: dict[str, str]) -> Path:
    """Where the manager looks: a shell's own XDG_CONFIG_HOME means nothing to it."""
    named = manager_environment.get("XDG_CONFIG_HOME", "").removeprefix("$'").removesuffix("'")
    return Path(named or Path.home() / ".config") / "systemd" / "user" / UNIT


def _systemctl(*arguments: str) -> str:
    return run("systemctl", "--user", *arguments)


def _assignments(text: str) -> dict[str, str]:
    return {name: value for name, _, value in (line.partition("=") for line in text.splitlines())}
