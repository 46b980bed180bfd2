"""Telegram behind the channel protocol."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from telegram import (
    InlineKeyboardButton,
    InlineKeyboardMarkup,
    InputMediaPhoto,
    LinkPreviewOptions,
    Message,
    MessageEntity,
)
from telegram.error import BadRequest, ChatMigrated, InvalidToken

from channels.messages import Attachment, Chat, Media, Outgoing
from channels.protocol import Abilities, Channel, Listener, Part, Refused
from channels.telegram.client import Client, plain_errors
from channels.telegram.poller import Poller
from config.language import Phrase
from config.settings import TelegramSettings

if TYPE_CHECKING:  # the renderer loads with the first message, after the first poll
    from channels.telegram.render import Styled

# A preview would have Telegram fetch any address that a model writes.
_NO_PREVIEW = LinkPreviewOptions(is_disabled=True)
_SLOWEST_LINK = 50_000  # bytes a second
_TOO_LONG = Phrase("it is too long for one message", "内容太长，一条消息放不下")
_GONE = Phrase("the stored copy is gone", "暂存的副本已丢失")


class TelegramChannel(Channel):
    name = "telegram"
    abilities = Abilities(edits=True, buttons=True, max_upload=50_000_000, max_download=20 * 2**20)

    def __init__(self, settings: TelegramSettings, proxy: str | None) -> None:
        self._settings = settings
        self._sending = Client(settings, proxy)
        self._polling = Client(settings, proxy)  # its own, so that rebuilding it cuts no upload short
        self._bot = self._sending.bot
        self._poller: Poller | None = None

    async def identify(self) -> str:
        with plain_errors():
            return (await self._bot.get_me()).username or ""

    async def shown_names(self) -> set[str]:
        me = self._poller and self._poller.me
        return {me.full_name, me.username or me.full_name} if me else set()

    async def listen(self, listener: Listener, menu: Mapping[str, Phrase]) -> None:
        self._poller = Poller(self._polling, self._settings.poll_seconds)
        await self._poller.run(listener, menu)

    def parts(self, chat: Chat, message: Outgoing) -> Sequence[Part]:
        from channels.telegram.render import fits_caption, render

        texts = render(message.pieces)
        steps: list[tuple[Styled, Media | None]] = [(text, None) for text in texts]
        if message.media and len(texts) == 1 and fits_caption(texts[0]):
            steps = [(texts[0], message.media)]
        elif message.media:
            steps.insert(0, (("", []), message.media))
        return [
            partial(
                self._send, chat, text, media, _keyboard(message) if n == len(steps) else None, message.silent
            )
            for n, (text, media) in enumerate(steps, 1)
        ]

    async def _send(
        self,
        chat: Chat,
        text: Styled,
        media: Media | None,
        keyboard: InlineKeyboardMarkup | None,
        silent: bool,
    ) -> str:
        common = {
            "chat_id": int(chat.id),
            "message_thread_id": int(chat.thread) if chat.thread else None,
            "reply_markup": keyboard,
            "disable_notification": silent or None,
        }
        with plain_errors():
            try:
                return await self._post(text, media, common)
            except ChatMigrated as moved:
                return await self._post(text, media, common | {"chat_id": moved.new_chat_id})
            except BadRequest:
                # The plainest form: no styles, no topic, and a picture as a file.
                plain = media and media.model_copy(update={"kind": "file"})
                return await self._post((text[0], []), plain, common | {"message_thread_id": None})

    async def _post(self, text: Styled, media: Media | None, common: dict[str, Any]) -> str:
        if media is None:
            sent = await self._bot.send_message(
                text=text[0], entities=_entities(text), link_preview_options=_NO_PREVIEW, **common
            )
            return str(sent.message_id)
        content = await _content(media)
        bot = self._bot
        senders: dict[str, Callable[..., Awaitable[Message]]]
        senders = {"picture": bot.send_photo, "animation": bot.send_animation, "file": bot.send_document}
        sent = await senders[media.kind](
            common["chat_id"],
            content,
            filename=media.name,
            caption=text[0] or None,
            caption_entities=_entities(text),
            **{name: value for name, value in common.items() if name != "chat_id"},
            **_patience(len(content)),
        )
        return str(sent.message_id)

    async def edit(self, chat: Chat, message_id: str, message: Outgoing) -> None:
        from channels.telegram.render import render

        text, *overflow = render(message.pieces) or [("", [])]
        if overflow:
            raise Refused(_TOO_LONG)
        common: dict[str, Any] = {
            "chat_id": int(chat.id),
            "message_id": int(message_id),
            "reply_markup": _keyboard(message),
        }
        with plain_errors():
            try:
                if message.media:
                    content = await _content(message.media)
                    photo = InputMediaPhoto(content, caption=text[0] or None, filename=message.media.name)
                    await self._bot.edit_message_media(photo, **common, **_patience(len(content)))
                else:
                    await self._bot.edit_message_text(
                        text[0], entities=_entities(text), link_preview_options=_NO_PREVIEW, **common
                    )
            except BadRequest as error:
                if "not modified" not in error.message:
                    raise
            except InvalidToken as error:
                # Also the library's word for a method that the server lacks; sending anew tells them apart.
                raise BadRequest(error.message) from None

    async def download(self, attachment: Attachment) -> bytes:
        with plain_errors():
            file = await self._bot.get_file(attachment.reference)
            return bytes(await file.download_as_bytearray(read_timeout=60))

    async def show_typing(self, chat: Chat) -> None:
        with plain_errors():
            thread = int(chat.thread) if chat.thread else None
            await self._bot.send_chat_action(int(chat.id), "typing", message_thread_id=thread)

    async def answer_press(self, press_id: str, text: str) -> None:
        with plain_errors():
            await self._bot.answer_callback_query(press_id, text[:200] or None)

    async def close(self) -> None:
        await self._polling.close()
        await self._sending.close()


async def _content(media: Media) -> bytes:
    try:
        return await asyncio.to_thread(Path(media.path).read_bytes)
    except OSError:
        raise Refused(_GONE) from None


def _patience(size: int) -> dict[str, Any]:
    seconds = 20 + size / _SLOWEST_LINK
    return {"write_timeout": seconds, "read_timeout": seconds}


def _entities(text: Styled) -> list[MessageEntity] | None:
    return [MessageEntity(**entity.to_dict()) for entity in text[1]] or None


def _keyboard(message: Outgoing) -> InlineKeyboardMarkup | None:
    rows = [[InlineKeyboardButton(b.label, callback_data=b.command) for b in row] for row in message.buttons]
    return InlineKeyboardMarkup(rows) if rows else None
