"""Messages for a chat: committed first, then sent in order until the platform has them.

A slot names a message that will change later, such as a run's progress. Of the rows waiting for one
slot only the newest is sent, so an outage ends with the present state and not with its history.
"""

import asyncio
import contextlib
import logging
import sqlite3
import time
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from bot.background import Background
from bot.sessions import Sessions
from channels.messages import Chat, Media, Outgoing, Piece
from channels.protocol import Channel, ChatClosed, Refused, Unreachable
from config.database import Batch, Database, Schema, StorageError
from config.disk import write_whole
from config.language import Phrase
from config.secrets import Secrets

log = logging.getLogger(__name__)

SCHEMA = Schema(
    "outbox",
    [
        """CREATE TABLE outbox (
            position INTEGER PRIMARY KEY AUTOINCREMENT,
            chat TEXT NOT NULL,
            message TEXT NOT NULL,
            slot TEXT,
            mode TEXT NOT NULL,
            parts_sent INTEGER NOT NULL DEFAULT 0
        );
        CREATE INDEX outbox_by_chat ON outbox (chat, position);
        CREATE TABLE outbox_slots (slot TEXT PRIMARY KEY, message_id TEXT NOT NULL, sent_at REAL NOT NULL)"""
    ],
)

# new: a new message. show: edit the slot's message, or else send one. amend: edit it, or do nothing.
Mode = Literal["new", "show", "amend"]

_NEXT = """
    SELECT *, (SELECT message_id FROM outbox_slots WHERE slot = first.slot) AS message_id,
        EXISTS (
            SELECT 1 FROM outbox WHERE chat = first.chat AND slot = first.slot AND position > first.position
        ) AS superseded
    FROM outbox AS first WHERE chat = ? ORDER BY position LIMIT 1
"""
_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 5.0
_CLOSED_CHAT_PAUSE = 600
_UPLOAD_PATIENCE = 120  # seconds that a failing upload may hold up the messages behind it
_SLOT_SECONDS = 7 * 86_400
_NOTICE = "undelivered:"  # the slot of a notice, about which no further notice is sent
_UNDELIVERABLE = Phrase("⚠️ {what} could not be delivered: {cause}.", "⚠️ {what} 无法送达：{cause}。")


class Outbox:
    def __init__(
        self,
        database: Database,
        channels: Mapping[str, Channel],
        sessions: Sessions,
        spool: Path,
        secrets: Secrets,
        background: Background,
    ) -> None:
        self._database = database
        self._channels = channels
        self._sessions = sessions
        self._spool = spool
        self._secrets = secrets
        self._background = background
        self._senders: dict[Chat, asyncio.Event] = {}  # the event: there is news for this sender

    async def restore(self) -> None:
        rows = await self._database.rows("SELECT chat, message FROM outbox")
        waiting = [Outgoing.model_validate_json(row["message"]).media for row in rows]
        self._spool.mkdir(mode=0o700, exist_ok=True)
        for orphan in {*self._spool.iterdir()} - {self._spool / media.path for media in waiting if media}:
            orphan.unlink()
        for chat in {Chat.model_validate_json(row["chat"]) for row in rows}:
            self._wake(chat)

    async def with_media(self, name: str, content: bytes, *, picture: bool, caption: str = "") -> Outgoing:
        """A message around a copy on disk, so that what is sent later is what was meant now."""
        media = Media(kind="picture" if picture else "file", name=name, path=uuid.uuid4().hex)
        await asyncio.to_thread(write_whole, self._spool / media.path, content)
        return Outgoing(pieces=(Piece(text=caption),) if caption else (), media=media)

    def add(
        self, writes: Batch, chat: Chat, message: Outgoing | str, slot: str | None = None, mode: Mode = "new"
    ) -> None:
        message = Outgoing.of(message) if isinstance(message, str) else message
        pieces = tuple(Piece(text=self._secrets.mask(p.text), style=p.style) for p in message.pieces)
        writes.add(
            "INSERT INTO outbox (chat, message, slot, mode) VALUES (?, ?, ?, ?)",
            chat.model_dump_json(),
            message.model_copy(update={"pieces": pieces}).model_dump_json(),
            slot,
            mode,
        )
        writes.after_commit(lambda: self._wake(chat))

    @property
    def busy(self) -> bool:
        return bool(self._senders)

    async def count(self) -> int:
        return int((await self._database.rows("SELECT count(*) FROM outbox WHERE mode = 'new'"))[0][0])

    def prune(self, writes: Batch) -> None:
        writes.add("DELETE FROM outbox_slots WHERE sent_at < ?", time.time() - _SLOT_SECONDS)

    def _wake(self, chat: Chat) -> None:
        if chat in self._senders:
            self._senders[chat].set()
        elif chat.channel in self._channels:  # or else it waits until that platform is on again
            self._senders[chat] = asyncio.Event()
            self._background.start(self._send_all(chat, self._senders[chat]))

    async def _send_all(self, chat: Chat, news: asyncio.Event) -> None:
        pause, failing_since = _FIRST_PAUSE, None
        try:
            while True:
                news.clear()
                rows = []
                try:
                    if rows := await self._database.rows(_NEXT, chat.model_dump_json()):
                        await self._settle(chat, rows[0])
                    elif not news.is_set():
                        return
                    pause, failing_since = _FIRST_PAUSE, None
                except ChatClosed as error:
                    log.warning("Holding messages for chat %s: %s", chat.id, error)
                    with contextlib.suppress(TimeoutError):
                        await asyncio.wait_for(news.wait(), _CLOSED_CHAT_PAUSE)
                except (Unreachable, StorageError) as error:
                    if failing_since is None:
                        failing_since = time.monotonic()
                        log.warning("A message for chat %s is delayed: %s", chat.id, error)
                    elif rows and time.monotonic() - failing_since > _UPLOAD_PATIENCE:
                        await self._let_others_pass(rows[0])
                    await asyncio.sleep(max(pause, getattr(error, "retry_after", None) or 0))
                    pause = min(pause * 2, _LONGEST_PAUSE)
        finally:
            del self._senders[chat]

    async def _settle(self, chat: Chat, row: sqlite3.Row) -> None:
        """Deliver one row and remove it."""
        message = Outgoing.model_validate_json(row["message"])
        if message.media:
            located = message.media.model_copy(update={"path": str(self._spool / message.media.path)})
            message = message.model_copy(update={"media": located})
        writes = self._database.batch()
        try:
            if not row["superseded"]:
                await self._deliver(chat, message, row, writes)
        except (Unreachable, ChatClosed):
            raise
        except Exception as error:
            # Trying for ever would silence everything behind it.
            log.error(
                "Gave up on a message for chat %s: %s",
                chat.id,
                error,
                exc_info=not isinstance(error, Refused),
            )
            if not (row["slot"] or "").startswith(_NOTICE):
                cause = error.phrase if isinstance(error, Refused) else repr(error)
                what = message.media.name if message.media else f"“{message.text[:40]}…”"
                notice = _UNDELIVERABLE.format(what=what, cause=cause)[self._sessions.language(chat)]
                self.add(writes, chat, notice, slot=f"{_NOTICE}{row['position']}")
        writes.add("DELETE FROM outbox WHERE position = ?", row["position"])
        await writes.commit_patiently()
        if message.media:
            Path(message.media.path).unlink(missing_ok=True)

    async def _deliver(self, chat: Chat, message: Outgoing, row: sqlite3.Row, writes: Batch) -> None:
        channel = self._channels[chat.channel]
        if row["mode"] != "new" and row["message_id"] and channel.abilities.edits:
            with contextlib.suppress(Refused):  # for instance because the user has deleted it
                return await channel.edit(chat, row["message_id"], message)
        if row["mode"] == "amend":
            return None
        parts = channel.parts(chat, message)
        for number in range(row["parts_sent"], len(parts)):
            message_id = await parts[number]()
            if number + 1 < len(parts):
                writes.add("UPDATE outbox SET parts_sent = ? WHERE position = ?", number + 1, row["position"])
                await writes.commit_patiently()
            elif row["slot"]:
                writes.add("REPLACE INTO outbox_slots VALUES (?, ?, ?)", row["slot"], message_id, time.time())
        return None

    async def _let_others_pass(self, row: sqlite3.Row) -> None:
        if Outgoing.model_validate_json(row["message"]).media:
            writes = self._database.batch()
            writes.add(
                "INSERT INTO outbox (chat, message, slot, mode, parts_sent)"
                " SELECT chat, message, slot, mode, parts_sent FROM outbox WHERE position = ?",
                row["position"],
            )
            writes.add("DELETE FROM outbox WHERE position = ?", row["position"])
            await writes.commit_patiently()
