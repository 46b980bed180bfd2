"""Opening and migrating SQLite, and committing writes as one."""

from __future__ import annotations

import asyncio
import logging
import sqlite3
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AbstractContextManager, asynccontextmanager, closing
from dataclasses import dataclass
from pathlib import Path

import aiosqlite

from config.language import Phrase, PlainError

log = logging.getLogger(__name__)

Statement = tuple[str, Sequence[object]]

_RETRY_SECONDS = 5
_FAILED = Phrase("The database {path} cannot be used: {cause}.", "无法使用数据库 {path}：{cause}。")
_DAMAGED = Phrase(
    "The database {path} cannot be used: {cause}. It is damaged. "
    "`homehand restore` brings back a backup; to begin it anew, move the file away.",
    "无法使用数据库 {path}：{cause}。它已损坏。"
    "可用 `homehand restore` 恢复备份；如要重新开始，请把这个文件移走。",
)
_NEWER = Phrase(
    "{path} was written by a newer Homehand ({name} is at version {found}; this one knows {known}). Upgrade.",
    "{path} 由更新版本的 Homehand 写入（{name} 的版本为 {found}，当前只支持到 {known}）。请升级。",
)


class StorageError(PlainError):
    pass


class Damaged(StorageError):
    """Trying again will not help."""


def read_only(path: Path) -> AbstractContextManager[sqlite3.Connection]:
    return closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True))


def damage_in(path: Path) -> str | None:
    """Blocks, as it reads the whole file. One that merely cannot be opened now has none."""
    try:
        with read_only(path) as connection:
            finding: str = connection.execute("PRAGMA quick_check(1)").fetchone()[0]
    except sqlite3.Error as error:
        return str(error) if _is_damage(error) else None
    return None if finding == "ok" else finding.splitlines()[-1]


def _is_damage(error: Exception) -> bool:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB) or "decode to UTF-8" in str(error)


@dataclass(frozen=True)
class Schema:
    """The tables of one owner. Script N leads to version N; a released script never changes."""

    name: str
    scripts: Sequence[str]


class Database:
    def __init__(self, connection: aiosqlite.Connection, path: Path) -> None:
        self._connection = connection
        self.path = path
        self._turn = asyncio.Lock()
        self.damaged = False
        self.make_room: Callable[[], bool] = lambda: False  # True has a write that failed tried again

    @classmethod
    @asynccontextmanager
    async def open(cls, path: Path, schemas: Sequence[Schema]) -> AsyncIterator[Database]:
        try:
            path.touch(0o600)
            connection = await aiosqlite.connect(path, isolation_level=None)
        except (OSError, sqlite3.Error) as error:
            raise StorageError(_FAILED.format(path=path, cause=error)) from error
        database = cls(connection, path)
        try:
            await database._migrate(schemas)
            yield database
        finally:
            async with database._turn:
                await connection.close()

    async def rows(self, sql: str, *parameters: object) -> list[sqlite3.Row]:
        async with self._using() as connection:
            return list(await connection.execute_fetchall(sql, _storable(parameters)))

    def batch(self) -> Batch:
        return Batch(self)

    async def write(self, sql: str, *parameters: object) -> None:
        batch = self.batch()
        batch.add(sql, *parameters)
        await batch.commit()

    async def apply(self, statements: Sequence[Statement]) -> None:
        try:
            await self._apply(statements)
        except StorageError as error:
            if isinstance(error, Damaged) or not self.make_room():
                raise
            await self.apply(statements)

    async def _apply(self, statements: Sequence[Statement]) -> None:
        async with self._using() as connection:
            if len(statements) > 1:
                statements = [("BEGIN", ()), *statements, ("COMMIT", ())]

            def run_all() -> None:
                for sql, parameters in statements:
                    connection._conn.execute(sql, _storable(parameters)).fetchall()

            # In one trip to its thread, which costs more than a statement. No public call does that.
            await connection._execute(run_all)  # type: ignore[no-untyped-call]

    @asynccontextmanager
    async def _using(self) -> AsyncIterator[aiosqlite.Connection]:
        async with self._turn:
            try:
                yield self._connection
            except sqlite3.Error as error:
                if _is_damage(error):
                    self.damaged = True
                    cause = str(error).partition(" with text")[0]  # which would be someone's words
                    raise Damaged(_DAMAGED.format(path=self.path, cause=cause)) from error
                raise StorageError(_FAILED.format(path=self.path, cause=error)) from error
            finally:
                if self._connection.in_transaction:
                    await self._connection.rollback()

    async def _migrate(self, schemas: Sequence[Schema]) -> None:
        async with self._using() as connection:
            connection.row_factory = sqlite3.Row
            # FULL syncs every commit, so what was acknowledged also survives a power cut.
            await connection.executescript(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;"
                "CREATE TABLE IF NOT EXISTS schema_versions (name TEXT PRIMARY KEY, version INTEGER NOT NULL)"
            )
            stored = await connection.execute_fetchall("SELECT name, version FROM schema_versions")
            versions = {row["name"]: row["version"] for row in stored}
            steps: list[str] = []
            for schema in schemas:
                found, known = versions.get(schema.name, 0), len(schema.scripts)
                if found > known:
                    raise StorageError(
                        _NEWER.format(path=self.path, name=schema.name, found=found, known=known)
                    )
                if found < known:
                    steps += schema.scripts[found:]
                    steps.append(f"REPLACE INTO schema_versions VALUES ('{schema.name}', {known})")
            if steps:
                await connection.executescript(";\n".join(["BEGIN", *steps, "COMMIT"]))


def _storable(parameters: Sequence[object]) -> list[object]:
    """A file's name or a model's JSON can hold half a character, for which SQLite refuses the whole batch."""
    return [
        value.encode(errors="backslashreplace").decode()
        if isinstance(value, str) and not value.isascii()
        else value
        for value in parameters
    ]


class Batch:
    """Writes from any number of tables, gathered without waiting and committed all or none."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._statements: list[Statement] = []
        self._callbacks: list[Callable[[], object]] = []

    def add(self, sql: str, *parameters: object) -> None:
        self._statements.append((sql, parameters))

    def after_commit(self, callback: Callable[[], object]) -> None:
        self._callbacks.append(callback)

    def absorb(self, other: Batch) -> None:
        """Take over another batch's writes, so that both are committed as one."""
        self._statements += other._statements
        self._callbacks += other._callbacks
        other._statements, other._callbacks = [], []

    async def commit_patiently(self) -> None:
        """For writes that nobody else would make again: keep trying while the disk is full."""
        while True:
            try:
                return await self.commit()
            except StorageError as error:
                log.error("%s Trying again in %d s.", error, _RETRY_SECONDS)
                await asyncio.sleep(_RETRY_SECONDS)

    async def commit(self) -> None:
        """Empty the batch into the database. Once begun, it completes even if the caller is cancelled."""
        statements, self._statements = self._statements, []
        callbacks, self._callbacks = self._callbacks, []
        if statements or callbacks:
            await asyncio.shield(self._commit(statements, callbacks))

    async def _commit(self, statements: list[Statement], callbacks: list[Callable[[], object]]) -> None:
        try:
            await self._database.apply(statements)
        except StorageError:
            # Kept, so that a later commit (once the disk has room) loses nothing.
            self._statements[:0], self._callbacks[:0] = statements, callbacks
            raise
        for callback in callbacks:
            callback()
