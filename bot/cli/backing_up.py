"""`homehand backup` and `homehand restore`."""

from pathlib import Path
from typing import Annotated

import typer

from bot.cli.options import ConfigFile, find_home
from bot.setup.console import tell
from config.home import Home
from config.language import Phrase, PlainError

commands = typer.Typer()

_NOTHING = Phrase("There is nothing to back up in {folder}.", "{folder} 中没有可备份的内容。")
_EXISTS = Phrase("{path} exists, and is not written over.", "{path} 已存在，不会被覆盖。")
_INSIDE = Phrase(
    "A backup in {folder} would be part of the next one. Name another folder, or none.",
    "放在 {folder} 里的备份会被下一次备份包含进去。请换一个文件夹，或不指定位置。",
)
_SAVED = Phrase("Saved {path} ({megabytes:.1f} MB).", "已保存到 {path}（{megabytes:.1f} MB）。")
_LEFT_OUT = Phrase(
    "Left out: {path} is damaged ({cause}). Move that file away to begin it anew.",
    "未包含：{path} 已损坏（{cause}）。把这个文件移走即可重新开始。",
)
_SAME_DISK = Phrase("Copy it to another disk.", "请把它复制到另一块磁盘。")
_PRIVATE = Phrase(
    "It is not encrypted. It holds your conversations, and any secret that is written in the settings.",
    "它没有加密，其中有你的对话，以及直接写在设置里的机密。",
)
_WITH_KEY = Phrase(
    "It also holds the vault and its key: whoever has this file has all your secrets.",
    "其中还有保险库及其密钥：拿到这个文件就等于拿到你的全部机密。",
)
_WITHOUT_KEY = Phrase(
    "The vault is in it, but not its key, which is in {place}. If that is lost, so are the secrets: "
    "--with-key adds it.",
    "其中有保险库，但没有它的密钥（在 {place}）。密钥丢失，机密也就无法找回；加上 --with-key 可一并备份。",
)
_KEYRING = Phrase("this computer's keyring", "这台电脑的钥匙串")
_LINKS = Phrase(
    "Of these links it holds only where they point: {names}", "以下链接只保存了指向的位置，没有内容：{names}"
)


@commands.command()
def backup(
    context: typer.Context,
    target: Annotated[
        Path | None, typer.Argument(metavar="[FILE|FOLDER]", help="By default, backups/ in the home folder.")
    ] = None,
    with_key: Annotated[bool, typer.Option("--with-key", help="Add the key that opens the vault.")] = False,
    config: ConfigFile = None,
) -> None:
    """Save settings, memory, skills and history in one ZIP file. The service can keep running."""
    from bot.backups.making import make_backup
    from config.vault import Vault

    home = find_home(context, config)
    if not home.folder.is_dir():
        raise PlainError(_NOTHING.format(folder=home.folder))
    has_vault, file = home.vault_file.exists(), _file_for(home, target)
    manifest = make_backup(home, file, Vault(home).key() if with_key and has_vault else "")
    tell(_SAVED.format(path=file, megabytes=max(file.stat().st_size / 1e6, 0.1)))
    for name, cause in manifest.damaged.items():
        tell(_LEFT_OUT.format(path=home.folder / name, cause=cause))
    if not target:
        tell(_SAME_DISK)
    tell(_PRIVATE)
    if has_vault:
        place = home.vault_key_file if home.vault_key_file.exists() else _KEYRING
        tell(_WITH_KEY if with_key else _WITHOUT_KEY.format(place=place))
    if manifest.links:
        tell(_LINKS.format(names=", ".join(list(manifest.links)[:10])))


def _file_for(home: Home, target: Path | None) -> Path:
    usual = home.new_in_backups("homehand", ".zip")
    if not target:
        home.create()
        home.backups.mkdir(mode=0o700, exist_ok=True)
        return usual
    target = target.expanduser().absolute()
    file = target / usual.name if target.is_dir() else target
    if file.exists():
        raise PlainError(_EXISTS.format(path=file))
    place = file.resolve()
    if place.is_relative_to(home.folder.resolve()) and not place.is_relative_to(home.backups.resolve()):
        raise PlainError(_INSIDE.format(folder=file.parent))
    return file


@commands.command()
def restore(
    context: typer.Context,
    source: Annotated[
        Path, typer.Argument(exists=True, metavar="BACKUP", help="A backup, or what a restore has replaced.")
    ],
    keep_settings: Annotated[
        bool, typer.Option("--keep-settings", help="Leave the settings, mcp.json and the vault as they are.")
    ] = False,
    config: ConfigFile = None,
) -> None:
    """Go back to a backup, keeping what it replaces. A running service goes on with it."""
    from bot.backups import restoring

    for line in restoring.restore(find_home(context, config), source, keep_settings=keep_settings):
        tell(line)
