"""Delivering one chat's rows of the outbox: in order, through outages, and within the platform's quota."""

from __future__ import annotations

import asyncio
import contextlib
import logging
import sqlite3
import time
from pathlib import Path
from typing import TYPE_CHECKING

from bot.allowance import Competition
from bot.link import Link
from channels.messages import Chat, Outgoing
from channels.protocol import ChatClosed, Refused, Unreachable
from config.database import Batch, StorageError
from config.language import Phrase

if TYPE_CHECKING:
    from bot.outbox import Outbox

log = logging.getLogger(__name__)

_ROWS = """
    SELECT first.*, slots.message_id, slots.chat AS slot_chat,
        EXISTS (
            SELECT 1 FROM outbox WHERE chat = first.chat AND slot = first.slot AND position > first.position
        ) AS superseded
    FROM outbox AS first LEFT JOIN outbox_slots AS slots ON slots.slot = first.slot
    WHERE first.chat = ? AND position > ? ORDER BY position LIMIT ?
"""
_ALL = -1
_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 5.0
_CLOSED_SECONDS = 1800  # WeChat's throttling lasts about this long
_LOOK_AGAIN_SECONDS = 60
_UPLOAD_PATIENCE = 120  # seconds that a failing upload may hold up the messages behind it
_NOTICE = "undelivered:"  # the slot of a notice, about which no further notice is sent

_UNDELIVERABLE = Phrase("⚠️ {what} could not be delivered: {cause}.", "⚠️ {what} 无法送达：{cause}。")
_NO_ROOM = Phrase("{platform} takes no more until you write", "{platform} 要等你发消息后才能继续发送")
_MORE = Phrase(
    "⏳ There is more, but {platform} lets me send only {count} messages for each of yours. Send /more.",
    "⏳ 还有内容，但你每发一条消息，{platform} 只允许我发 {count} 条。发送 /more 继续接收。",
)
_DIVERTED = Phrase(
    "↪️ Your {platform} chat takes nothing more for now, so its messages come here:",
    "↪️ 你的 {platform} 对话暂时无法接收消息，以下内容改发到这里：",
)


class _Held(Exception):
    """This row must wait. A more pressing one behind it may go."""


class Courier:
    def __init__(self, outbox: Outbox, link: Link, chat: Chat) -> None:
        self._outbox = outbox
        self._database = outbox.database
        self._link = link
        self._chat = chat
        self._news = asyncio.Event()
        self._closed: tuple[float, Phrase] | None = None  # until when the chat is left alone, and why
        self.held_because: Phrase | None = None

    def wake(self, reopened: bool) -> None:
        self._news.set()
        if reopened:
            self._closed = None

    async def deliver_all(self) -> None:
        pause, failing_since, passed = _FIRST_PAUSE, None, 0
        while self._link.on:
            if self._news.is_set():
                self._news.clear()
                passed = 0
            rows = []
            try:
                if rows := await self._rows(after=passed, limit=1):
                    await self._settle(rows[0])
                elif passed:
                    await self._hold()
                    passed = 0
                elif not self._news.is_set():
                    return
                pause, failing_since = _FIRST_PAUSE, None
            except _Held:
                passed = rows[0]["position"]
            except ChatClosed as error:
                log.warning("Holding messages for %s chat %s: %s", self._link.name, self._chat.id, error)
                self._closed = (time.time() + _CLOSED_SECONDS, error.phrase)
            except (Unreachable, StorageError) as error:
                if failing_since is None:
                    failing_since = time.monotonic()
                    log.warning("A message for chat %s is delayed: %s", self._chat.id, error)
                elif rows and time.monotonic() - failing_since > _UPLOAD_PATIENCE:
                    await self._let_others_pass(rows[0])
                await asyncio.sleep(max(pause, getattr(error, "retry_after", None) or 0))
                pause = min(pause * 2, _LONGEST_PAUSE)

    async def _rows(self, after: int = 0, limit: int = _ALL) -> list[sqlite3.Row]:
        return await self._database.rows(_ROWS, self._chat.model_dump_json(), after, limit)

    def _message(self, row: sqlite3.Row) -> Outgoing:
        message = Outgoing.model_validate_json(row["message"])
        if not message.media:
            return message
        located = message.media.model_copy(update={"path": str(self._outbox.spool / message.media.path)})
        return message.model_copy(update={"media": located})

    def _words(self, phrase: Phrase) -> str:
        return phrase[self._outbox.sessions.language(self._chat)]

    async def _settle(self, row: sqlite3.Row) -> None:
        """Deliver one row and remove it."""
        message, writes, channel = self._message(row), self._database.batch(), self._link.channel
        try:
            if not row["superseded"]:
                await self._deliver(message, row, writes)
        except (Unreachable, ChatClosed, StorageError, _Held):
            raise
        except Exception as error:
            if self._link.channel is not channel or not self._link.on:
                return  # its adapter was closed under it, so the row stays for the next
            # Trying for ever would silence everything behind it.
            unexpected = not isinstance(error, Refused)
            log.error("Gave up on a message for chat %s: %s", self._chat.id, error, exc_info=unexpected)
            if not (row["slot"] or "").startswith(_NOTICE):
                cause = error.phrase if isinstance(error, Refused) else repr(error)
                what = message.media.name if message.media else f"“{message.text[:40]}…”"
                notice = self._words(_UNDELIVERABLE.format(what=what, cause=cause))
                self._outbox.add(writes, self._chat, notice, slot=f"{_NOTICE}{row['position']}")
        writes.add("DELETE FROM outbox WHERE position = ?", row["position"])
        await writes.commit_patiently()
        if message.media:
            Path(message.media.path).unlink(missing_ok=True)

    async def _deliver(self, message: Outgoing, row: sqlite3.Row, writes: Batch) -> None:
        channel, chat = self._link.channel, self._chat
        shown_here = row["slot_chat"] == row["chat"]
        if row["mode"] != "new" and shown_here and channel.abilities.edits:
            self._hold_if_closed()
            with contextlib.suppress(Refused):  # for instance because the user has deleted it
                return await channel.edit(chat, row["message_id"], message)
        if row["mode"] == "amend":
            if row["slot_chat"] and not shown_here:  # the message went to the fallback chat
                self._outbox.add(
                    writes, Chat.model_validate_json(row["slot_chat"]), message, row["slot"], "amend"
                )
            return None
        parts = channel.parts(chat, message)
        for number in range(row["parts_sent"], len(parts)):
            self._hold_if_closed()
            await self._hold_unless_room(row, message, first=number == 0, last=number + 1 == len(parts))
            message_id = await parts[number]()
            self._spend(writes)
            if number + 1 < len(parts):
                writes.add("UPDATE outbox SET parts_sent = ? WHERE position = ?", number + 1, row["position"])
                await writes.commit_patiently()
            elif row["slot"]:
                sent = (row["slot"], row["chat"], message_id, time.time())
                writes.add("REPLACE INTO outbox_slots VALUES (?, ?, ?, ?)", *sent)
        return None

    def _spend(self, writes: Batch) -> None:
        self.held_because = None
        if self._link.channel.abilities.quota:
            self._outbox.allowances.spend(writes, self._chat)

    def _hold_if_closed(self) -> None:
        if self._closed and time.time() < self._closed[0]:
            raise _Held
        self._closed = None

    async def _hold_unless_room(
        self, row: sqlite3.Row, message: Outgoing, *, first: bool, last: bool
    ) -> None:
        if not (quota := self._link.channel.abilities.quota):
            return
        others = await self._competition(row["position"], unfinished=not last)
        if row["mode"] == "show":
            kept = others.kept_from_progress
        elif message.buttons:  # a question
            kept = 0
        else:
            kept = others.kept_from_text if first and not message.media else others.kept_from_bulk
        if self._outbox.allowances.of(self._chat).left(quota) <= kept:
            raise _Held

    async def _competition(self, position: int, unfinished: bool = False) -> Competition:
        rows = [row for row in await self._owed() if row["position"] != position]
        behind = [self._message(row) for row in rows if row["position"] > position and not row["parts_sent"]]
        return Competition(
            prompts=sum(bool(message.buttons) for message in behind),
            texts=sum(not message.media for message in behind),
            more=unfinished or bool(rows),
            working=self._outbox.is_working(self._chat),
            told=self._outbox.allowances.of(self._chat).told,
        )

    async def _owed(self) -> list[sqlite3.Row]:
        """Progress is not: by the time that there is room for it, there is newer."""
        return [row for row in await self._rows() if row["mode"] == "new" and not row["superseded"]]

    async def _hold(self) -> None:
        """Nothing more can go here now. Returns when that may have changed."""
        if self._news.is_set():
            return
        if owed := await self._owed():
            self.held_because = (
                self._closed[1] if self._closed else _NO_ROOM.format(platform=self._link.title)
            )
            if not await self._divert(owed):
                await self._tell_of_more()
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._news.wait(), _LOOK_AGAIN_SECONDS)

    async def _divert(self, owed: list[sqlite3.Row]) -> bool:
        """Move the rows to the owner's fallback chat. True if that took them all."""
        outbox, target = self._outbox, self._link.fallback(self._outbox.links)
        if not target or not self._link.access.lists(self._chat.id) or outbox.why_held(target):
            return False
        limit = outbox.links[target.channel].channel.abilities.max_upload
        movable = [row for row in owed if _size(self._message(row)) <= limit]
        writes = self._database.batch()
        if movable and not outbox.allowances.of(self._chat).told:
            outbox.add(writes, target, self._words(_DIVERTED.format(platform=self._link.title)))
            outbox.allowances.mark_told(writes, self._chat)
        for row in movable:
            _requeue(writes, row, target, parts_sent=0)  # whole, as the other platform cuts it differently
        writes.after_commit(lambda: outbox.wake(target))
        await writes.commit_patiently()
        if movable:
            self._news.set()
        return len(movable) == len(owed)

    async def _tell_of_more(self) -> None:
        channel, allowance = self._link.channel, self._outbox.allowances.of(self._chat)
        if self._closed or allowance.told or not (quota := channel.abilities.quota):
            return
        if allowance.left(quota) > (await self._competition(0)).kept_from_notice:
            notice = self._words(_MORE.format(platform=self._link.title, count=quota.messages))
            writes = self._database.batch()
            with contextlib.suppress(Refused):
                await channel.parts(self._chat, Outgoing.of(notice))[0]()
                self._outbox.allowances.spend(writes, self._chat)
            if self._outbox.allowances.of(self._chat) is allowance:  # not renewed meanwhile
                self._outbox.allowances.mark_told(writes, self._chat)
            await writes.commit_patiently()

    async def _let_others_pass(self, row: sqlite3.Row) -> None:
        if self._message(row).media:
            writes = self._database.batch()
            _requeue(writes, row, self._chat, row["parts_sent"])
            await writes.commit_patiently()


def _requeue(writes: Batch, row: sqlite3.Row, chat: Chat, parts_sent: int) -> None:
    writes.add(
        "INSERT INTO outbox (chat, message, slot, mode, parts_sent) VALUES (?, ?, ?, ?, ?)",
        *(chat.model_dump_json(), row["message"], row["slot"], row["mode"], parts_sent),
    )
    writes.add("DELETE FROM outbox WHERE position = ?", row["position"])


def _size(message: Outgoing) -> int:
    with contextlib.suppress(OSError):
        return Path(message.media.path).stat().st_size if message.media else 0
    return 0
