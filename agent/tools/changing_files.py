"""Writing, editing, moving and deleting files."""

import asyncio
import os
import shutil
import stat
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import ClassVar, TypeVar

from pydantic import Field

from agent.actions import Action, Output, ToolError
from agent.run import Context
from agent.tools.base import SimpleTool
from agent.tools.decoding import encoding_of
from agent.tools.files import read_bounded
from agent.tools.reading_files import MAX_FILE_BYTES
from config.disk import write_whole
from config.language import Phrase
from config.secrets import MASK

T = TypeVar("T")

_CREATE = Phrase("Create a file", "新建文件")
_OVERWRITE = Phrase("Overwrite a file", "覆盖文件")
_EDIT = Phrase("Edit a file", "编辑文件")
_MOVE = Phrase("Move", "移动")
_DELETE = Phrase("Delete (to the trash)", "删除（移到回收站）")

# Reading the umask means setting it, which is safe only here, before there are threads.
_UMASK = os.umask(0o022)
os.umask(_UMASK)


def _off_loop(function: Callable[..., T], *arguments: object) -> Callable[[], Awaitable[T]]:
    return partial(asyncio.to_thread, function, *arguments)


def _save(path: Path, content: bytes) -> None:
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        return write_whole(path, content, 0o666 & ~_UMASK)
    if not path.is_file():
        raise ToolError(f"{path} is not a regular file.")
    if not os.access(path, os.W_OK):  # replacing it would need only the folder's permission
        raise ToolError(f"{path} is read-only.")
    return write_whole(path, content, stat.S_IMODE(path.stat().st_mode))


def _must_exist(path: Path) -> None:
    if not os.path.lexists(path):
        raise ToolError(f"There is no file or folder {path}.")


class WriteFile(SimpleTool):
    """Create or overwrite a text file, and any missing folders."""

    name: ClassVar[str] = "write_file"
    path: str
    content: str

    async def plan(self, context: Context) -> Action:
        places, secrets = context.run.computer.places, context.run.computer.secrets
        path = places.resolve(self.path)
        existed = path.exists()

        def check() -> None:
            if path.exists() and not existed:
                raise ToolError(f"{path} has appeared since this was asked, so it was not overwritten.")
            if (
                MASK in self.content
                and path.is_file()
                and secrets.appear_in(read_bounded(path, MAX_FILE_BYTES))
            ):
                raise ToolError(
                    f"{path} holds a key that you see as {MASK}, which this would destroy. Use edit_file."
                )

        def write() -> Output:
            _save(path, self.content.encode())
            return Output(f"Wrote {len(self.content):,} characters to {path}.")

        title, detail = _OVERWRITE if existed else _CREATE, f"{path}\n\n{self.content}"
        return Action(title, detail, places.judge_write(path), _off_loop(write), check=_off_loop(check))


class EditFile(SimpleTool):
    """Replace text in a file. `old` must occur exactly once."""

    name: ClassVar[str] = "edit_file"
    path: str
    old: str = Field(min_length=1)
    new: str

    async def plan(self, context: Context) -> Action:
        places = context.run.computer.places
        path = places.resolve(self.path)

        def edit() -> Output:
            _save(path, self._edited(path))
            return Output(f"Edited {path}.")

        changes = [
            f"{sign} {line}" for sign, text in (("-", self.old), ("+", self.new)) for line in text.split("\n")
        ]
        detail = "\n".join([str(path), "", *changes])
        return Action(
            _EDIT, detail, places.judge_write(path), _off_loop(edit), check=_off_loop(self._edited, path)
        )

    def _edited(self, path: Path) -> bytes:
        """The new content, in the file's own encoding and line ends."""
        content = read_bounded(path, MAX_FILE_BYTES)
        if not (encoding := encoding_of(content)):
            raise ToolError(f"{path} is not a text file.")
        text, old, new = content.decode(encoding), self.old, self.new
        if "\r\n" in text and (old not in text or "\n" not in old):
            old, new = (part.replace("\r\n", "\n").replace("\n", "\r\n") for part in (old, new))
        if (count := text.count(old)) != 1:
            raise ToolError(
                f"`old` occurs {count} times in {path}, and must occur once. Nothing was changed."
            )
        return text.replace(old, new).encode(encoding)


class Move(SimpleTool):
    """Move or rename a file or folder. Never overwrites."""

    name: ClassVar[str] = "move"
    source: str
    destination: str

    async def plan(self, context: Context) -> Action:
        places = context.run.computer.places
        source, destination = places.resolve(self.source), places.resolve(self.destination)
        if destination.is_dir() or self.destination.endswith("/"):
            destination /= source.name

        def check() -> None:
            _must_exist(source)
            if os.path.lexists(destination):
                raise ToolError(f"{destination} exists already. Nothing was moved.")

        def move() -> Output:
            destination.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(source, destination)
            return Output(f"Moved to {destination}.")

        verdict = places.judge_move(source, destination)
        return Action(_MOVE, f"{source}\n→ {destination}", verdict, _off_loop(move), check=_off_loop(check))


class Delete(SimpleTool):
    """Move a file or folder to the trash. Use this, not rm."""

    name: ClassVar[str] = "delete"
    path: str = Field(min_length=1)

    async def plan(self, context: Context) -> Action:
        places = context.run.computer.places
        path = places.resolve(self.path)

        def delete() -> Output:
            from send2trash import send2trash

            try:
                send2trash(path)
            except OSError as error:
                raise ToolError(f"{path} could not be moved to the trash, so it was kept: {error}") from error
            return Output(f"Moved {path} to the trash.")

        verdict = places.judge_delete(path)
        return Action(_DELETE, str(path), verdict, _off_loop(delete), check=_off_loop(_must_exist, path))
