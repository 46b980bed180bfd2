"""Checks of the settings file and the home folder."""

import contextlib
import os
import shlex
import shutil
import stat
import tempfile
from pathlib import Path

from bot.autostart.environment import borrow_saved_variables, saved_file
from bot.backups.remedies import remedy_for
from bot.doctor.findings import Finding
from config.database import damage_in
from config.home import Home
from config.language import Phrase
from config.settings import Settings
from config.settings_errors import SettingsError
from config.settings_file import load_settings
from config.vault_access import VaultError

_LOW_DISK_BYTES = 100_000_000

_VALID = Phrase("{file} is valid.", "{file} 有效。")
_NO_FILE = Phrase("There is no {file}.", "{file} 不存在。")
_SET_UP = Phrase(
    "Run `homehand setup`, or `homehand config init`.", "运行 `homehand setup` 或 `homehand config init`。"
)
_MEND = Phrase(
    "Edit the file, or use `homehand config set KEY VALUE` or `homehand config unset KEY`.",
    "编辑这个文件，或使用 `homehand config set 键 值`、`homehand config unset 键`。",
)
_OPEN_VAULT = Phrase(
    "Do as it says; `homehand secret list` shows whether the vault opens.",
    "请按提示操作；`homehand secret list` 可检查保险库能否打开。",
)
_VAULT_OPENS = Phrase(
    "It opens. Secrets: {count}. Its key: {place}.", "可以打开。机密：{count} 个。密钥：{place}。"
)
_KEYRING = Phrase("in the system's keyring", "在系统钥匙串中")
_NOT_MADE = Phrase("{folder} is made at the first start.", "{folder} 会在第一次启动时创建。")
_WRITABLE = Phrase("{folder} can be written.", "{folder} 可以写入。")
_UNWRITABLE = Phrase("{path} cannot be written: {cause}.", "无法写入 {path}：{cause}。")
_OTHER_FOLDER = Phrase(
    "Make it a folder that you can write to, or set HOMEHAND_HOME to another.",
    "请确保它是你可以写入的文件夹，或把 HOMEHAND_HOME 设为其他文件夹。",
)
_LOW_DISK = Phrase("Only {megabytes} MB are free for {folder}.", "{folder} 所在的磁盘只剩 {megabytes} MB。")
_FREE_SPACE = Phrase("Free some disk space.", "请清理磁盘空间。")
_SOUND = Phrase("Databases checked: {count}. None is damaged.", "已检查 {count} 个数据库，没有损坏。")
_DAMAGED = Phrase("{file} is damaged: {cause}.", "{file} 已损坏：{cause}。")
_PRIVATE = Phrase("Only you can read the settings and the records.", "只有你能读取设置和记录。")
_EXPOSED = Phrase("Other users have access to {paths}.", "其他用户可以访问 {paths}。")
_NOT_YOURS = Phrase("Another user owns {paths}.", "{paths} 属于另一个用户。")
_RUN = Phrase("Run `{command}`.", "运行 `{command}`。")
_WINDOWS = Phrase("Access lists are not checked on Windows.", "Windows 上不检查访问权限。")


def check_settings(home: Home) -> tuple[Finding, Settings | None]:
    file = home.settings_file
    try:
        borrow_saved_variables(home)
        settings = load_settings(file, home)
    except VaultError as error:
        return Finding("settings", "fail", error.phrase, _OPEN_VAULT), None
    except SettingsError as error:
        return Finding("settings", "fail", error.phrase, _MEND), None
    if not file.exists():
        return Finding("settings", "fail", _NO_FILE.format(file=file), _SET_UP), settings
    return Finding("settings", "ok", _VALID.format(file=file)), settings


def check_vault(home: Home) -> Finding:
    from config.credentials import NEEDS_LOGIN, USE_A_FILE, needs_keyring, starts_before_login
    from config.vault import Vault

    vault = Vault(home)
    try:
        count = len(vault.read())
        place = _KEYRING if vault.key_place() == "keyring" else home.vault_key_file
    except VaultError as error:
        return Finding("vault", "fail", error.phrase, _OPEN_VAULT)
    with contextlib.suppress(SettingsError):  # a finding of its own
        if starts_before_login(home) and needs_keyring(home):
            return Finding("vault", "warn", NEEDS_LOGIN, USE_A_FILE)
    return Finding("vault", "ok", _VAULT_OPENS.format(count=count, place=place))


def check_home(home: Home) -> Finding:
    folder = home.folder
    nearest = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
    try:
        with tempfile.TemporaryFile(dir=nearest, buffering=0) as file:
            file.write(b"?")
    except OSError as error:
        return Finding("home", "fail", _UNWRITABLE.format(path=nearest, cause=error.strerror), _OTHER_FOLDER)
    if (free := shutil.disk_usage(nearest).free) < _LOW_DISK_BYTES:
        return Finding("home", "warn", _LOW_DISK.format(folder=folder, megabytes=free // 10**6), _FREE_SPACE)
    return Finding("home", "ok", (_WRITABLE if nearest == folder else _NOT_MADE).format(folder=folder))


def check_databases(home: Home) -> Finding:
    files = sorted(home.folder.glob("*.db"))
    damaged = {file: cause for file in files if (cause := damage_in(file))}
    if damaged:
        found = [_DAMAGED.format(file=file, cause=cause) for file, cause in damaged.items()]
        remedies = dict.fromkeys(remedy_for(file.name) for file in damaged)
        return Finding("databases", "fail", Phrase.lines(found), Phrase.lines([*remedies]))
    return Finding("databases", "ok", _SOUND.format(count=len(files)))


def check_permissions(home: Home) -> Finding:
    if os.name != "posix":
        return Finding("permissions", "skip", _WINDOWS)
    private = [home.folder, home.settings_file, saved_file(home), *home.folder.glob("*.db")]
    private += [home.vault_file, home.vault_key_file]
    # A start under sudo leaves these, and the next ordinary start cannot open them.
    working = [*home.folder.glob("*.lock"), *home.folder.glob("*.log")]
    found = {path: path.stat() for path in (*private, *working) if path.exists()}
    if strangers := [path for path, status in found.items() if status.st_uid != os.getuid()]:
        return _failure(_NOT_YOURS, ["sudo", "chown", str(os.getuid())], strangers)
    if exposed := [path for path in private if path in found and stat.S_IMODE(found[path].st_mode) & 0o077]:
        return _failure(_EXPOSED, ["chmod", "go-rwx"], exposed)
    return Finding("permissions", "ok", _PRIVATE)


def _failure(detail: Phrase, command: list[str], paths: list[Path]) -> Finding:
    names = [str(path) for path in paths]
    fix = _RUN.format(command=shlex.join([*command, *names]))
    return Finding("permissions", "fail", detail.format(paths=", ".join(names)), fix)
