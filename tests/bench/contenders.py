"""How each bot is pointed at the stand-ins, with minimal settings and otherwise its defaults."""

import json
import os
import sys
from dataclasses import dataclass
from pathlib import Path

from tests.bench import machine, nanobot_setup
from tests.standins.model import ModelStandin
from tests.standins.telegram import TelegramStandin

# nanobot has no setting for the Bot API's address.
_REDIRECT_TELEGRAM = """\
from telegram.ext import ApplicationBuilder

_build = ApplicationBuilder.build
ApplicationBuilder.build = lambda self: _build(self.base_url("{url}/bot").base_file_url("{url}/file/bot"))
"""


@dataclass(frozen=True)
class Launch:
    command: list[str]
    environment: dict[str, str]


def _bare_environment(home: Path) -> dict[str, str]:
    """Neither bot inherits keys, proxies or a display."""
    return {"HOME": str(home), "PATH": os.defpath, "LANG": "C.UTF-8"}


class Homehand:
    name = "Homehand"

    def configure(self, home: Path, telegram: TelegramStandin, model: ModelStandin) -> Launch:
        folder = home / ".homehand"
        folder.mkdir(mode=0o700, exist_ok=True)
        (folder / "config.toml").write_text(
            f'[model]\nbase_url = "{model.url}"\napi_key = "{model.key}"\nname = "{model.name}"\n\n'
            f'[telegram]\ntoken = "{telegram.token}"\nallowed_users = [1]\napi_url = "{telegram.url}"\n'
        )
        command = [str(Path(sys.executable).with_name("homehand")), "serve"]
        return Launch(command, _bare_environment(home) | {"HOMEHAND_HOME": str(folder)})


@dataclass(frozen=True)
class Nanobot:
    environment: Path
    tokenizer_cache: Path
    name = f"nanobot {nanobot_setup.VERSION}"

    def configure(self, home: Path, telegram: TelegramStandin, model: ModelStandin) -> Launch:
        if not machine.has_only_loopback():
            raise RuntimeError("nanobot is only started where it can reach nothing but loopback.")
        settings = {
            "agents": {"defaults": {"model": model.name, "provider": "custom"}},
            "providers": {"custom": {"apiKey": model.key, "apiBase": model.url}},
            "channels": {"telegram": {"enabled": True, "token": telegram.token, "allowFrom": ["1"]}},
        }
        folder, hooks = home / ".nanobot", home / "hooks"
        folder.mkdir(exist_ok=True)
        hooks.mkdir(exist_ok=True)
        (folder / "config.json").write_text(json.dumps(settings))
        (hooks / "sitecustomize.py").write_text(_REDIRECT_TELEGRAM.format(url=telegram.url))
        extra = {"PYTHONPATH": str(hooks), "TIKTOKEN_CACHE_DIR": str(self.tokenizer_cache)}
        return Launch([str(self.environment / "bin" / "nanobot"), "gateway"], _bare_environment(home) | extra)


Contender = Homehand | Nanobot
