"""The shape of a message from WeChat. Any field may be missing or null."""

from __future__ import annotations

from enum import IntEnum
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, model_validator

FROM_BOT = FINISHED = 2  # a message_type and a message_state


class ItemType(IntEnum):
    TEXT = 1
    IMAGE = 2
    VOICE = 3
    FILE = 4
    VIDEO = 5


def _text(value: object) -> object:
    """Ids may come as numbers, and half an emoji could not be stored."""
    return str(value).encode(errors="replace").decode() if isinstance(value, str | int) else value


Text = Annotated[str, BeforeValidator(_text)]


class _Shape(BaseModel):
    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, value: object) -> object:
        return {k: v for k, v in value.items() if v not in (None, "")} if isinstance(value, dict) else value


class Stored(_Shape):
    encrypt_query_param: Text = ""
    aes_key: Text = ""
    full_url: Text = ""


class Content(_Shape):
    """The fields of all five kinds of item."""

    text: Text = ""
    media: Stored = Stored()
    aeskey: Text = ""
    file_name: Text = ""
    len: int = 0
    mid_size: int = 0
    video_size: int = 0
    playtime: float = 0


class Quote(_Shape):
    title: Text = ""
    message_item: Item | None = None
    svr_id: Text = ""


class Item(_Shape):
    type: int = 0
    msg_id: Text = ""
    ref_msg: Quote | None = None
    text_item: Content = Content()
    image_item: Content = Content()
    voice_item: Content = Content()
    file_item: Content = Content()
    video_item: Content = Content()


class Envelope(_Shape):
    """Enough to answer a message, even if the rest cannot be read."""

    message_id: Text = ""
    from_user_id: Text = ""
    context_token: Text = ""


class Message(Envelope):
    message_type: int = 0
    create_time_ms: int = 0
    item_list: tuple[Item, ...] = ()
