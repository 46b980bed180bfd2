"""A launchd agent, on macOS."""

import os
import plistlib
import re
import time
from collections.abc import Sequence
from pathlib import Path

from bot.autostart.manager import Registration, attempt, run, write_definition
from config.language import Phrase, PlainError

LABEL = "homehand.service"
_EXIT_SECONDS = 30

_NO_LOGIN = Phrase(
    "launchd has no desktop session for this user. Log in at the Mac's screen, then try again.",
    "launchd 中没有这个用户的桌面会话。请先在 Mac 的屏幕上登录，然后重试。",
)


class Launchd:
    starts = Phrase("when you log in", "你登录时")

    def __init__(self) -> None:
        self._domain = f"gui/{os.getuid()}"
        self._target = f"{self._domain}/{LABEL}"
        self._file = Path.home() / "Library" / "LaunchAgents" / f"{LABEL}.plist"

    def require(self) -> None:
        if attempt("launchctl", "print", self._domain).returncode:
            raise PlainError(_NO_LOGIN)

    def registration(self) -> Registration | None:
        if not self._file.exists():
            return None
        state = re.search(r"(?m)^\s*state = (.+)$", attempt("launchctl", "print", self._target).stdout)
        return Registration(str(self._file), state[1] if state else "not loaded")

    def register(self, command: Sequence[str]) -> None:
        agent = {
            "Label": LABEL,
            "ProgramArguments": list(command),
            "WorkingDirectory": str(Path.home()),
            "RunAtLoad": True,
            "KeepAlive": True,
            "ThrottleInterval": 10,
            "ExitTimeOut": _EXIT_SECONDS,
            "ProcessType": "Interactive",  # a background job's processor and disk are throttled
            "AbandonProcessGroup": True,  # the applications that it opened outlive it
        }
        write_definition(self._file, plistlib.dumps(agent))

    def start(self) -> None:
        run("launchctl", "enable", self._target)
        run("launchctl", "bootstrap", self._domain, str(self._file))

    def stop(self) -> None:
        attempt("launchctl", "bootout", self._target, seconds=_EXIT_SECONDS + 5)
        # It returns early, and until the label is free a bootstrap fails with an input/output error.
        deadline = time.monotonic() + _EXIT_SECONDS + 5
        while not attempt("launchctl", "print", self._target).returncode and time.monotonic() < deadline:
            time.sleep(0.2)

    def remove(self) -> None:
        self._file.unlink(missing_ok=True)
