"""The commands that set the bot up and run it. `@commands.command()` adds one."""

import asyncio
import contextlib
import gc
import importlib
import os
import sys
from collections.abc import Sequence
from enum import StrEnum
from typing import Annotated

import typer

from bot.cli.options import ConfigFile, find_home, load
from bot.setup.console import tell
from config.home import Home
from config.language import Phrase, PlainError
from config.settings import PLATFORMS, Settings
from config.settings_file import load_settings, load_without_vault, update_settings
from config.vault_access import KeyringClosed, VaultError, read_vault

commands = typer.Typer()

_NOT_BOUND = Phrase("{platform} is not bound.", "{platform} 没有绑定。")
_TAKEN_UP = Phrase(
    "The running service takes {platform} up by itself.", "正在运行的服务会自动连接 {platform}。"
)
_START_IT = Phrase(
    "Run `homehand` to serve now, or `homehand service install` to serve always.",
    "运行 `homehand` 立即启动，或运行 `homehand service install` 让它常驻。",
)
_ONLY_CHAT = Phrase("Run `homehand chat` to talk in this terminal.", "运行 `homehand chat` 在终端里对话。")
_NO_APP = Phrase(
    "No chat app is connected. `homehand setup` adds one.",
    "还没有连接聊天应用，可运行 `homehand setup` 添加。",
)
_NO_OWNER = Phrase(
    "{platform} has no owner yet. Run `homehand bind {name}` to become it.",
    "{platform} 还没有主人。运行 `homehand bind {name}` 成为主人。",
)
_SERVING = Phrase(
    "Homehand is already running on {folder}. `homehand chat` talks to it here; `homehand doctor` checks it.",
    "Homehand 已在 {folder} 上运行。`homehand chat` 可在这里对话，`homehand doctor` 可检查状态。",
)
_UNBOUND = Phrase(
    "{platform} is unbound and its credentials are deleted. A running service leaves it within seconds.",
    "已解绑 {platform} 并删除其凭据。正在运行的服务会在几秒内断开它。",
)


class Platform(StrEnum):
    TELEGRAM = "telegram"
    FEISHU = "feishu"
    WECHAT = "wechat"


AnyPlatform = Annotated[Platform, typer.Argument(case_sensitive=False, help="Lark is feishu too.")]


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
        _set_up_and_run(find_home(context, config))


def _set_up_and_run(home: Home) -> None:
    settings = load_settings(home.settings_file, home)
    blank = not (settings.model or settings.platforms()) and sys.stdin.isatty()
    if blank or not home.settings_file.exists():
        from bot.setup.wizard import run_wizard

        settings = run_wizard(home)
    if not settings.served():
        tell(_NO_APP)
        _chat(home, settings)
    elif home.is_claimed("service"):
        raise PlainError(_SERVING.format(folder=home.folder))
    else:
        _serve(home, settings, pair=settings.ownerless())


@commands.command()
def serve(context: typer.Context, config: ConfigFile = None) -> None:
    """Serve the chat platforms in the settings. Asks nothing."""
    home = find_home(context, config)
    try:
        _open_vault_while_loading(home)
        settings, closed = load(context, config)[1], None
    except VaultError as error:
        settings, closed = load_without_vault(home.settings_file), error
        if not (settings.served() or isinstance(error, KeyringClosed)):
            raise
    _serve(home, settings, closed=closed)


@commands.command()
def chat(context: typer.Context, config: ConfigFile = None) -> None:
    """Talk to the same bot in this terminal."""
    _chat(*load(context, config))


@commands.command()
def setup(context: typer.Context, config: ConfigFile = None) -> None:
    """Choose or change the model and the chat platforms."""
    from bot.setup.wizard import run_wizard

    home = find_home(context, config)
    settings = run_wizard(home)
    for name in (ownerless := settings.ownerless()):
        tell(_NO_OWNER.format(platform=PLATFORMS[name], name=name))
    if not ownerless and not home.is_claimed("service"):
        tell(_START_IT if settings.served() else _ONLY_CHAT)


@commands.command()
def bind(context: typer.Context, platform: AnyPlatform, config: ConfigFile = None) -> None:
    """Connect a chat platform, and add its owner, by a QR code."""
    from bot.setup.binding import get_credentials, is_rejected

    home, settings = load(context, config)
    name, known = platform.value, settings.platforms().get(platform.value)
    home.create()
    # A Telegram token says nothing of who the owner is, so there a code is all that is needed.
    has_token = platform is Platform.TELEGRAM and known and known.secret
    rejected = bool(known and has_token and is_rejected(known, settings.proxy))
    if has_token and not rejected:
        update_settings(home.settings_file, {name: {"enabled": None}}, home)
    else:
        with contextlib.suppress(EOFError):
            get_credentials(home, name)
    settings = load_settings(home.settings_file, home)
    table = settings.platforms().get(name)
    if not table or not table.on or (rejected and table == known):
        raise PlainError(_NOT_BOUND.format(platform=PLATFORMS[name]))
    serving = home.is_claimed("service")
    if platform is not Platform.TELEGRAM and name not in settings.ownerless():
        tell(_TAKEN_UP.format(platform=PLATFORMS[name]) if serving else _START_IT)
    elif serving:
        from bot.setup.owner import offer_pairing

        raise typer.Exit(0 if asyncio.run(offer_pairing(home, settings, name)) else 1)
    else:
        _serve(home, settings, pair=[name])


@commands.command()
def unbind(context: typer.Context, platform: AnyPlatform, config: ConfigFile = None) -> None:
    """Stop serving a chat platform, and delete its credentials."""
    from bot.setup.binding import delete_credentials

    home, settings = load(context, config)
    if not (table := settings.platforms().get(platform.value)) or not table.secret:
        return tell(_NOT_BOUND.format(platform=PLATFORMS[platform.value]))
    asyncio.run(delete_credentials(home, platform.value, table))
    return tell(_UNBOUND.format(platform=PLATFORMS[platform.value]))


def _open_vault_while_loading(home: Home) -> None:
    """The keyring answers from another process, which need not delay the start."""
    if home.vault_file.exists() and not home.vault_key_file.exists():
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(1) as pool:
            opening = pool.submit(read_vault, home)
            _load_service()
            opening.result()


def _load_service() -> None:
    # Both shorten the start. httpx does without its own command line, and what that imports.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
    gc.disable()  # until `modes.serve` has loaded the platforms
    importlib.import_module("bot.modes")


def _serve(
    home: Home, settings: Settings, *, pair: Sequence[str] = (), closed: VaultError | None = None
) -> None:
    _load_service()
    from bot import modes
    from config.reserve import naming_a_full_disk

    with naming_a_full_disk(home):
        asyncio.run(modes.serve(home, settings, pair=pair, closed=closed))


def _chat(home: Home, settings: Settings) -> None:
    from bot import modes
    from config.reserve import naming_a_full_disk

    with naming_a_full_disk(home):
        asyncio.run(modes.chat(home, settings))
    # A thread may still be waiting for a line, and Python's own exit would trip over its hold on stdin.
    sys.stdout.flush()
    os._exit(0)
