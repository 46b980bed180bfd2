"""Telegram updates as neutral messages."""

import re
import time
from typing import Literal

from telegram import CallbackQuery, MaybeInaccessibleMessage, Message, Update, User

from channels.messages import Attachment, Chat, Incoming

UPDATE_KINDS = ("message", "edited_message", "callback_query")
_QUOTE_LIMIT = 2000
_MEDIA_NAMES = {
    "document": "file",
    "audio": "audio.mp3",
    "video": "video.mp4",
    "video_note": "video.mp4",
}


def read_update(update: Update, me: User) -> Incoming | None:
    """None for an update that nobody wrote, such as a member joining or a live location moving."""
    # Update ids are counted per bot, and the owner may change bots.
    identity = f"{me.id}:{update.update_id}"
    if update.callback_query:
        return _press(identity, update.callback_query)
    if update.message and update.message.forward_origin:
        return _message(identity, update.message, me, "forward")
    if update.message:
        return _message(identity, update.message, me, "voice" if update.message.voice else "message")
    if update.edited_message and (update.edited_message.text or update.edited_message.caption):
        return _message(identity, update.edited_message, me, "edit")
    return None


def _press(identity: str, query: CallbackQuery) -> Incoming | None:
    if not query.message or not query.data:
        return None
    return Incoming(
        id=identity,
        chat=_chat(query.message),
        sender=str(query.from_user.id),
        sender_name=query.from_user.full_name,
        sent_at=time.time(),  # a press has no date, and Telegram keeps it for only 150 s
        kind="press",
        text=query.data,
        language=query.from_user.language_code or "",
        press_id=query.id,
    )


def _message(
    identity: str, message: Message, me: User, kind: Literal["message", "forward", "edit", "voice"]
) -> Incoming | None:
    text, attachments = _text(message), _attachments(message)
    if not message.from_user or not (text or attachments):
        return None
    replied = message.reply_to_message
    if replied and replied.forum_topic_created:
        replied = None  # every message in a topic "replies" to the topic's creation
    to_me = bool(replied and replied.from_user and replied.from_user.id == me.id)
    text, mentioned, for_another_bot = _without_address(text, me)
    mentioned |= any(e.user and e.user.id == me.id for e in (*message.entities, *message.caption_entities))
    chat = _chat(message)
    quoted_files = _attachments(replied) if replied and not to_me else ()
    if kind == "voice":  # "print this", said in reply to a file; a second voice would pass for the sender's
        attachments += tuple(file for file in quoted_files if not file.voice)
    return Incoming(
        id=identity,
        chat=chat,
        sender=str(message.from_user.id),
        sender_name=message.from_user.full_name,
        sent_at=message.date.timestamp(),
        kind=kind,
        text=text,
        quote=(message.quote.text if message.quote else _text(replied) if replied else "")[:_QUOTE_LIMIT],
        attachments=attachments or quoted_files,
        album=message.media_group_id or "",
        addressed=chat.private or (not for_another_bot and (mentioned or to_me or text.startswith("/"))),
        language=message.from_user.language_code or "",
    )


def _without_address(text: str, me: User) -> tuple[str, bool, bool]:
    """The text less its "@bot" address; whether it names us; whether it is a command for another bot."""
    name = re.escape(me.username or "")
    mention = re.compile(rf"(?<![A-Za-z0-9_])@{name}(?![A-Za-z0-9_])[,:，：]?\s*", re.IGNORECASE)
    mentioned = bool(mention.search(text))
    if leading := mention.match(text):
        text = text[leading.end() :] or text
    if command := re.match(r"(/\w+)@(\w+)", text):
        if command[2].lower() != (me.username or "").lower():
            return text, mentioned, True
        return command[1] + text[command.end() :], True, False
    return text, mentioned, False


def _chat(message: MaybeInaccessibleMessage) -> Chat:
    topic = message.message_thread_id if isinstance(message, Message) and message.is_topic_message else None
    return Chat(
        channel="telegram",
        id=str(message.chat.id),
        thread=str(topic or ""),
        private=message.chat.type == "private",
    )


def _text(message: Message) -> str:
    if text := message.text or message.caption:
        hidden_links = [e.url for e in (*message.entities, *message.caption_entities) if e.url]
        if text.startswith("/"):
            return text
        return "\n".join([text, *(f"[link: {url}]" for url in hidden_links)])
    if message.sticker:
        return f"[sticker {message.sticker.emoji or ''}]"
    if message.location:
        return f"[location: {message.location.latitude}, {message.location.longitude}]"
    if message.contact:
        return f"[contact: {message.contact.first_name}, {message.contact.phone_number}]"
    if message.poll:
        return f"[poll: {message.poll.question}]"
    if rich := message.api_kwargs.get("rich_message"):
        return f"[rich message: {rich}]"
    if message.dice or message.story or message.checklist or message.paid_media:
        return "[a kind of message that cannot be read here]"
    return ""


def _attachments(message: Message) -> tuple[Attachment, ...]:
    if message.photo:
        photo = max(message.photo, key=lambda size: size.width * size.height)
        return (
            Attachment(reference=photo.file_id, name="photo.jpg", size=photo.file_size or 0, picture=True),
        )
    if voice := message.voice:
        seconds = voice.to_dict()["duration"]  # the attribute warns that its type is about to change
        size = voice.file_size or 0
        return (
            Attachment(reference=voice.file_id, name="voice.ogg", size=size, voice=True, seconds=seconds),
        )
    for field, default_name in _MEDIA_NAMES.items():
        if media := getattr(message, field):
            return (
                Attachment(
                    reference=media.file_id,
                    name=getattr(media, "file_name", None) or default_name,
                    size=media.file_size or 0,
                    picture=(getattr(media, "mime_type", None) or "").startswith("image/"),
                ),
            )
    return ()
