"""One chat's rows of the outbox, as its courier reads and moves them."""

import contextlib
import sqlite3
from dataclasses import dataclass
from pathlib import Path

from channels.messages import Chat, Outgoing
from config.database import Batch, Database

_ROWS = """
    SELECT first.*, slots.message_id, slots.chat AS slot_chat,
        EXISTS (
            SELECT 1 FROM outbox WHERE chat = first.chat AND slot = first.slot AND position > first.position
        ) AS superseded
    FROM outbox AS first LEFT JOIN outbox_slots AS slots ON slots.slot = first.slot
    WHERE first.chat = ? AND position > ? ORDER BY position LIMIT ?
"""
_ALL = -1


@dataclass(frozen=True)
class Row:
    position: int
    message: Outgoing  # with its file's whole path
    slot: str | None
    mode: str
    parts_sent: int
    superseded: bool  # by a newer row for its slot
    shown_in: Chat | None  # where its slot's message is, if that has been sent
    message_id: str

    @property
    def owed(self) -> bool:
        """Progress and drafts are not: by the time that there is room for one, there is a newer."""
        final = self.mode == "show" and not (self.message.silent or self.message.draft)
        return not self.superseded and (self.mode == "new" or final)

    @property
    def file_size(self) -> int:
        with contextlib.suppress(OSError):
            return Path(self.message.media.path).stat().st_size if self.message.media else 0
        return 0

    def delete(self, writes: Batch) -> None:
        writes.add("DELETE FROM outbox WHERE position = ?", self.position)

    def delete_file(self) -> None:
        if self.message.media:
            Path(self.message.media.path).unlink(missing_ok=True)

    def move(self, writes: Batch, chat: Chat) -> None:
        """It goes there whole, as another platform cuts it differently."""
        writes.add(
            "INSERT INTO outbox (chat, message, slot, mode) SELECT ?, message, slot, mode FROM outbox"
            " WHERE position = ?",
            *(chat.model_dump_json(), self.position),
        )
        self.delete(writes)


async def read_rows(
    database: Database, spool: Path, chat: Chat, after: int = 0, limit: int = _ALL
) -> list[Row]:
    return [
        _row(stored, spool) for stored in await database.rows(_ROWS, chat.model_dump_json(), after, limit)
    ]


def _row(stored: sqlite3.Row, spool: Path) -> Row:
    message = Outgoing.model_validate_json(stored["message"])
    if message.media:
        located = message.media.model_copy(update={"path": str(spool / message.media.path)})
        message = message.model_copy(update={"media": located})
    return Row(
        position=stored["position"],
        message=message,
        slot=stored["slot"],
        mode=stored["mode"],
        parts_sent=stored["parts_sent"],
        superseded=bool(stored["superseded"]),
        shown_in=Chat.model_validate_json(stored["slot_chat"]) if stored["slot_chat"] else None,
        message_id=stored["message_id"] or "",
    )
