"""Entries wait a moment and are written on a thread, so that no reply waits for the disk."""

import asyncio
import contextlib
import logging
import shutil
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from agent.records import shelf
from agent.records.entries import Entry
from agent.records.writer import RecordWriter
from config.record_settings import RecordSettings

log = logging.getLogger(__name__)

_PAUSE = 1.0
_MOST_WAITING = 2000  # entries, while the disk does not answer
_SHARE = 0.25  # of all the room, for one record

Waiting = dict[Path, list[tuple[Entry, bytes | None]]]


class RecordKeeper:
    def __init__(
        self, folder: Path, settings: Callable[[], RecordSettings], mask: Callable[[str], str]
    ) -> None:
        self.folder = folder
        self.settings = settings
        self.copy_to: Path | None = None  # gets every entry as well, whatever the limits
        self.watcher: Callable[[Entry], None] | None = None  # sees each at once, with secrets not yet masked
        self.request_as = ""  # recorded in place of a request that a program has worded
        self.latest = ""  # the record that was last added to
        self._mask = mask
        self._waiting: Waiting = defaultdict(list)
        self._count = 0
        self._unwanted: list[Path] = []
        self._writing = asyncio.Lock()
        self._timer: asyncio.Task[None] | None = None
        self._growth = 0.0  # since the last pruning, as a share of the limits

    def add(self, record: str, entry: Entry, picture: bytes | None = None) -> None:
        self.latest = record
        if self.watcher:
            self.watcher(entry)
        if self._count >= _MOST_WAITING and entry.kind != "end":
            return
        for folder in (self.folder / record if self.settings().max_bytes else None, self.copy_to):
            if folder:
                self._waiting[folder].append((entry, picture))
                self._count += 1
        if self._waiting and not self._timer:
            self._timer = asyncio.create_task(self._flush_soon())

    def discard(self, record: str) -> None:
        """With what has been written of it."""
        self._count -= len(self._waiting.pop(self.folder / record, ()))
        self._unwanted.append(self.folder / record)
        self._timer = self._timer or asyncio.create_task(self._flush_soon())

    async def flush(self) -> None:
        async with self._writing:
            waiting, self._waiting, self._count = self._waiting, defaultdict(list), 0
            unwanted, self._unwanted = self._unwanted, []
            if waiting or unwanted:
                await asyncio.to_thread(self._write, waiting, unwanted)

    async def prune(self) -> None:
        async with self._writing:
            await asyncio.to_thread(self._prune)

    async def close(self) -> None:
        if self._timer:
            self._timer.cancel()
        await self.flush()

    async def _flush_soon(self) -> None:
        await asyncio.sleep(_PAUSE)
        self._timer = None
        await self.flush()

    def _write(self, waiting: Waiting, unwanted: list[Path]) -> None:
        for folder in unwanted:
            shutil.rmtree(folder, ignore_errors=True)
        limit = self.settings().max_bytes
        for folder, entries in waiting.items():
            try:
                if folder.parent != self.folder:
                    RecordWriter(folder, self._mask).add_all(entries)
                elif limit:
                    is_new = not folder.exists()
                    taken = RecordWriter(folder, self._mask, limit * _SHARE).add_all(entries)
                    self._growth += max(taken / limit, is_new / shelf.MOST_RECORDS)
            except OSError as error:  # the task itself is worth more than its record
                log.warning("The record %s was not written: %s", folder, error.strerror)
        if self._growth >= shelf.SLACK:
            self._prune()

    def _prune(self) -> None:
        self._growth = 0
        with contextlib.suppress(OSError):
            shelf.prune(self.folder, self.settings())
