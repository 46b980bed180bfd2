"""What is kept between restarts: the cursor, each chat's context token, and messages that may be quoted."""

import hashlib

from pydantic import BaseModel

from channels.messages import Attachment
from channels.notebook import Notebook
from channels.wechat.inbound import QUOTE_LIMIT, Arrival
from config.database import Batch
from config.settings import WeChatSettings

_KEPT_SECONDS = 7 * 86_400


class Quotable(BaseModel):
    text: str
    attachments: tuple[Attachment, ...] = ()


def fingerprint(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()[:16]


class Notes:
    def __init__(self, notebook: Notebook, settings: WeChatSettings) -> None:
        self._notebook = notebook
        self._login = fingerprint(settings.token)
        self.account = settings.account_id or self._login

    async def cursor(self) -> str:
        login, _, cursor = (await self._notebook.get("cursor")).partition(":")
        return cursor if login == self._login else ""

    def stage_cursor(self, writes: Batch, cursor: str) -> None:
        self._notebook.stage(writes, "cursor", f"{self._login}:{cursor}")

    async def context_token(self, user: str) -> str:
        return await self._notebook.get(self._context_key(user))

    def stage_arrival(self, writes: Batch, arrival: Arrival) -> None:
        message, user = arrival.message, arrival.message.sender
        if arrival.context_token:
            self._notebook.stage(writes, self._context_key(user), arrival.context_token, _KEPT_SECONDS)
        if arrival.server_id:
            files = tuple(file for file in message.attachments if not file.voice)
            note = Quotable(text=message.text[:QUOTE_LIMIT], attachments=files).model_dump_json()
            self._notebook.stage(writes, self._message_key(user, arrival.server_id), note, _KEPT_SECONDS)

    async def keep_sent(self, user: str, server_id: str, text: str) -> None:
        note = Quotable(text=text.encode(errors="replace").decode()).model_dump_json()
        await self._notebook.put(self._message_key(user, server_id), note, _KEPT_SECONDS)

    async def message(self, user: str, server_id: str) -> Quotable | None:
        note = await self._notebook.get(self._message_key(user, server_id))
        return Quotable.model_validate_json(note) if note else None

    def _context_key(self, user: str) -> str:
        return f"{self.account}:{user}:context"

    def _message_key(self, user: str, server_id: str) -> str:
        return f"{self.account}:{user}:message:{server_id}"
