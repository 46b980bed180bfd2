"""Messages between the platform's acknowledgement and their handling."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import dataclass

from channels.messages import Incoming
from channels.protocol import AlsoStore
from config.database import Batch, Database, Schema

SCHEMA = Schema(
    "inbox",
    [
        """CREATE TABLE inbox (
            arrival INTEGER PRIMARY KEY,
            channel TEXT NOT NULL,
            id TEXT NOT NULL,
            received_at REAL NOT NULL,
            message TEXT,  -- NULL once handled; the row stays to recognise a redelivery
            UNIQUE (channel, id)
        )"""
    ],
)

_REMEMBERED_SECONDS = 7 * 86_400


@dataclass(frozen=True)
class Received:
    message: Incoming
    at: float


class Inbox:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.queue: asyncio.Queue[Received] = asyncio.Queue()

    async def restore(self) -> None:
        for row in await self._database.rows(
            "SELECT * FROM inbox WHERE message IS NOT NULL ORDER BY arrival"
        ):
            self.queue.put_nowait(Received(Incoming.model_validate_json(row["message"]), row["received_at"]))

    async def add(self, messages: Sequence[Incoming], also: AlsoStore) -> None:
        """Commit those not seen before, and queue them in order."""
        writes, now, fresh = self._database.batch(), time.time(), []
        for key, message in {(message.chat.channel, message.id): message for message in messages}.items():
            if not await self._database.rows("SELECT 1 FROM inbox WHERE channel = ? AND id = ?", *key):
                writes.add(
                    "INSERT INTO inbox VALUES (NULL, ?, ?, ?, ?)", *key, now, message.model_dump_json()
                )
                fresh.append(Received(message, now))
        also(writes, [received.message for received in fresh])
        await writes.commit()
        for received in fresh:
            self.queue.put_nowait(received)

    def mark_handled(self, writes: Batch, message: Incoming) -> None:
        writes.add(
            "UPDATE inbox SET message = NULL WHERE channel = ? AND id = ?", message.chat.channel, message.id
        )

    def prune(self, writes: Batch) -> None:
        writes.add(
            "DELETE FROM inbox WHERE message IS NULL AND received_at < ?", time.time() - _REMEMBERED_SECONDS
        )
