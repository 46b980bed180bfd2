"""What the owner is told of a message that the platform does not take."""

import re

from bot.delivery.rows import Row
from channels.messages import Outgoing
from channels.protocol import Filtered, Refused
from config.language import Phrase, PlainError

NOTICE_SLOT = "undelivered:"  # about a notice, no further notice is sent

_CONTACT = re.compile(r"[\w.+-]{1,64}@[\w-]+(\.[\w-]+)+|(?<![\w.])\+?\d(?:[ -]?\d){6,}", re.ASCII)
_A_MESSAGE = Phrase("A message", "一条消息")
_UNDELIVERABLE = Phrase("⚠️ {what} could not be delivered: {cause}.", "⚠️ {what} 无法送达：{cause}。")
_STUCK = Phrase(
    "⚠️ {what} is not getting through: {cause}. I keep trying; /stop gives up.",
    "⚠️ {what} 一直发不出去：{cause}。我会继续尝试，/stop 可以放弃。",
)
SET_ASIDE = Phrase(
    "⚠️ {platform} refuses one of my messages without saying why. It is kept, and tried again when you write.",
    "⚠️ {platform} 拒绝了我的一条消息，且没有说明原因。消息已保留，你再发消息时会重试。",
)
REDACTED = Phrase(
    "⚠️ The platform's content review refused that, so its e-mail addresses and long numbers show as xxx.",
    "⚠️ 这条消息被平台的内容审核拦截，因此其中的邮箱地址和长数字已替换为 xxx。",
)


def undeliverable(row: Row, error: Exception) -> Phrase:
    message = row.message
    excerpt = _A_MESSAGE if isinstance(error, Filtered) else f"“{message.text[:40]}…”"
    cause = error.phrase if isinstance(error, Refused) else repr(error)
    return _UNDELIVERABLE.format(what=message.media.name if message.media else excerpt, cause=cause)


def stuck(name: str, error: PlainError) -> Phrase:
    return _STUCK.format(what=name, cause=error.phrase)


def without_contacts(message: Outgoing) -> Outgoing:
    """The same length, so that it is cut into the same parts."""
    pieces = tuple(
        piece.model_copy(update={"text": _CONTACT.sub(lambda found: "x" * len(found[0]), piece.text)})
        for piece in message.pieces
    )
    return message.model_copy(update={"pieces": pieces})
