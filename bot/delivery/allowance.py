"""How many messages a chat with a quota still takes, and which of those waiting may use them."""

import time
from dataclasses import astuple, dataclass

from channels.messages import Chat, Incoming
from channels.protocol import Quota
from config import clock
from config.database import Batch, Database, Schema

SCHEMA = Schema(
    "allowances",
    [
        """CREATE TABLE allowances (
            chat TEXT PRIMARY KEY, renewed_at REAL NOT NULL, used INTEGER NOT NULL, told INTEGER NOT NULL
        )"""
    ],
)

_SAVE = "REPLACE INTO allowances VALUES (?, ?, ?, ?)"
_KEPT_FROM_PROGRESS = 5  # a prompt and a final answer, each with its picture, and the notice
_KEPT_WHILE_WORKING = 2  # a prompt and a final answer


@dataclass
class Allowance:
    renewed_at: float = 0
    used: int = 0
    told: bool = False  # that messages are being held

    def left(self, quota: Quota) -> int:
        return (
            max(quota.messages - self.used, 0) if clock.sure_time() < self.renewed_at + quota.seconds else 0
        )


@dataclass(frozen=True)
class Competition:
    """What else wants the room that one platform message would take."""

    prompts: int  # waiting behind it
    texts: int  # waiting behind it, prompts included
    held_ahead: bool
    more: bool  # anything at all waits, the rest of its own message included
    working: bool  # a run may yet ask, or answer
    told: bool

    @property
    def _notice(self) -> int:
        return int((self.more or self.working) and not self.told)

    @property
    def kept_from_progress(self) -> int:
        return _KEPT_FROM_PROGRESS + self.texts

    @property
    def kept_from_bulk(self) -> int:
        """Pictures, files, and all but the start of a long text."""
        return self.texts + _KEPT_WHILE_WORKING * self.working + self._notice

    @property
    def kept_from_pressing(self) -> int:
        """A screenshot goes with the question or answer behind it, and must leave room for that."""
        return max(self.prompts, int(self.working or self.texts > 0)) + int(self.more and not self.told)

    @property
    def kept_from_text(self) -> int:
        return self.prompts + self.working + int(self.more and not self.told)

    @property
    def kept_from_notice(self) -> int:
        return int(self.working)


class Allowances:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._chats: dict[str, Allowance] = {}

    async def restore(self) -> None:
        for chat, renewed_at, used, told in await self._database.rows("SELECT * FROM allowances"):
            self._chats[chat] = Allowance(renewed_at, used, bool(told))

    def of(self, chat: Chat) -> Allowance:
        return self._chats.setdefault(chat.key, Allowance())

    def renew(self, writes: Batch, message: Incoming) -> None:
        """From the commit on. Until then held files would take the room before the message had its effect."""
        chat, renewed = message.chat, Allowance(min(message.sent_at, time.time()))
        used_before = self.of(chat).used

        def take_effect() -> None:
            renewed.used = self.of(chat).used - used_before  # the platform counts these already
            self._chats[chat.key] = renewed

        writes.add(_SAVE, chat.key, *astuple(renewed))
        writes.after_commit(take_effect)

    def spend(self, writes: Batch, chat: Chat) -> None:
        self.of(chat).used += 1
        self._save(writes, chat)

    def mark_told(self, writes: Batch, chat: Chat) -> None:
        self.of(chat).told = True
        self._save(writes, chat)

    def _save(self, writes: Batch, chat: Chat) -> None:
        writes.add(_SAVE, chat.key, *astuple(self.of(chat)))
