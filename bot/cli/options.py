"""What the commands share: their common options, and finding the settings."""

from pathlib import Path
from typing import Annotated

import typer

from config.home import Home
from config.settings import Settings
from config.settings_errors import SettingsError
from config.settings_file import load_settings

ConfigFile = Annotated[
    Path | None, typer.Option("--config", metavar="FILE", help="The settings file, in place of config.toml.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def load(context: typer.Context, config: Path | None) -> tuple[Home, Settings]:
    named = config or context.obj
    home = Home.find(named)
    if named and not home.settings_file.exists():
        raise SettingsError(f"{home.settings_file}: there is no such settings file.")
    return home, load_settings(home.settings_file)
