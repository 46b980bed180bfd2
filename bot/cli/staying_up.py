"""`homehand service`."""

import contextlib
import sys
from typing import Annotated

import typer

from bot.cli.options import ConfigFile, load
from bot.setup.console import tell, terminal_language
from config.home import Home
from config.language import Phrase, PlainError

commands = typer.Typer(
    help="Keep Homehand running in the background.", no_args_is_help=True, rich_markup_mode=None
)

NOT_RUNNING = 3  # as `systemctl status` exits
_LOG = Phrase("Log: {file}", "日志：{file}")
_NO_LOG = Phrase("There is no log at {file} yet.", "{file} 还没有日志。")
_UNREADABLE = Phrase("{file} cannot be read: {cause}.", "无法读取 {file}：{cause}。")


@commands.command()
def install(context: typer.Context, config: ConfigFile = None) -> None:
    """Start now and whenever the computer starts. Run it again to restart with new settings."""
    from bot.autostart import installing, state

    for phrase in installing.install(*load(context, config), state.system_manager()):
        tell(phrase)


@commands.command()
def uninstall(context: typer.Context, config: ConfigFile = None) -> None:
    """Stop the service and remove it. Settings and records stay."""
    from bot.autostart import installing, state

    tell(installing.uninstall(Home.find(config or context.obj), state.system_manager()))


@commands.command()
def status(context: typer.Context, config: ConfigFile = None) -> None:
    """Say whether the service is installed and running. Exits with 3 if it is not running."""
    from bot.autostart.log_reading import log_file
    from bot.autostart.state import state_of, system_manager

    state = state_of(Home.find(config or context.obj), system_manager())
    tell(state.summary)
    if registration := state.registration:
        print(": ".join(filter(None, [registration.where, registration.state])))
        if registration.hindrance:
            tell(registration.hindrance)
        tell(_LOG.format(file=log_file(state.home)))
    raise typer.Exit(0 if state.running else NOT_RUNNING)


@commands.command()
def logs(
    context: typer.Context,
    lines: Annotated[int, typer.Option("--lines", "-n", min=0, metavar="N", help="How many lines.")] = 50,
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Keep printing until Ctrl+C.")] = False,
    config: ConfigFile = None,
) -> None:
    """Print the end of the service's log."""
    from bot.autostart.log_reading import log_file, read_log

    home = Home.find(config or context.obj)
    try:
        if not log_file(home).exists():
            print(_NO_LOG.format(file=log_file(home))[terminal_language()], file=sys.stderr, flush=True)
        with contextlib.suppress(KeyboardInterrupt):
            for content in read_log(home, lines, follow=follow):
                print(content.decode(errors="replace").replace("\r\n", "\n"), end="", flush=True)
    except (PermissionError, IsADirectoryError, NotADirectoryError) as error:
        raise PlainError(_UNREADABLE.format(file=error.filename, cause=error.strerror)) from None
