"""Delivering one chat's rows of the outbox, through any outage.

Rows go in order, except that one which is held, or a slow or failing upload, is passed by those behind it.
"""

from __future__ import annotations

import asyncio
import contextlib
import gc
import logging
import time
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from bot.delivery import refusals
from bot.delivery.holding import Held, Holding
from bot.delivery.rows import Row, read_rows
from bot.link import Link
from channels.messages import Chat
from channels.protocol import ChatClosed, Filtered, Refused, Unreachable
from config.database import Batch, StorageError
from config.language import Phrase

if TYPE_CHECKING:
    from bot.outbox import Outbox

log = logging.getLogger(__name__)

_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 4.0
_LONGEST_TEXT_PAUSE, _LONGEST_UPLOAD_PAUSE = 30, 300  # for one that fails while its platform is up
_STUCK_SECONDS = 30
_LOOK_AGAIN_SECONDS = 60
_UPLOAD_PATIENCE = 5  # seconds that an upload may hold up the messages behind it
_MAX_SLOW_UPLOADS = 2  # so that a screenshot still gets by one large file
_LONG_TEXT, _LARGE_FILE = 10_000, 2_000_000
_NOTE_SLOT = """
    INSERT INTO outbox_slots VALUES (?, ?, ?, ?)
    ON CONFLICT (slot) DO UPDATE SET chat = excluded.chat, message_id = excluded.message_id
"""


class Courier:
    def __init__(self, outbox: Outbox, link: Link, chat: Chat) -> None:
        self._outbox = outbox
        self._database = outbox.database
        self._link = link
        self._chat = chat
        self._news = asyncio.Event()
        self._uploads: dict[int, tuple[Row, asyncio.Task[bool]]] = {}  # the slow ones, by position
        self._failing: set[int] = set()
        self._any_held = False
        self.holding = Holding(outbox, link, chat, self._uploads)

    def wake(self, reopened: bool = False) -> None:
        self._news.set()
        if reopened:
            self.holding.reopen()

    def abandon(self, row: Row) -> None:
        if upload := self._uploads.get(row.position):
            upload[1].cancel()

    async def deliver_all(self) -> None:
        try:
            while self._link.on:
                try:
                    if await self._go_through_rows():
                        return
                except ChatClosed as error:
                    self.holding.close(error.phrase)
                except (Unreachable, StorageError):
                    await asyncio.sleep(_LONGEST_PAUSE)
        finally:
            for _, task in self._uploads.values():
                task.cancel()

    async def _go_through_rows(self) -> bool:
        """True if none is left. News of another row starts the round again."""
        self._news.clear()
        for position in [position for position, (_, task) in self._uploads.items() if task.done()]:
            if not (task := self._uploads.pop(position)[1]).cancelled():
                task.result()
        passed, self._any_held = 0, False
        while row := await self._row_after(passed):
            if not await (self._upload(row) if row.message.media else self._see_to(row)):
                passed = row.position
            elif self._any_held:
                return False  # what it passed may have been waiting only for it
            if self._news.is_set() or not self._link.on:
                return False
        if self._news.is_set() or (self._any_held and await self.holding.deal_with_held()):
            return False
        if not passed and not self._uploads:
            return True
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._news.wait(), _LOOK_AGAIN_SECONDS)
        return False

    async def _row_after(self, position: int) -> Row | None:
        rows = await read_rows(self._database, self._outbox.spool, self._chat, position, limit=1)
        return rows[0] if rows else None

    async def _upload(self, row: Row) -> bool:
        """As `_see_to`, but a slow one is left to go on by itself."""
        begun = row.position in self._uploads or any(
            row.slot and row.slot == r.slot for r, _ in self._uploads.values()
        )
        if begun or len(self._uploads.keys() - self._failing) >= _MAX_SLOW_UPLOADS:
            return False
        task = asyncio.create_task(self._see_to(row))
        self._uploads[row.position] = (row, task)
        patience = _UPLOAD_PATIENCE
        while patience and not (await asyncio.wait([task], timeout=1))[0]:
            patience = patience - 1 if self._link.connected else _UPLOAD_PATIENCE  # an outage keeps the order
        if task.done():
            return not self._uploads.pop(row.position)[1].cancelled() and task.result()
        task.add_done_callback(lambda _: self.wake())
        return False

    async def _see_to(self, row: Row) -> bool:
        """Try until the row is settled, which is True, or held."""
        try:
            await self._keep_trying(row)
            return True
        except ChatClosed as error:
            log.warning("Holding messages for %s chat %s: %s", self._link.name, self._chat.id, error)
            await self.holding.refused(row, error.phrase)
        except Held:
            pass
        finally:
            self._failing.discard(row.position)
        self._any_held = True
        return False

    async def _keep_trying(self, row: Row) -> None:
        pause, alone_since, told = _FIRST_PAUSE, time.monotonic(), False
        while self._link.on:
            try:
                return await self._settle(row)
            except (Unreachable, StorageError) as error:
                if row.position not in self._failing:
                    log.warning("A message for chat %s is delayed: %s", self._chat.id, error)
                self._failing.add(row.position)
                # Failing alone, with the platform up, it may do so for good, and each try costs.
                alone_since = alone_since if self._link.connected else time.monotonic()
                alone, media = time.monotonic() - alone_since, row.message.media
                if media and row.owed and alone > _STUCK_SECONDS and not told:
                    told, writes = True, self._database.batch()
                    self._notify(writes, row, refusals.stuck(media.name, error))
                    await writes.commit_patiently()
                slow = min(alone / 4, _LONGEST_UPLOAD_PAUSE if media else _LONGEST_TEXT_PAUSE)
                await asyncio.sleep(max(pause, slow, getattr(error, "retry_after", None) or 0))
                pause = min(pause * 2, _LONGEST_PAUSE)
            # Read again: parts may have gone, a newer row have come for its slot, or the owner dropped it.
            if not (again := await self._row_after(row.position - 1)) or again.position != row.position:
                break
            row = again
        return None

    async def _settle(self, row: Row) -> None:
        """Deliver one row and remove it."""
        writes, channel = self._database.batch(), self._link.channel
        try:
            if not row.superseded:
                await self._deliver_or_redact(row, writes)
        except (Unreachable, ChatClosed, StorageError, Held):
            raise
        except Exception as error:
            if self._link.channel is not channel or not self._link.on:
                return  # its adapter was closed under it, so the row stays for the next
            # Trying for ever would silence everything behind it.
            unexpected = not isinstance(error, Refused)
            log.error("Gave up on a message for chat %s: %s", self._chat.id, error, exc_info=unexpected)
            self._notify(writes, row, refusals.undeliverable(row, error))
        large = row.file_size > _LARGE_FILE
        row.delete(writes)
        writes.after_commit(row.delete_file)
        await writes.commit_patiently()
        if large:
            gc.collect()  # an HTTP client leaves each upload in a reference cycle, and they would pile up

    def _notify(self, writes: Batch, row: Row, notice: Phrase) -> None:
        if row.owed and not (row.slot or "").startswith(refusals.NOTICE_SLOT):
            words = notice[self._outbox.sessions.language(self._chat)]
            self._outbox.add(writes, self._chat, words, slot=f"{refusals.NOTICE_SLOT}{row.position}")

    async def _deliver_or_redact(self, row: Row, writes: Batch) -> None:
        """What a content review objects to is left out, so that the rest, such as a question, arrives."""
        try:
            await self._deliver(row, writes)
        except Filtered:
            redacted, now = refusals.without_contacts(row.message), await self._row_after(row.position - 1)
            if redacted == row.message or not now:
                raise
            await self._deliver(replace(now, message=redacted), writes)
            self._notify(writes, row, refusals.REDACTED)

    async def _deliver(self, row: Row, writes: Batch) -> None:
        channel, chat = self._link.channel, self._chat
        if row.mode != "new" and row.shown_in == chat and channel.abilities.edits:
            self.holding.hold_if_closed()
            try:
                return await channel.edit(chat, row.message_id, row.message)
            except Refused as error:  # for instance because the user has deleted it
                if isinstance(error, Filtered):
                    raise
        if row.mode == "amend":
            if row.shown_in and row.shown_in != chat:  # the message went to the fallback chat
                self._outbox.add(writes, row.shown_in, row.message, row.slot, "amend")
            return None
        await self.holding.hold_unless_room(row, first=not row.parts_sent, last=True)  # spares cutting it
        cut = partial(channel.parts, chat, row.message)
        parts = await asyncio.to_thread(cut) if len(row.message.text) > _LONG_TEXT else cut()
        for number in range(row.parts_sent, len(parts)):
            last = number + 1 == len(parts)
            await self.holding.hold_unless_room(row, first=number == 0, last=last)
            began_at = time.time()  # no answer to the message can be older
            message_id = await parts[number]()
            self.holding.count_sent(writes)
            if not last:
                writes.add("UPDATE outbox SET parts_sent = ? WHERE position = ?", number + 1, row.position)
                await writes.commit_patiently()
            elif row.slot:
                writes.add(_NOTE_SLOT, row.slot, chat.model_dump_json(), message_id, began_at)
        return None
