"""Building the service's objects in one place, and running them until told to end."""

from __future__ import annotations

import asyncio
import contextlib
import gc
import logging
import signal
import time
from collections.abc import AsyncIterator, Coroutine, Sequence
from typing import Any

from agent import schemas
from agent.computer import Computer, Desktop
from agent.gate import activity, exposure
from agent.models import choice
from agent.routines import tape
from bot import approvals, inbox, outbox, sessions, undo_requests
from bot.background import Background
from bot.commands.catalogue import MENU
from bot.delivery import allowance
from bot.link import Link
from bot.own_chat import OwnChats
from bot.parts import Parts
from bot.pruning import PastConversations
from bot.reception import Reception
from bot.router import route_forever
from bot.runs import crashes, jobs
from bot.runs.registry import Runs
from bot.schedules import history, tasks
from bot.unstorable import Unstorable
from channels import notebook
from channels.messages import Incoming
from channels.protocol import Channel
from config.database import Database
from config.home import Home
from config.language import Phrase
from config.settings import Settings

log = logging.getLogger(__name__)

SCHEMAS = [module.SCHEMA for module in (inbox, outbox, allowance, notebook, sessions, jobs, approvals)]
SCHEMAS += [undo_requests.SCHEMA, crashes.SCHEMA, tasks.SCHEMA, history.SCHEMA, *schemas.SCHEMAS]
_FIRST_HOUSEKEEPING_SECONDS, _HOUSEKEEPING_SECONDS = 60, 86_400
_CRASH_PAUSE = 5
_CLOSING_SECONDS = 10
_CRASHED = Phrase("its adapter failed ({error})", "适配器出错（{error}）")


class Service:
    def __init__(self, parts: Parts) -> None:
        self.parts = parts
        self.runs = Runs(parts)
        self._inbox = inbox.Inbox(parts.database)
        self._unstorable = Unstorable(parts, self.runs)
        self._past = PastConversations(parts)
        self._listening: dict[Link, asyncio.Task[None]] = {}
        self._leave = asyncio.Event()
        parts.computer.own_chat = self._own_chats = OwnChats(parts)

    @classmethod
    @contextlib.asynccontextmanager
    async def open(
        cls, home: Home, settings: Settings, name: str, desktop: Desktop | None = None
    ) -> AsyncIterator[Service]:
        """What the instance of this name left unfinished is taken up as its platform is connected."""
        links: dict[str, Link] = {}
        async with contextlib.AsyncExitStack() as stack:
            database = await stack.enter_async_context(Database.open(home.folder / f"{name}.db", SCHEMAS))
            computer, background = Computer(settings, home, database, desktop), Background()
            stack.push_async_callback(
                lambda: asyncio.gather(*(_close(k.channel) for k in links.values() if k.on))
            )
            stack.push_async_callback(computer.close)
            stack.push_async_callback(background.close)
            computer.follow(await choice.load(database))
            presence = computer.desktop.presence
            presence.settle_in(home.folder, lambda: computer.settings.desktop, lambda: computer.child_env)
            background.start(presence.keep_watch())
            chats = sessions.Sessions(database, settings)
            spool = home.folder / f"{name}.outbox"
            replies = outbox.Outbox(database, links, chats, spool, computer.secrets, background)
            questions = approvals.Approvals(database, replies, chats, settings, computer.secrets)
            scheduled = tasks.Tasks(database)
            for part in (chats, replies, questions, scheduled):
                await part.restore()
            yield cls(
                Parts(home, database, computer, links, chats, replies, questions, background, scheduled)
            )

    async def connect(self, link: Link, channel: Channel) -> None:
        """Serve a platform through this adapter, in place of any earlier one."""
        parts, first = self.parts, link.name not in self.parts.links
        await self.disconnect(link)
        link.channel, link.on, link.connected, link.outage = channel, True, False, None
        parts.links[link.name] = link
        if first:
            await self.runs.restore(link)
            await self._inbox.restore(link.name)
        await parts.outbox.take_up(link.name)
        self._listening[link] = parts.background.start(self._listen(link))

    async def disconnect(self, link: Link) -> None:
        if listening := self._listening.pop(link, None):
            link.on = False
            listening.cancel()
            await asyncio.wait([listening])  # two pollers of one token would disturb each other
            await _close(link.channel)
            self.parts.outbox.wake_all()

    async def stop_unwelcome(self, link: Link) -> None:
        """End the work of those who are no longer on the whitelist, and send them nothing more."""

        def unwelcome(job: jobs.Job) -> bool:
            standing = link.access.standing(job.message)
            return job.message.chat.channel == link.name and (
                not standing or (standing == "guest" and not job.guest)
            )

        writes = self.parts.database.batch()
        await self.runs.stop(writes, unwelcome)
        await writes.commit_patiently()
        for user, chat in self.parts.sessions.private_chats(link.name).items():
            if link.on and not (link.access.lists(user) or link.access.lists(chat.id)):
                await self.parts.outbox.drop(writes, chat, lambda row: True)
        await writes.commit_patiently()

    async def serve(self, *duties: Coroutine[Any, Any, None], signals: bool = True) -> None:
        """Until a signal comes, a duty ends, or a channel's user has left for good."""
        parts = self.parts
        for number in (signal.SIGINT, signal.SIGTERM) if signals else ():
            with contextlib.suppress(NotImplementedError):  # Windows, where Ctrl+C cancels this task instead
                asyncio.get_running_loop().add_signal_handler(number, self._leave.set)
        essential = [
            route_forever(parts, self._inbox, self.runs),
            self._keep_house(),
            self._keep_the_past_small(),
            self._keep_time(),
            *duties,
        ]
        running = [*map(parts.background.start, essential), asyncio.create_task(self._leave.wait())]
        try:
            done, _ = await asyncio.wait(running, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for task in (*running, *self._listening.values()):
                task.cancel()
        for task in done:
            task.result()  # better to end, and be restarted, than to live on deaf
        if self.told_to_end:
            await crashes.forget_all(parts.database)

    @property
    def told_to_end(self) -> bool:
        return self._leave.is_set()

    async def routed(self) -> None:
        """Returns once every message received has gone to its command or run."""
        await self._inbox.queue.join()

    async def settled(self) -> None:
        """Returns once everything said has been answered, or waits for the owner."""
        while True:
            await self._inbox.queue.join()
            await asyncio.sleep(0.02)
            if self.runs.settled and not self.parts.outbox.busy:
                return

    async def _listen(self, link: Link) -> None:
        reception = Reception(link, self._inbox, self)
        while True:
            try:
                await link.channel.listen(reception, MENU)
            except Exception as error:  # one platform's fault must not end the others
                log.exception("%s failed", link.name)
                reception.disconnected(_CRASHED.format(error=type(error).__name__))
                await asyncio.sleep(_CRASH_PAUSE)
            else:
                return self._leave.set()

    def on_connected(self, link: Link) -> None:
        self.parts.background.start(self._catch_up(link))
        self.parts.background.start(self._own_chats.learn_names(link))
        self.parts.outbox.wake_all()

    def on_logged_out(self) -> None:
        from bot import relogin

        self.parts.background.start(relogin.on_logged_out(self.parts))

    def on_unstorable(self, link: Link, messages: Sequence[Incoming], cause: Phrase) -> None:
        self._unstorable.answer(link, messages, cause)

    async def _catch_up(self, link: Link) -> None:
        connected_at = time.time()
        await self._inbox.queue.join()
        first = not link.caught_up.is_set()
        link.caught_up.set()
        self.parts.tasks.news.set()
        writes = self.parts.database.batch()
        self.parts.approvals.repeat_pending(writes, link.name, asked_before=connected_at)
        if first:
            await undo_requests.tell_of_interrupted(self.parts, writes, link, self.runs.undoing)
        await writes.commit()
        if first:
            from bot.runs.runner import load_tools

            await self.parts.computer.models.prepare()
            load_tools()
            gc.freeze()  # all that is loaded by now stays for good, and need not be searched for garbage

    async def _keep_time(self) -> None:
        """The scheduler and its libraries are loaded once there is a task, and a chat to report to."""
        parts = self.parts
        while not (parts.tasks.all and any(link.caught_up.is_set() for link in parts.links.values())):
            parts.tasks.news.clear()
            await parts.tasks.news.wait()
        from bot.schedules.scheduler import Scheduler

        await Scheduler(parts, self.runs).run()

    async def tidy(self) -> None:
        """Delete what is past its limits."""
        writes = self.parts.database.batch()
        self._inbox.prune(writes)
        self.parts.tasks.prune(writes)
        self.parts.outbox.prune(writes)
        notebook.prune(writes)
        activity.prune(writes)
        exposure.prune(writes)
        tape.prune(writes)
        await writes.commit_patiently()
        if (self.parts.home.folder / "undo").exists():
            await asyncio.to_thread(self.parts.computer.undo.prune)
        await self.parts.computer.records.prune()
        await self._past.prune()

    async def _keep_house(self) -> None:
        while True:
            await asyncio.sleep(_FIRST_HOUSEKEEPING_SECONDS)
            await self.tidy()
            await asyncio.sleep(_HOUSEKEEPING_SECONDS)

    async def _keep_the_past_small(self) -> None:
        while True:
            await asyncio.sleep(_FIRST_HOUSEKEEPING_SECONDS)
            await self._past.prune()


async def _close(channel: Channel) -> None:
    try:
        await asyncio.wait_for(channel.close(), _CLOSING_SECONDS)
    except Exception as error:
        log.warning("%s did not close cleanly: %r", channel.name, error)
