"""The people on the other end: each thing they do queues an update and returns it."""

import io
import re
import time
from typing import Any

from PIL import Image

from tests.standins.telegram_chats import Chats, Sent, chat_object
from tests.standins.telegram_limits import picture_size
from tests.standins.telegram_markup import Entity, utf16_length
from tests.standins.telegram_requests import Params
from tests.standins.telegram_updates import UpdateQueue

_AUTOMATIC_ENTITY = re.compile(
    r"(?<![\w/<>])(?P<bot_command>/[A-Za-z0-9_]{1,64}(?:@[A-Za-z0-9_]{3,32})?)(?![\w/<>])"
    r"|(?<!\w)(?P<mention>@[A-Za-z0-9_]{4,32})(?!\w)"
)


def _user_object(user: int, language: str | None = "en") -> Params:
    fields = {"id": user, "is_bot": False, "first_name": f"User{user}", "username": f"user{user}"}
    return fields | {"language_code": language} if language else fields


def _with_entities(text: str | None, text_key: str, entities_key: str) -> Params:
    if not text:
        return {}
    entities: list[Entity] = [
        {
            "type": found.lastgroup,
            "offset": utf16_length(text[: found.start()]),
            "length": utf16_length(found[0]),
        }
        for found in _AUTOMATIC_ENTITY.finditer(text)
    ]
    return {text_key: text, entities_key: entities} if entities else {text_key: text}


def _thumbnail(data: bytes) -> bytes:
    small = io.BytesIO()
    with Image.open(io.BytesIO(data)) as picture:
        picture.thumbnail((90, 90))
        picture.convert("RGB").save(small, "JPEG")
    return small.getvalue()


class Users:
    def __init__(self, chats: Chats, updates: UpdateQueue) -> None:
        self.chats = chats
        self.updates = updates
        self._query_ids: set[str] = set()

    def say(self, text: str, **options: Any) -> Params:
        """Options are those of `_post`; any other keyword becomes a field of the message."""
        return self._post(**_with_entities(text, "text", "entities") | options)

    def send_photo(
        self, data: bytes, *, caption: str | None = None, album: str | int | None = None, **options: Any
    ) -> Params:
        sizes = self.chats.attach("photo", data)["photo"]
        # Telegram lists a thumbnail first, so a bot that takes the first size gets a useless picture.
        if max(picture_size(data) or [0]) > 90:
            sizes = self.chats.attach("photo", _thumbnail(data))["photo"] + sizes
        if album is not None:
            options["media_group_id"] = str(album)
        return self._post(photo=sizes, **_with_entities(caption, "caption", "caption_entities") | options)

    def send_document(
        self,
        data: bytes,
        name: str | None,
        *,
        caption: str | None = None,
        size: int | None = None,
        **options: Any,
    ) -> Params:
        document = self.chats.attach("document", data, name, size)
        return self._post(**document | _with_entities(caption, "caption", "caption_entities") | options)

    def send_voice(
        self,
        data: bytes,
        seconds: float,
        *,
        caption: str | None = None,
        size: int | None = None,
        **options: Any,
    ) -> Params:
        """Telegram gives the length in whole seconds, so 0 for a very short one."""
        file = self.chats.attach("document", data, None, size)["document"]
        voice = file | {"duration": int(seconds), "mime_type": "audio/ogg"}
        return self._post(voice=voice, **_with_entities(caption, "caption", "caption_entities") | options)

    def press(self, sent: Sent, label_part: str, *, user: int = 1, language: str | None = "en") -> Params:
        """To press a button that has since gone, pass a `copy.copy` of the message made beforehand."""
        payloads = [data for label, data in sent.buttons if label_part in label]
        assert payloads, f"No button with {label_part!r} on: {sent.describe()}"
        query = {
            "id": f"query-{self.updates.next_id}",
            "from": _user_object(user, language),
            "chat_instance": str(sent.chat),
            "message": self.chats.message_object(sent),
            "data": payloads[0],
        }
        return self.push({"callback_query": query})

    def push(self, update_fields: Params) -> Params:
        if "message" in update_fields:
            self.chats.note_incoming(update_fields["message"])
        if "callback_query" in update_fields:
            self._query_ids.add(update_fields["callback_query"]["id"])
        return self.updates.push(update_fields)

    def redeliver(self, update: Params) -> Params:
        """Hand out an update once more under its old id, whatever offset the bot asks for."""
        self.updates.repeat(update)
        return update

    def _post(
        self,
        *,
        user: int = 1,
        chat: int | None = None,
        age: float = 0,
        reply_to: Sent | None = None,
        language: str | None = "en",
        **message_fields: Any,
    ) -> Params:
        chat = user if chat is None else chat
        message = {
            "message_id": self.chats.next_message_id(chat),
            "date": int(time.time() - age),
            "chat": chat_object(chat),
            "from": _user_object(user, language),
        }
        if reply_to:
            message["reply_to_message"] = self.chats.message_object(reply_to)
        if "message_thread_id" in message_fields:
            message["is_topic_message"] = True
        return self.push({"message": message | message_fields})
