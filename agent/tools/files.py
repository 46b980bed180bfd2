"""What the file tools share."""

import stat
from pathlib import Path

from agent.actions import ToolError
from config.language import Phrase

_MISSING = Phrase("There is no file {path}.", "找不到文件 {path}。")
_FOLDER = Phrase("{path} is a folder, not a file.", "{path} 是文件夹，不是文件。")
_SPECIAL = Phrase("{path} is a device or a pipe, not a file.", "{path} 是设备或管道，不是文件。")
TOO_BIG = Phrase(
    "{path} is too large: {size}, and the limit is {limit}.", "{path} 太大：{size}，上限为 {limit}。"
)


def readable_size(size: int) -> str:
    for unit, scale in (("GB", 10**9), ("MB", 10**6), ("kB", 10**3)):
        if size >= scale:
            return f"{size / scale:.1f} {unit}".replace(".0 ", " ")
    return f"{size} B"


def size_and_limit(size: int, limit: int) -> dict[str, str]:
    """For a sentence about something too large. Exact, if rounding would make the two look the same."""
    if readable_size(size) == readable_size(limit):
        return {"size": f"{size:,} B", "limit": f"{limit:,} B"}
    return {"size": readable_size(size), "limit": readable_size(limit)}


def size_of(path: Path) -> int:
    """Of a regular file: reading anything else might never end. Blocks."""
    try:
        status = path.stat()
    except (FileNotFoundError, NotADirectoryError):
        raise ToolError(_MISSING.format(path=path)) from None
    if not stat.S_ISREG(status.st_mode):
        raise ToolError((_FOLDER if stat.S_ISDIR(status.st_mode) else _SPECIAL).format(path=path))
    return status.st_size


def read_bounded(path: Path, limit: int) -> bytes:
    """The content of a regular file. Blocks."""
    size = size_of(path)
    if size <= limit:
        with path.open("rb") as file:
            content = file.read(limit + 1)
        size = len(content)
        if size <= limit:
            return content
    raise ToolError(TOO_BIG.format(path=path, **size_and_limit(size, limit)))


def printable(name: object) -> str:
    """A file name may hold bytes that are no text, and could then be neither stored nor sent."""
    return str(name).encode("utf-8", "replace").decode()
