"""Showing that a run is at work, for as long as it is."""

import asyncio
import contextlib
from collections.abc import Callable

from bot.link import Link
from channels.messages import Chat
from config.language import PlainError

_DELAY = 0.15  # a reply sooner than this would overtake the indicator and leave it on


class TypingIndicator:
    def __init__(self, link: Link, chat: Chat, at_work: Callable[[], bool]) -> None:
        self._link = link  # whose adapter a change of settings may replace
        self._chat = chat
        self._at_work = at_work
        self._ended = False
        self._news = asyncio.Event()

    def reconsider(self) -> None:
        """What `at_work` says may have changed."""
        self._news.set()

    def end(self) -> None:
        # Not by cancelling: an indicator that is on its way to the platform must be ended after it.
        self._ended = True
        self._news.set()

    async def keep_typing(self) -> None:
        while not self._ended:
            await asyncio.sleep(_DELAY)
            if self._wanted():
                while self._wanted():
                    with contextlib.suppress(PlainError):
                        await self._link.channel.show_typing(self._chat)
                    await self._until(lambda: not self._wanted(), self._link.channel.abilities.typing_seconds)
                with contextlib.suppress(PlainError):
                    await self._link.channel.end_typing(self._chat)
            await self._until(lambda: self._ended or self._at_work(), None)

    def _wanted(self) -> bool:
        return not self._ended and self._at_work()

    async def _until(self, condition: Callable[[], bool], seconds: float | None) -> None:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while not condition():
                    self._news.clear()
                    await self._news.wait()
