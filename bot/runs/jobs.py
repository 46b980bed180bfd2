"""The stored record of a piece of work. It stays until the work has ended, so a restart finds it."""

import uuid
from dataclasses import dataclass, field
from typing import Literal

from channels.messages import Incoming
from config.database import Batch, Database, Schema

SCHEMA = Schema(
    "jobs",
    [
        """CREATE TABLE jobs (
            position INTEGER PRIMARY KEY,
            id TEXT NOT NULL UNIQUE,
            kind TEXT NOT NULL,
            message TEXT NOT NULL,
            session TEXT NOT NULL,
            guest INTEGER NOT NULL,
            started INTEGER NOT NULL DEFAULT 0,
            paused INTEGER NOT NULL DEFAULT 0,
            on_desktop INTEGER NOT NULL DEFAULT 0,
            halted_at INTEGER,
            model_failed INTEGER NOT NULL DEFAULT 0
        )"""
    ],
)

# talk: for the main agent. solo: for the desktop operator. hand: one step, with no model.
Kind = Literal["talk", "solo", "hand"]


@dataclass
class Job:
    kind: Kind
    message: Incoming
    session: str
    guest: bool
    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    started: bool = False  # its request is in the session's transcript
    paused: bool = False
    on_desktop: bool = False  # it has the desktop, and gets it back first after a restart
    halted_at: int | None = None  # the transcript's length, if it has halted and can be resumed
    model_failed: bool = False  # that is why it has halted, and not an unanswered question

    def insert(self, writes: Batch) -> None:
        writes.add(
            "INSERT INTO jobs (id, kind, message, session, guest) VALUES (?, ?, ?, ?, ?)",
            *(self.id, self.kind, self.message.model_dump_json(), self.session, self.guest),
        )

    def update(self, writes: Batch, **changes: bool | int | None) -> None:
        # Column by column: the run and the commands change different ones, in batches of their own.
        for column, value in changes.items():
            setattr(self, column, value)
            writes.add(f"UPDATE jobs SET {column} = ? WHERE id = ?", value, self.id)

    def reword(self, writes: Batch, message: Incoming) -> None:
        self.message = message
        writes.add("UPDATE jobs SET message = ? WHERE id = ?", message.model_dump_json(), self.id)

    def delete(self, writes: Batch) -> None:
        writes.add("DELETE FROM jobs WHERE id = ?", self.id)


async def load_jobs(database: Database) -> list[Job]:
    return [
        Job(
            id=row["id"],
            kind=row["kind"],
            message=Incoming.model_validate_json(row["message"]),
            session=row["session"],
            guest=bool(row["guest"]),
            started=bool(row["started"]),
            paused=bool(row["paused"]),
            on_desktop=bool(row["on_desktop"]),
            halted_at=row["halted_at"],
            model_failed=bool(row["model_failed"]),
        )
        for row in await database.rows("SELECT * FROM jobs ORDER BY position")
    ]
