"""`homehand explain`."""

import json
import sys
from typing import Annotated

import typer

from bot.cli.options import AsJson, ConfigFile
from config.home import Home

commands = typer.Typer()


@commands.command(context_settings={"ignore_unknown_options": True})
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
