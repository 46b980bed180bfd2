"""Buttons on cards, and their presses.

A press names its chat, but not whether that is private, which decides who is an owner. So a button
carries where it was sent, and that is believed only when it is pressed there.
"""

import hmac
import time

from channels.feishu.api import Json
from channels.feishu.inbound import moment
from channels.messages import Button, Chat, Incoming, Outgoing
from channels.notebook import Notebook


class Buttons:
    def __init__(self, secret: str, notebook: Notebook) -> None:
        self._secret = secret
        self._notebook = notebook

    def rows(self, chat: Chat, message: Outgoing) -> list[Json]:
        place = {
            "chat": chat.id,
            "thread": chat.thread,
            "private": self._seal(chat.id) if chat.private else "",
        }
        return [
            {"tag": "column_set", "flex_mode": "flow", "columns": [_column(button, place) for button in row]}
            for row in message.buttons
            if row
        ]

    async def note_chat(self, open_id: str, chat_id: str) -> None:
        """What is sent to a person lands in a chat with another id, and that is the one a press names."""
        if await self._notebook.get(f"chat:{open_id}") != chat_id:
            await self._notebook.put(f"chat:{open_id}", chat_id)

    async def read_press(self, payload: Json) -> Incoming | None:
        # The older form, which frames of type "card" may carry, has the same fields at its top level.
        header, event = payload.get("header", {}), payload.get("event", payload)
        value = event["action"].get("value")
        if not isinstance(value, dict) or not value.get("command"):
            return None
        pressed_in, sent_to = event.get("context", event)["open_chat_id"], str(value.get("chat", ""))
        there = pressed_in in (sent_to, await self._notebook.get(f"chat:{sent_to}"))
        sealed = hmac.compare_digest(str(value.get("private")).encode(), self._seal(sent_to).encode())
        identity = header.get("event_id") or event["token"]
        return Incoming(
            id=identity,
            chat=Chat(
                channel="feishu",
                id=pressed_in,
                thread=value.get("thread", "") if there else "",
                private=there and sealed,
            ),
            sender=event.get("operator", event)["open_id"],
            sent_at=moment(header.get("create_time")) or time.time(),
            kind="press",
            text=value["command"],
            press_id=identity,
        )

    def _seal(self, chat_id: str) -> str:
        """The value passes through the presser's device, so a plain "true" would prove nothing."""
        return hmac.new(self._secret.encode(), f"private {chat_id}".encode(), "sha256").hexdigest()[:24]


def _column(button: Button, place: dict[str, str]) -> Json:
    element = {
        "tag": "button",
        "type": "default",
        "text": {"tag": "plain_text", "content": button.label[:100]},
        "behaviors": [{"type": "callback", "value": {"command": button.command, **place}}],
    }
    return {"tag": "column", "width": "auto", "elements": [element]}
