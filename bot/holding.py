"""A chat that takes no more for now: what must wait, where else it can go, and telling the owner."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Collection
from typing import TYPE_CHECKING

from bot.allowance import Competition
from bot.link import Link
from bot.outbox_rows import Row, read_rows
from channels.messages import Chat, Outgoing
from channels.protocol import Refused
from config.database import Batch
from config.language import Phrase

if TYPE_CHECKING:
    from bot.outbox import Outbox

_CLOSED_SECONDS = 1800  # WeChat's throttling lasts about this long
_ANNOUNCEMENT_CHECKS = 10  # each takes half a second

_NO_ROOM = Phrase("{platform} takes no more until you write", "{platform} 要等你发消息后才能继续发送")
_MORE = Phrase(
    "⏳ There is more, but {platform} lets me send only {count} messages for each of yours. Send /more.",
    "⏳ 还有内容，但你每发一条消息，{platform} 只允许我发 {count} 条。发送 /more 继续接收。",
)
_DIVERTED = Phrase(
    "↪️ Your {platform} chat takes nothing more for now, so its messages come here:",
    "↪️ 你的 {platform} 对话暂时无法接收消息，以下内容改发到这里：",
)


class Held(Exception):
    """This row must wait. A more pressing one behind it may go."""


class Holding:
    def __init__(self, outbox: Outbox, link: Link, chat: Chat, under_way: Collection[int]) -> None:
        """`under_way`: the positions of the slow uploads, which are neither waiting nor counted yet."""
        self._outbox = outbox
        self._allowances = outbox.allowances
        self._link = link
        self._chat = chat
        self._under_way = under_way
        self._closed: tuple[float, Phrase] | None = None  # until when the chat is left alone, and why
        self.cause: Phrase | None = None

    def close(self, cause: Phrase) -> None:
        self._closed = (time.time() + _CLOSED_SECONDS, cause)

    def reopen(self) -> None:
        self._closed = None

    def hold_if_closed(self) -> None:
        if self._closed and time.time() < self._closed[0]:
            raise Held
        self._closed = None

    async def hold_unless_room(self, row: Row, *, first: bool, last: bool) -> None:
        """For one platform message of a row."""
        self.hold_if_closed()
        if not self._link.channel.abilities.quota:
            return
        others = await self._competition(row.position, unfinished=not last)
        if row.mode == "show":
            kept = others.kept_from_progress
        elif row.message.buttons:  # a question
            kept = 0
        elif first and not row.message.media:
            kept = others.kept_from_text
        elif others.held_ahead:  # files, and the parts of texts, keep their order
            raise Held
        else:
            kept = others.kept_from_bulk
        if self._left(row.position) <= kept:
            raise Held

    def count_sent(self, writes: Batch) -> None:
        if self._link.channel.abilities.quota:
            self._allowances.spend(writes, self._chat)
        else:
            self.cause = None

    async def deal_with_held(self) -> bool:
        """True if rows have left for the fallback chat."""
        if not (owed := await self._owed()):
            self.cause = None
            return False
        self.cause = self._closed[1] if self._closed else _NO_ROOM.format(platform=self._link.title)
        if not (moved := await self._divert(owed)):
            await self._tell_of_more()
        return moved

    def _left(self, position: int = 0) -> int:
        quota = self._link.channel.abilities.quota
        uncounted = sum(other != position for other in self._under_way)
        return self._allowances.of(self._chat).left(quota) - uncounted if quota else 0

    async def _competition(self, position: int = 0, unfinished: bool = False) -> Competition:
        rows = [row for row in await self._owed() if row.position != position]
        behind = [row.message for row in rows if row.position > position and not row.parts_sent]
        return Competition(
            prompts=sum(bool(message.buttons) for message in behind),
            texts=sum(not message.media for message in behind),
            held_ahead=any(row.position < position for row in rows),
            more=unfinished or bool(rows),
            working=self._outbox.is_working(self._chat),
            told=self._allowances.of(self._chat).told,
        )

    async def _owed(self) -> list[Row]:
        """Progress is not: by the time that there is room for it, there is newer."""
        rows = await read_rows(self._outbox.database, self._outbox.spool, self._chat)
        return [r for r in rows if r.mode == "new" and not r.superseded and r.position not in self._under_way]

    async def _divert(self, owed: list[Row]) -> bool:
        outbox, target = self._outbox, self._link.fallback(self._outbox.links)
        if not target or not self._link.access.lists(self._chat.id) or outbox.why_held(target):
            return False
        limit = outbox.links[target.channel].channel.abilities.max_upload
        movable = [row for row in owed if row.file_size <= limit]
        if not movable or not await self._announce_in(target):
            return False
        writes = outbox.database.batch()
        for row in movable:
            row.move(writes, target)
        writes.after_commit(lambda: outbox.wake(target))
        await writes.commit_patiently()
        return True

    async def _announce_in(self, target: Chat) -> bool:
        """Once for each quota. Nothing is moved until this shows that the other chat takes messages."""
        outbox = self._outbox
        slot = f"diverted:{self._chat.key}:{self._allowances.of(self._chat).renewed_at}:{target.key}"
        for attempt in range(_ANNOUNCEMENT_CHECKS):
            if await outbox.first_sent_at(slot, patient=attempt > 0):
                return True
            if attempt == 0:
                writes = outbox.database.batch()
                outbox.add(writes, target, self._words(_DIVERTED.format(platform=self._link.title)), slot)
                await writes.commit_patiently()
            elif outbox.why_held(target):
                break
        return False

    async def _tell_of_more(self) -> None:
        channel, allowance = self._link.channel, self._allowances.of(self._chat)
        if self._closed or allowance.told or not (quota := channel.abilities.quota):
            return
        if self._left() > (await self._competition()).kept_from_notice:
            notice = self._words(_MORE.format(platform=self._link.title, count=quota.messages))
            writes = self._outbox.database.batch()
            with contextlib.suppress(Refused):
                await channel.parts(self._chat, Outgoing.of(notice))[0]()
                self._allowances.spend(writes, self._chat)
            if self._allowances.of(self._chat) is allowance:  # not renewed meanwhile
                self._allowances.mark_told(writes, self._chat)
            await writes.commit_patiently()

    def _words(self, phrase: Phrase) -> str:
        return phrase[self._outbox.sessions.language(self._chat)]
