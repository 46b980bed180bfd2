"""WeChat's messages as neutral ones."""

import hashlib
import json
import logging
import time
from dataclasses import dataclass
from pathlib import PurePosixPath

from pydantic import ValidationError

from channels.messages import Attachment, Chat, Incoming
from channels.wechat.wire import FROM_BOT, Content, Envelope, Item, ItemType, Message, Quote

log = logging.getLogger(__name__)

QUOTE_LIMIT = 2000
_UNREADABLE = "[a kind of message that cannot be read here]"
_PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp")


@dataclass(frozen=True)
class Arrival:
    message: Incoming
    context_token: str
    server_id: str  # by which a later message may quote it


def read_message(raw: object, account: str) -> Arrival | None:
    """None for a message that no user wrote."""
    message = _parse(raw)
    if not message or not message.from_user_id or message.message_type == FROM_BOT:
        return None
    items = message.item_list
    server_id = message.message_id or next((item.msg_id for item in items if item.msg_id), "")
    identity = server_id or hashlib.sha256(json.dumps(raw, sort_keys=True).encode()).hexdigest()[:32]
    text = "\n".join(filter(None, map(_text, items)))
    attachments = tuple(filter(None, map(_attachment, items)))
    quote = next((item.ref_msg for item in items if item.ref_msg), Quote())
    quoted_text, quoted_files = _inline(quote)
    incoming = Incoming(
        id=f"{account}:{identity}",
        chat=Chat(channel="wechat", id=message.from_user_id),
        sender=message.from_user_id,
        sent_at=message.create_time_ms / 1000 or time.time(),
        kind="voice" if any(item.type == ItemType.VOICE for item in items) else "message",
        text=text if text or attachments else _UNREADABLE,
        quote=quoted_text,
        quote_id="" if quoted_text or quoted_files else _named(quote),
        attachments=attachments + quoted_files,
    )
    return Arrival(incoming, message.context_token, server_id)


def _parse(raw: object) -> Message | None:
    try:
        return Message.model_validate(raw)
    except ValidationError as error:
        # The field alone: its value may be private.
        log.warning("A WeChat message could not be read, at %s", error.errors()[0]["loc"])
    try:
        return Message(**Envelope.model_validate(raw).model_dump())
    except ValidationError:
        return None


def _text(item: Item) -> str:
    return item.text_item.text or item.voice_item.text.strip()


def _attachment(item: Item) -> Attachment | None:
    match item.type:
        case ItemType.IMAGE:
            image = item.image_item
            return Attachment(reference=_place(image), name="photo.jpg", size=image.mid_size, picture=True)
        case ItemType.FILE:
            name = item.file_item.file_name or "file"
            picture = PurePosixPath(name).suffix.lower() in _PICTURE_SUFFIXES
            size = item.file_item.len
            return Attachment(reference=_place(item.file_item), name=name, size=size, picture=picture)
        case ItemType.VIDEO:
            video = item.video_item
            return Attachment(reference=_place(video), name="video.mp4", size=video.video_size)
        case ItemType.VOICE if not _text(item):
            seconds = item.voice_item.playtime / 1000
            return Attachment(
                reference=_place(item.voice_item), name="voice.silk", voice=True, seconds=seconds
            )
    return None


def _place(content: Content) -> str:
    """All that a download needs, which may happen after a restart."""
    return content.model_dump_json(include={"media", "aeskey"}, exclude_defaults=True)


def _inline(quote: Quote) -> tuple[str, tuple[Attachment, ...]]:
    """Older apps send the quoted message itself. A title alone is only its summary."""
    item = quote.message_item or Item()
    text = _text(item) or ("" if _named(quote) else quote.title)
    file = _attachment(item)
    usable = file and not file.voice and file.reference != _place(Content())
    return text[:QUOTE_LIMIT], (file,) if file and usable else ()


def _named(quote: Quote) -> str:
    return quote.svr_id or (quote.message_item.msg_id if quote.message_item else "")
