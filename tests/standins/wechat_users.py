"""The people on WeChat: each thing they do queues a message and returns it."""

import itertools
import os
import time
from dataclasses import dataclass, field
from typing import Any

from tests.standins.serving import Changes
from tests.standins.wechat_files import FileStore
from tests.standins.wechat_requests import Json


@dataclass
class Sent:
    """A message from the bot."""

    id: int
    chat: str
    kind: str
    text: str = ""  # as the user reads it
    source: str = ""  # as the bot sent it
    data: bytes = field(default=b"", repr=False)
    filename: str | None = None
    buttons: list[tuple[str, str]] = field(default_factory=list)  # WeChat has none
    at: float = field(default_factory=time.monotonic)

    @property
    def versions(self) -> list[str]:
        return [self.text]

    def describe(self) -> str:
        return (
            f"bot in {self.chat} ({self.kind}{f' {self.filename}' if self.filename else ''}): {self.text!r}"
        )


@dataclass
class Window:
    """What one message from a user entitles the bot to."""

    user: str
    opened_at: float
    used: int = 0
    closed: bool = False


class Users:
    owner = "owner-1@im.wechat"
    stranger = "stranger-2@im.wechat"
    account_id = "standin-1@im.bot"
    changes: Changes

    def __init__(self) -> None:
        self.files = FileStore()
        self.waiting: list[Any] = []
        self.windows: dict[str, Window] = {}  # by context token
        self.history: list[str] = []
        self._ids = itertools.count(2**63 + 1)  # more digits than a float holds

    def say(
        self, text: str, *, quoting: Sent | Json | None = None, inline: bool = False, **options: Any
    ) -> Json:
        """A quote names the message as newer apps do; `inline` holds a user's message as older ones did."""
        item: Json = {"type": 1, "text_item": {"text": text}}
        if isinstance(quoting, Sent):
            item["ref_msg"] = {"svr_id": quoting.id}
        elif quoting and inline:
            item["ref_msg"] = {"title": "summary", "message_item": quoting["item_list"][0]}
        elif quoting:
            item["ref_msg"] = {"svr_id": str(quoting["message_id"])}
        return self.post(item, **options)

    def send_photo(
        self, data: bytes, caption: str | None = None, *, key: str = "aeskey", **options: Any
    ) -> Json:
        image = self.files.offer(data, key) | {"mid_size": (len(data) // 16 + 1) * 16}
        return self._with_caption({"type": 2, "image_item": image}, caption, options)

    def send_document(
        self,
        data: bytes,
        name: str | None,
        *,
        caption: str | None = None,
        size: int | None = None,
        key: str = "hex",
        **options: Any,
    ) -> Json:
        file = self.files.offer(data, key) | {
            "file_name": name,
            "len": str(len(data) if size is None else size),
        }
        return self._with_caption({"type": 4, "file_item": file}, caption, options)

    def send_video(self, data: bytes, *, key: str = "hex", **options: Any) -> Json:
        video = self.files.offer(data, key) | {"video_size": (len(data) // 16 + 1) * 16}
        return self.post({"type": 5, "video_item": video}, **options)

    def send_voice(self, transcript: str | None, *, seconds: float = 3, **options: Any) -> Json:
        voice = self.files.offer(b"\x02#!SILK_V3" + bytes(64), "hex") | {"playtime": int(seconds * 1000)}
        return self.post(
            {"type": 3, "voice_item": voice | ({"text": transcript} if transcript else {})}, **options
        )

    def post(self, *items: Any, user: str | None = None, age: float = 0, **fields: Any) -> Json:
        """Any other keyword becomes a field of the message."""
        user, token, number = user or self.owner, f"context-{os.urandom(8).hex()}", next(self._ids)
        self.windows[token] = Window(user, time.time() - age)
        message = {
            "seq": len(self.windows),
            "message_id": number,
            "from_user_id": user,
            "to_user_id": self.account_id,
            "create_time_ms": int((time.time() - age) * 1000),
            "group_id": "",
            "message_type": 1,
            "message_state": 2,
            "item_list": list(items),
            "context_token": token,
        }
        self.history.append(f"user in {user}: {[_summary(item) for item in items]}")
        return self.redeliver(message | fields)

    def redeliver(self, message: Any) -> Any:
        """WeChat is not known to do this by itself."""
        self.waiting.append(message)
        self.changes.announce()
        return message

    def close_window(self) -> None:
        """Refuse every send with -2, until its user's next message."""
        for window in self.windows.values():
            window.closed = True

    def _with_caption(self, item: Json, caption: str | None, options: Json) -> Json:
        """A caption follows as a message of its own."""
        message = self.post(item, **options)
        if caption:
            self.say(caption, **options)
        return message


def _summary(item: Any) -> object:
    return item.get("text_item", f"item of type {item.get('type')}") if isinstance(item, dict) else item
