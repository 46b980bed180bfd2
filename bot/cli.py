"""The `homehand` command. Each subcommand imports only what it needs, so all start quickly."""

import asyncio
import io
import json
import logging
import os
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from bot.setup.console import terminal_language
from config.home import Home
from config.language import PlainError
from config.settings import Settings
from config.settings_errors import SettingsError
from config.settings_file import load_settings

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
config_app = typer.Typer(help="Look at the settings.", no_args_is_help=True, rich_markup_mode=None)
app.add_typer(config_app, name="config")

ConfigFile = Annotated[
    Path | None, typer.Option("--config", metavar="FILE", help="The settings file, in place of config.toml.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


class Platform(StrEnum):
    TELEGRAM = "telegram"


def main() -> None:
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # a console that lacks a character is no reason to end
    logging.getLogger().addHandler(logging.NullHandler())  # silent until there is a log that masks secrets
    try:
        app(prog_name="homehand")
    except PlainError as error:
        print(error.phrase[terminal_language()], file=sys.stderr)
        sys.exit(2 if isinstance(error, SettingsError) else 1)


@app.callback(invoke_without_command=True)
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


@app.command()
def serve(context: typer.Context, config: ConfigFile = None) -> None:
    """Serve the chat platforms in the settings. Asks nothing."""
    _serve(*_load(context, config), pair=False)


@app.command()
def chat(context: typer.Context, config: ConfigFile = None) -> None:
    """Talk to the same bot in this terminal."""
    _chat(*_load(context, config))


@app.command()
def setup(context: typer.Context, config: ConfigFile = None) -> None:
    """Choose or change the model and the bot token."""
    from bot.setup.wizard import run_wizard

    run_wizard(Home.find(config or context.obj))


@app.command()
def bind(context: typer.Context, platform: Platform, config: ConfigFile = None) -> None:
    """Show a QR code whose scan adds an owner, and serve."""
    home, settings = _load(context, config)
    if not getattr(settings, platform.value):
        from bot.setup.wizard import run_wizard

        settings = run_wizard(home, models=False)
    _serve(home, settings, pair=True)


@app.command(context_settings={"ignore_unknown_options": True})
def explain(
    context: typer.Context,
    command: Annotated[str, typer.Argument(help="A shell command, or - to read one a line.")],
    as_json: AsJson = False,
    config: ConfigFile = None,
) -> None:
    """Say how the gate would judge a shell command. Runs nothing."""
    from agent.computer import places_of
    from agent.gate.commands import judge_command

    places = places_of(Home.find(config or context.obj))
    for line in (line.rstrip("\r\n") for line in sys.stdin) if command == "-" else [command]:
        verdict = judge_command(line.removeprefix("\ufeff"), places)
        level, reason = verdict.level.name.lower(), verdict.reason.en
        print(json.dumps({"level": level, "reason": reason}) if as_json else f"{level}: {reason}", flush=True)


@config_app.command()
def show(context: typer.Context, as_json: AsJson = False, config: ConfigFile = None) -> None:
    """Print the settings in force, with secrets masked."""
    _, settings = _load(context, config)
    if as_json:
        print(settings.model_dump_json(indent=2))
    else:
        import tomlkit

        print(tomlkit.dumps(settings.model_dump(mode="json", exclude_none=True)), end="")


def _load(context: typer.Context, config: Path | None) -> tuple[Home, Settings]:
    named = config or context.obj
    home = Home.find(named)
    if named and not home.settings_file.exists():
        raise SettingsError(f"{home.settings_file}: there is no such settings file.")
    return home, load_settings(home.settings_file)


def _serve(home: Home, settings: Settings, *, pair: bool) -> None:
    from bot import modes

    asyncio.run(modes.serve(home, settings, pair=pair))


def _chat(home: Home, settings: Settings) -> None:
    from bot import modes

    asyncio.run(modes.chat(home, settings))
    # A thread may still be waiting for a line, and Python's own exit would trip over its hold on stdin.
    sys.stdout.flush()
    os._exit(0)
