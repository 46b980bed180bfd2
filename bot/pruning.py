"""Keeping past conversations within their room in the database."""

import asyncio
import json
import logging
import sqlite3
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path

from agent.transcript import IN_MEMORY
from bot import news
from bot.display import local_time
from bot.parts import Parts
from config.database import StorageError, read_only
from config.language import Phrase

log = logging.getLogger(__name__)

_MARGIN = 0.1  # of the limit: freed beyond the need, so that pruning is rare
_ROWS_A_COMMIT = 200  # few enough that /stop does not wait for them
_OVERHEAD = 120  # bytes of a row beside its text: other columns, its index entry, unused room in its page

_USED = """
    SELECT (page_count - freelist_count) * page_size
    FROM pragma_page_count, pragma_freelist_count, pragma_page_size"""
_OPEN = "SELECT session FROM chats UNION SELECT session FROM jobs"
# No model will be sent these again, and nothing else reads them.
_SPENT_MESSAGES = f"""
    SELECT old.rowid, length(CAST(message AS BLOB)) + {_OVERHEAD} FROM transcripts AS old
    WHERE conversation IN (SELECT session FROM sessions) AND (
        conversation NOT IN ({_OPEN})
        OR position + {IN_MEMORY} <= (
            SELECT max(position) FROM transcripts WHERE conversation = old.conversation
        )
    ) ORDER BY old.rowid"""
_EVENTS = f"SELECT position, length(CAST(text AS BLOB)) + {_OVERHEAD} FROM events ORDER BY position"
_EMPTIED = f"""
    SELECT session FROM sessions WHERE session NOT IN ({_OPEN})
        AND NOT EXISTS (SELECT 1 FROM transcripts WHERE conversation = session)"""
_BY_SESSION = {
    "compactions": "conversation",
    "exposure": "conversation",
    "session_notes": "session",
    "sessions": "session",  # last, as it names the others' rows
}

_FORGOTTEN = Phrase(
    "Past conversations have passed their {megabytes} MB, so I have deleted the oldest, up to {day}. "
    "Your notes are untouched. `max_megabytes` under [session] sets the room.",
    "过去的对话超过了 {megabytes} MB 的上限，我已删除最早的部分（截至 {day}）。"
    "笔记不受影响。上限由 [session] 下的 `max_megabytes` 设置。",
)


class PastConversations:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._measured = (0.0, 0)  # the limit and the database's size at the last count

    async def prune(self) -> None:
        """Cheap unless the database is over the limit and has grown, as counting reads all of it."""
        database, limit = self._parts.database, self._parts.computer.settings.session.max_megabytes * 1e6
        try:
            [(used,)] = await database.rows(_USED)
            if used <= limit or (limit == self._measured[0] and used < self._measured[1] + limit * _MARGIN):
                return
            messages, events = await asyncio.to_thread(_past_the_limit, database.path, limit)
            await self._delete("transcripts", messages)
            await self._delete_emptied_sessions()
            if events:
                await self._delete_events(events)
            self._measured = (limit, (await database.rows(_USED))[0][0])
        except (StorageError, sqlite3.Error) as error:
            log.error("Past conversations could not be pruned: %s", error)

    async def _delete(self, table: str, rowids: Sequence[int]) -> None:
        rest = iter(rowids)
        while some := list(islice(rest, _ROWS_A_COMMIT)):
            await self._parts.database.write(
                f"DELETE FROM {table} WHERE rowid IN (SELECT value FROM json_each(?))", json.dumps(some)
            )

    async def _delete_emptied_sessions(self) -> None:
        writes = self._parts.database.batch()
        for table, column in _BY_SESSION.items():
            writes.add(f"DELETE FROM {table} WHERE {column} IN ({_EMPTIED})")
        await writes.commit()

    async def _delete_events(self, positions: Sequence[int]) -> None:
        """The owner could search these, and so is told."""
        parts, settings = self._parts, self._parts.computer.settings
        [(newest,)] = await parts.database.rows(
            "SELECT max(at) FROM events WHERE position <= ?", positions[-1]
        )
        await self._delete("events", positions)
        day, writes = f"{local_time(newest, settings.timezone):%Y-%m-%d}", parts.database.batch()
        news.tell_owners(
            parts, writes, _FORGOTTEN.format(megabytes=f"{settings.session.max_megabytes:g}", day=day)
        )
        await writes.commit()


def _past_the_limit(path: Path, limit: float) -> tuple[list[int], list[int]]:
    """The messages to delete, and the raw events, which go only once no spent message is left."""
    with read_only(path) as connection:
        spent, said = (sum(size for _, size in connection.execute(sql)) for sql in (_SPENT_MESSAGES, _EVENTS))
        if spent + said <= limit:
            return [], []
        excess = spent + said - limit * (1 - _MARGIN)
        return (
            _oldest(connection.execute(_SPENT_MESSAGES), excess),
            _oldest(connection.execute(_EVENTS), excess - spent) if said > limit else [],
        )


def _oldest(rows: Iterable[tuple[int, int]], wanted_bytes: float) -> list[int]:
    chosen = []
    for rowid, size in rows:
        if wanted_bytes <= 0:
            break
        chosen.append(rowid)
        wanted_bytes -= size
    return chosen
