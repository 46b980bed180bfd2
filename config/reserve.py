"""Room that is held back on the disk, so that an owner who is away can still be heard once it is full."""

import contextlib
import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from config.database import Damaged, StorageError
from config.home import Home
from config.language import Phrase

BYTES = 16_000_000
_FULL_BYTES = 500_000

_FULL = Phrase(
    "The disk that holds {folder} is full, so Homehand cannot run. What it has stored is unharmed. "
    "Free some room, and start it again; an installed service keeps trying by itself.",
    "{folder} 所在的磁盘已满，Homehand 无法运行。已保存的内容没有损坏。"
    "请清理空间后重新启动；已安装的服务会自动重试。",
)


def lay_by(home: Home) -> None:
    """Blocks. Only where there is room to spare, or it would fill the disk itself."""
    file = home.folder / "reserve"
    with contextlib.suppress(OSError):
        if not file.exists() and shutil.disk_usage(home.folder).free > 2 * BYTES:
            with file.open("wb") as opened:
                if sys.platform == "linux":
                    os.posix_fallocate(opened.fileno(), 0, BYTES)
                else:
                    opened.write(os.urandom(BYTES))  # which no file system can compress


def give_up_if_full(home: Home) -> bool:
    """Whether that has made room."""
    try:
        if full := is_full(home.folder):
            (home.folder / "reserve").unlink()
    except OSError:
        return False
    return full


def is_full(folder: Path) -> bool:
    try:
        return shutil.disk_usage(folder).free < _FULL_BYTES
    except OSError:
        return False


@contextlib.contextmanager
def naming_a_full_disk(home: Home) -> Iterator[None]:
    """Of a database that there is no room to open, SQLite says only "disk I/O error"."""
    try:
        yield
    except StorageError as error:
        if isinstance(error, Damaged) or not is_full(home.folder):
            raise
        raise StorageError(_FULL.format(folder=home.folder)) from error
