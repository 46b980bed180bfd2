"""Feishu has no typing indicator, so one reaction stands on the newest message while work goes on."""

import asyncio
import contextlib

from channels.feishu.api import Api
from channels.messages import Chat, Incoming
from channels.notebook import Notebook
from channels.protocol import Refused
from config.language import PlainError

_KEEP_SECONDS = 7 * 86_400


class Reactions:
    def __init__(self, api: Api, notebook: Notebook) -> None:
        self._api = api
        self._notebook = notebook  # so that a run which outlives a restart still removes its reaction
        self._newest: dict[str, str] = {}
        self._in_turn = asyncio.Lock()
        self._adding: set[asyncio.Task[None]] = set()

    def note(self, message: Incoming) -> None:
        if message.kind != "press":
            self._newest[message.chat.key] = message.id

    async def show(self, chat: Chat) -> None:
        if message_id := self._newest.pop(chat.key, ""):  # one try a message, whatever comes of it
            # Not cancelled with the caller: a reaction whose id was never read could not be removed.
            adding = asyncio.create_task(self._add(chat, message_id))
            self._adding.add(adding)
            adding.add_done_callback(self._adding.discard)
            await asyncio.shield(adding)

    async def end(self, chat: Chat) -> None:
        async with self._in_turn:
            if path := await self._notebook.get(f"typing:{chat.key}"):
                with contextlib.suppress(Refused):  # it has gone with its message
                    await self._api.call("DELETE", path)
                await self._notebook.put(f"typing:{chat.key}", "", 0)

    async def close(self) -> None:
        for adding in self._adding:
            adding.cancel()
        await asyncio.gather(*self._adding, return_exceptions=True)

    async def _add(self, chat: Chat, message_id: str) -> None:
        path = f"/im/v1/messages/{message_id}/reactions"
        async with self._in_turn:
            with contextlib.suppress(PlainError):
                if not await self._notebook.get(f"typing:{chat.key}"):
                    added = await self._api.call("POST", path, {"reaction_type": {"emoji_type": "Typing"}})
                    reaction = f"{path}/{added.get('reaction_id')}"
                    await self._notebook.put(f"typing:{chat.key}", reaction, _KEEP_SECONDS)
