"""Building the service's objects in one place, and running them until told to end."""

from __future__ import annotations

import asyncio
import contextlib
import gc
import signal
import time
from collections.abc import AsyncIterator, Sequence

from agent import transcript
from agent.computer import Computer
from agent.gate import journal
from bot import approvals, inbox, outbox, sessions
from bot.background import Background
from bot.commands.catalogue import MENU
from bot.link import Link, Reception
from bot.parts import Parts
from bot.router import route_forever
from bot.runs import jobs
from bot.runs.registry import Runs
from config.database import Database
from config.home import Home
from config.settings import Settings

SCHEMAS = [module.SCHEMA for module in (inbox, outbox, sessions, jobs, approvals, transcript, journal)]
_HOUSEKEEPING_SECONDS = 86_400


class Service:
    def __init__(self, parts: Parts) -> None:
        self.parts = parts
        self.runs = Runs(parts)
        self._inbox = inbox.Inbox(parts.database)

    @classmethod
    @contextlib.asynccontextmanager
    async def open(
        cls, home: Home, settings: Settings, name: str, links: Sequence[Link]
    ) -> AsyncIterator[Service]:
        """Take up whatever the instance of this name left unfinished. On leaving, the same stays on disk."""
        async with contextlib.AsyncExitStack() as stack:
            for link in links:
                stack.push_async_callback(link.channel.close)
            database = await stack.enter_async_context(Database.open(home.folder / f"{name}.db", SCHEMAS))
            computer, background = Computer(settings, home, database), Background()
            stack.push_async_callback(computer.close)
            stack.push_async_callback(background.close)
            chats = sessions.Sessions(database, settings)
            channels = {link.channel.name: link.channel for link in links}
            spool = home.folder / f"{name}.outbox"
            replies = outbox.Outbox(database, channels, chats, spool, computer.secrets, background)
            questions = approvals.Approvals(database, replies, chats, settings)
            by_name = {link.channel.name: link for link in links}
            service = cls(Parts(home, database, computer, by_name, chats, replies, questions, background))
            for part in (chats, replies, questions, service.runs, service._inbox):
                await part.restore()
            yield service

    async def serve(self) -> None:
        """Until a signal comes, or a channel's user has left for good."""
        parts, leave = self.parts, asyncio.Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            with contextlib.suppress(NotImplementedError):  # Windows, where Ctrl+C cancels this task instead
                asyncio.get_running_loop().add_signal_handler(number, leave.set)
        listening = [
            link.channel.listen(Reception(link, self._inbox, self._on_connected), MENU)
            for link in parts.links.values()
        ]
        essential = [*listening, route_forever(parts, self._inbox, self.runs), self._keep_house()]
        tasks = [*map(parts.background.start, essential), asyncio.create_task(leave.wait())]
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for task in tasks:
                task.cancel()
        for task in done:
            task.result()  # better to end, and be restarted, than to live on deaf

    async def settled(self) -> None:
        """Returns once everything said has been answered, or waits for the owner."""
        while True:
            await self._inbox.queue.join()
            await asyncio.sleep(0.02)
            if self.runs.settled and not self.parts.outbox.busy:
                return

    def _on_connected(self, link: Link) -> None:
        self.parts.background.start(self._catch_up(link))

    async def _catch_up(self, link: Link) -> None:
        connected_at = time.time()
        await self._inbox.queue.join()
        first = not link.caught_up.is_set()
        link.caught_up.set()
        writes = self.parts.database.batch()
        self.parts.approvals.repeat_pending(writes, link.channel.name, asked_before=connected_at)
        await writes.commit()
        if first:
            await self.parts.computer.models.prepare()
            gc.freeze()  # all that is loaded by now stays for good, and need not be searched for garbage

    async def _keep_house(self) -> None:
        while True:
            await asyncio.sleep(60)
            writes = self.parts.database.batch()
            self._inbox.prune(writes)
            self.parts.outbox.prune(writes)
            await writes.commit_patiently()
            await asyncio.sleep(_HOUSEKEEPING_SECONDS)
