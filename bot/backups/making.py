"""Writing a backup, beside whatever is using the home folder. It all blocks."""

import contextlib
import json
import os
import shutil
import sqlite3
import stat
import tempfile
import time
import zipfile
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path

from bot.backups import contents
from bot.backups.remedies import remedy_for
from config.database import damage_in, read_only
from config.disk import sync_folder
from config.home import Home
from config.language import Phrase, PlainError

_FAILED = Phrase("No backup was made: {path}: {cause}.", "没有生成备份：{path}：{cause}。")
_DAMAGED = Phrase(
    "No backup was made: {path} is damaged ({cause}). {remedy}",
    "没有生成备份：{path} 已损坏（{cause}）。{remedy}",
)
_ESSENTIAL = ("service.db", "memory.db")  # a backup without one would pass for whole, and restore it empty
_PACKED_ALREADY = (".jpg", ".jpeg", ".png", ".webp", ".gif", ".mp4", ".zip", ".gz")


@dataclass
class Manifest:
    made_at: float
    format: int = contents.FORMAT
    links: dict[str, str] = field(default_factory=dict)  # by name: where each points
    damaged: dict[str, str] = field(default_factory=dict)  # databases that are left out, and what is wrong


def make_backup(home: Home, target: Path, key: str = "") -> Manifest:
    """The file appears whole or not at all, and only its owner can read it."""
    manifest = Manifest(time.time())
    try:
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".homehand-") as scratch:
            (draft := Path(scratch, "draft")).touch(0o600)
            with draft.open("wb") as file:
                with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
                    for name, path in contents.entries(home):
                        with contextlib.suppress(FileNotFoundError):  # as a record that has just expired
                            _add(archive, manifest, name, path, Path(scratch))
                    if key:
                        archive.writestr(contents.KEY, f"{key}\n")
                    archive.writestr(contents.MANIFEST, json.dumps(asdict(manifest)))
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        sync_folder(target.parent)
    except OSError as error:
        path = target if ".homehand-" in str(error.filename) else error.filename or target
        raise PlainError(_FAILED.format(path=path, cause=error.strerror)) from error
    return manifest


def _add(archive: zipfile.ZipFile, manifest: Manifest, name: str, path: Path, scratch: Path) -> None:
    mode = path.lstat().st_mode
    if stat.S_ISLNK(mode):
        manifest.links[name] = str(path.readlink())
        return
    name = name.encode(errors="backslashreplace").decode()  # a ZIP file's names are UTF-8
    entry = zipfile.ZipInfo.from_file(path, name, strict_timestamps=False)
    if stat.S_ISDIR(mode):
        archive.writestr(entry, b"")
    elif stat.S_ISREG(mode):
        packed = name.lower().endswith(_PACKED_ALREADY)
        entry.compress_type = zipfile.ZIP_STORED if packed else zipfile.ZIP_DEFLATED
        if not contents.is_database(name):
            _pack(archive, entry, path)
            return
        if not (damage := _copy_database(path, copy := scratch / name)):
            _pack(archive, entry, copy)
        elif name in _ESSENTIAL:
            raise PlainError(_DAMAGED.format(path=path, cause=damage, remedy=remedy_for(name)))
        else:
            manifest.damaged[name] = damage
        copy.unlink(missing_ok=True)


def _pack(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, path: Path) -> None:
    with path.open("rb") as source, archive.open(entry, "w", force_zip64=True) as packing:
        shutil.copyfileobj(source, packing)


def _copy_database(database: Path, copy: Path) -> str | None:
    """As of one commit, without holding writers up. Returns its damage, if it has any."""
    try:
        with _opened(database) as source, contextlib.closing(sqlite3.connect(copy)) as target:
            source.backup(target)
            target.execute("PRAGMA journal_mode = DELETE")
    except sqlite3.Error as error:
        if not (damage := damage_in(database)):
            raise PlainError(_FAILED.format(path=database, cause=error)) from error
        return damage
    return damage_in(copy)


@contextlib.contextmanager
def _opened(database: Path) -> Iterator[sqlite3.Connection]:
    try:
        with read_only(database) as trial:
            trial.execute("PRAGMA schema_version")
        is_shareable = True
    except sqlite3.Error as error:
        is_shareable = not error.sqlite_errorname.startswith("SQLITE_IOERR_SHM")
    with read_only(database) if is_shareable else contextlib.closing(sqlite3.connect(database)) as source:
        if not is_shareable:  # a full disk has no room for the file through which readers share it
            source.execute("PRAGMA locking_mode = EXCLUSIVE")
        yield source
