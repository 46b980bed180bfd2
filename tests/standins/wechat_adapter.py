"""The WeChat adapter with the real inbox behind it, for tests that need no whole process."""

import asyncio
import contextlib

from bot import inbox
from channels import notebook
from channels.messages import Chat, Outgoing
from channels.wechat.channel import WeChatChannel
from config.database import Database
from config.settings import WeChatSettings


class Adapter:
    """Also the adapter's listener. It admits everyone but the stand-in's stranger."""

    def __init__(self, wechat, database):
        self.wechat = wechat
        self.database = database
        self.inbox = inbox.Inbox(database)
        self.events = []
        self.causes = []
        self.before_commit = None
        self.channel = self.listening = None

    @classmethod
    @contextlib.asynccontextmanager
    async def open(cls, wechat, folder):
        async with Database.open(folder / "test.db", [inbox.SCHEMA, notebook.SCHEMA]) as database:
            adapter = cls(wechat, database)
            try:
                yield adapter
            finally:
                await adapter.stop()

    def build(self, proxy=None, **changes):
        settings = WeChatSettings.model_validate(self.wechat.table | changes)
        self.channel = WeChatChannel(settings, proxy, notebook.Notebook(self.database, "wechat"))
        return self.channel

    async def start(self, proxy=None, **changes):
        await self.stop()
        self.listening = asyncio.create_task(self.build(proxy, **changes).listen(self, {}))

    async def stop(self):
        if self.listening:
            self.listening.cancel()
            with contextlib.suppress(asyncio.CancelledError):
                await self.listening
        if self.channel:
            await self.channel.close()
        self.channel = self.listening = None

    async def next(self):
        return (await asyncio.wait_for(self.inbox.queue.get(), 20)).message

    async def greeted(self):
        """Start, and have the owner write, which opens the chat."""
        await self.start()
        self.wechat.say("hello")
        return await self.next()

    async def until(self, event, times=1):
        assert await self.wechat.changes.until(lambda: self.events.count(event) >= times, 20), self.events

    async def send(self, message, user=None):
        message = Outgoing.of(message) if isinstance(message, str) else message
        chat = Chat(channel="wechat", id=user or self.wechat.owner)
        return [await part() for part in self.channel.parts(chat, message)]

    async def notes(self):
        return str([tuple(row) for row in await self.database.rows("SELECT * FROM channel_notes")])

    async def receive(self, messages, also=None):
        if self.before_commit:
            await self.before_commit()
        await self.inbox.add([m for m in messages if m.sender != self.wechat.stranger], also)
        self._note("batch" if messages else "cursor")

    def connected(self):
        self._note("connected")

    def disconnected(self, cause):
        self.causes.append(cause.en)
        self._note("disconnected")

    def logged_out(self):
        self._note("logged out")

    def _note(self, event):
        self.events.append(event)
        self.wechat.changes.announce()
