"""Reading the service's log, across its rotations."""

import os
import time
from collections.abc import Iterator
from pathlib import Path

from config.home import Home

_POLL_SECONDS = 0.2
_CAUSE_LINES = 10


def log_file(home: Home) -> Path:
    return home.folder / "service.log"


def logged_since(home: Home, size: int) -> str:
    """The last few lines that came after the log had this size."""
    content = _read(log_file(home))[1]
    lines = content[size if size <= len(content) else 0 :].splitlines()
    return b"\n".join(lines[-_CAUSE_LINES:]).decode(errors="replace")


def read_log(home: Home, lines: int, *, follow: bool) -> Iterator[bytes]:
    """The last lines, then whatever is added. No file stays open, or Windows could not rotate it."""
    file = log_file(home)
    rotated = [file.with_name(f"{file.name}.{number}") for number in (1, 2)]
    identity, content = _read(file)
    rows = content.splitlines(keepends=True)
    for older in rotated:
        if len(rows) < lines:
            rows[:0] = _read(older)[1].splitlines(keepends=True)
    yield b"".join(rows[max(len(rows) - lines, 0) :])
    position = len(content)
    while follow:
        time.sleep(_POLL_SECONDS)
        current, news = _read(file, position)
        if current != identity:
            previous, rest = _read(rotated[0], position)
            if previous == identity:
                yield rest
            position, (identity, news) = 0, _read(file)
        position += len(news)
        yield news


def _read(file: Path, start: int = 0) -> tuple[int | None, bytes]:
    """The file's inode, and its content from there on."""
    try:
        with file.open("rb") as opened:
            opened.seek(start)
            return os.fstat(opened.fileno()).st_ino, opened.read()
    except FileNotFoundError:
        return None, b""
