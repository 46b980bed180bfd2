"""The commands that set the bot up and run it. `@commands.command()` adds one."""

import asyncio
import os
import sys
from enum import StrEnum
from typing import Annotated

import typer

from bot.cli.options import ConfigFile, load
from config.home import Home
from config.settings import Settings
from config.settings_file import load_settings

commands = typer.Typer()


class Platform(StrEnum):
    TELEGRAM = "telegram"


def start(
    context: typer.Context,
    config: ConfigFile = None,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Use your home computer from your phone. With no command: set up if needed, then serve."""
    context.obj = config
    if version:
        from importlib import metadata

        print(f"homehand {metadata.version('homehand')}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        home = Home.find(config)
        if home.settings_file.exists():
            settings = load_settings(home.settings_file)
        else:
            from bot.setup.wizard import run_wizard

            settings = run_wizard(home)
        if settings.telegram and settings.telegram.enabled:
            _serve(
                home, settings, pair=not (settings.telegram.allowed_users or settings.telegram.allowed_chats)
            )
        else:
            _chat(home, settings)


@commands.command()
def serve(context: typer.Context, config: ConfigFile = None) -> None:
    """Serve the chat platforms in the settings. Asks nothing."""
    _serve(*load(context, config), pair=False)


@commands.command()
def chat(context: typer.Context, config: ConfigFile = None) -> None:
    """Talk to the same bot in this terminal."""
    _chat(*load(context, config))


@commands.command()
def setup(context: typer.Context, config: ConfigFile = None) -> None:
    """Choose or change the model and the bot token."""
    from bot.setup.wizard import run_wizard

    run_wizard(Home.find(config or context.obj))


@commands.command()
def bind(context: typer.Context, platform: Platform, config: ConfigFile = None) -> None:
    """Show a QR code whose scan adds an owner, and serve."""
    home, settings = load(context, config)
    if not getattr(settings, platform.value):
        from bot.setup.wizard import run_wizard

        settings = run_wizard(home, models=False)
    _serve(home, settings, pair=True)


def _serve(home: Home, settings: Settings, *, pair: bool) -> None:
    from bot import modes

    asyncio.run(modes.serve(home, settings, pair=pair))


def _chat(home: Home, settings: Settings) -> None:
    from bot import modes

    asyncio.run(modes.chat(home, settings))
    # A thread may still be waiting for a line, and Python's own exit would trip over its hold on stdin.
    sys.stdout.flush()
    os._exit(0)
