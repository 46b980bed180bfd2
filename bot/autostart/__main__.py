"""What the system runs: `python -m bot.autostart HOME_FOLDER serve`.

It is the `homehand` command with the saved variables, which logs why it could not start.
"""

import logging
import os
import sys
import time
from pathlib import Path

from bot.autostart.environment import saved_variables
from bot.cli import app
from bot.logs import start_logging
from config.home import Home
from config.language import PlainError
from config.secrets import Secrets
from config.settings_errors import SettingsError

log = logging.getLogger("bot.autostart")

# These may be left from an earlier login. The desktop is looked for when it is needed.
_INHERITED_LOGIN = ("DISPLAY", "XAUTHORITY", "WAYLAND_DISPLAY", "XDG_SESSION_TYPE")


def main(folder: str, *arguments: str) -> int:
    for stream in ("stdout", "stderr"):
        if getattr(sys, stream) is None:  # pythonw has no console
            setattr(sys, stream, Path(os.devnull).open("w", encoding="utf-8"))  # noqa: SIM115
    os.environ["HOMEHAND_HOME"] = folder
    home = Home.find()
    saved = saved_variables(home)
    os.environ.update(saved)
    if hasattr(time, "tzset"):
        time.tzset()
    for name in _INHERITED_LOGIN:
        os.environ.pop(name, None)
    try:
        with home.claim("autostart"):
            app(list(arguments), prog_name="homehand")
    except Exception as error:
        if not logging.getLogger().handlers:
            start_logging(home, "service", Secrets(saved.values()), to_terminal=True)
        log.error("The service has ended: %s", error, exc_info=not isinstance(error, PlainError))
        return 2 if isinstance(error, SettingsError) else 1
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
