"""`homehand config`."""

import typer

from bot.cli.options import AsJson, ConfigFile, load

commands = typer.Typer(help="Look at the settings.", no_args_is_help=True, rich_markup_mode=None)


@commands.command()
def show(context: typer.Context, as_json: AsJson = False, config: ConfigFile = None) -> None:
    """Print the settings in force, with secrets masked."""
    _, settings = load(context, config)
    if as_json:
        print(settings.model_dump_json(indent=2))
    else:
        import tomlkit

        print(tomlkit.dumps(settings.model_dump(mode="json", exclude_none=True)), end="")
