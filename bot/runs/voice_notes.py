"""From a voice note to its words. The audio is downloaded to memory and never saved."""

from agent.speech.clips import UNDECODABLE, check_clip, check_length
from agent.speech.transcription import largest_clip, transcribe
from bot.parts import Parts
from bot.runs import attachments
from channels.messages import Attachment, Chat, Incoming
from config.database import Batch
from config.language import Phrase, PlainError

_NOT_SET_UP = Phrase(
    "Voice notes need a [voice] table in the settings, so please send that as text.",
    "识别语音需要在设置中添加 [voice]，请改发文字。",
)
_NOT_RECEIVED = Phrase("That voice note was not received: {cause}.", "未能接收这条语音：{cause}。")
NO_WORDS = Phrase(
    "I could make out no words in that voice note, so please try again or send text.",
    "没有从这条语音中听出内容，请重试或改发文字。",
)


def speech_in(message: Incoming) -> Attachment | None:
    """The voice note that is the message itself, and not one that it quotes."""
    if message.kind not in ("voice", "forward"):
        return None
    return next((attachment for attachment in message.attachments if attachment.voice), None)


async def words_of(parts: Parts, chat: Chat, note: Attachment) -> str:
    """Raises PlainError with one sentence for the sender."""
    computer = parts.computer
    if note.name.lower().endswith(".silk"):  # no [voice] table would help
        raise PlainError(UNDECODABLE)
    if not (table := computer.settings.voice):
        raise PlainError(_NOT_SET_UP)
    if note.seconds:
        check_length(note.seconds, table.max_seconds)
    channel = parts.links[chat.channel].channel
    try:
        clip = await attachments.download(
            channel, note, min(channel.abilities.max_download, largest_clip(table))
        )
    except PlainError as error:
        raise PlainError(_NOT_RECEIVED.format(cause=error.phrase)) from error
    await check_clip(clip, table.max_seconds, length_known=bool(note.seconds), env=computer.child_env)
    words = await transcribe(table, computer.settings.proxy, clip)
    if not any(character.isalnum() for character in words):  # noise can come back as a full stop
        raise PlainError(NO_WORDS)
    return words


def echo(parts: Parts, writes: Batch, message: Incoming, words: str) -> None:
    parts.outbox.add(writes, message.chat, f"🎤 {words}")
