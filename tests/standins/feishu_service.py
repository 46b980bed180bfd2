"""The service's side of a Feishu adapter under test: a listener, a notebook and a little of the outbox."""

import asyncio
import contextlib
import io
import itertools

from PIL import Image

from channels import notebook
from channels.feishu.channel import FeishuChannel
from channels.messages import Chat, Outgoing, Piece
from config.database import Database
from config.settings import FeishuSettings
from tests.standins.feishu import FeishuStandin, chat_of

CHAT = Chat(channel="feishu", id=chat_of(FeishuStandin.owner))


def markdown(text, **fields):
    return Outgoing(pieces=(Piece(text=text, style="markdown"),), **fields)


def picture(colour="red", size=(40, 30)):
    file = io.BytesIO()
    Image.new("RGB", size, colour).save(file, "PNG")
    return file.getvalue()


class Service:
    def __init__(self, feishu, database):
        self.feishu = feishu
        self.messages = []
        self.states = []  # "connected", or the cause of a disconnection
        self.before_commit = None
        self.channel = self._listening = None
        self._database = database
        self._keys = itertools.count(1)

    @classmethod
    @contextlib.asynccontextmanager
    async def open(cls, folder):
        """On leaving, the stand-in must have refused nothing but what the test took off its list."""
        async with (
            FeishuStandin() as feishu,
            Database.open(folder / "test.db", [notebook.SCHEMA]) as database,
        ):
            service = cls(feishu, database)
            await service.restart()
            try:
                yield service
            finally:
                await service.stop()
        assert feishu.refusals == []

    async def restart(self, proxy=None, **changes):
        await self.stop()
        settings = FeishuSettings.model_validate(self.feishu.table | changes)
        self.channel = FeishuChannel(settings, proxy, notebook.Notebook(self._database, "feishu"))

    async def stop(self):
        if self._listening:
            self._listening.cancel()
            with contextlib.suppress(asyncio.CancelledError):
                await self._listening
        if self.channel:
            await self.channel.close()
        self.channel = self._listening = None

    async def listen(self, until="connected"):
        self.states.clear()
        self._listening = asyncio.create_task(self.channel.listen(self, {}))
        await self.state(until)

    async def state(self, part):
        """Waits for a state with these words, and forgets those up to it."""
        found = await self.feishu.until(lambda: [state for state in self.states if part in state], part)
        del self.states[: self.states.index(found[0]) + 1]
        return found[0]

    async def heard(self, delivery):
        if not self._listening:
            await self.listen()
        await self.feishu.acked(delivery)
        return self.messages[-1]

    async def send(self, message, chat=CHAT):
        """The id of its last part."""
        keyed = message.model_copy(update={"key": message.key or f"key-{next(self._keys)}"})
        return [await part() for part in self.channel.parts(chat, keyed)][-1]

    async def receive(self, messages, also=None):
        if self.before_commit:
            await self.before_commit()
        admitted = [message for message in messages if message.sender != self.feishu.stranger]
        also(self._database.batch(), admitted)
        self.messages += admitted
        self.feishu.changes.announce()

    def connected(self):
        self.states.append("connected")
        self.feishu.changes.announce()

    def disconnected(self, cause):
        self.states.append(cause.en)
        self.feishu.changes.announce()
