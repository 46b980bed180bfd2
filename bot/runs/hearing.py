"""Turning a job's voice note into its text, at once and beside whatever else is running.

The text replaces the note in the stored job, in one commit with its echo, so a restart repeats neither.
"""

import asyncio
import logging

from bot.parts import Parts
from bot.runs.acknowledging import acknowledge
from bot.runs.jobs import Job
from bot.runs.voice_notes import echo, speech_in, words_of
from bot.runs.waiting import Hearing, Waiting
from channels.messages import Attachment
from config.language import Phrase, PlainError

log = logging.getLogger(__name__)

_BROKE = Phrase(
    "Something went wrong inside Homehand with that voice note: {error}",
    "处理这条语音时 Homehand 内部出错：{error}",
)


def start_hearing(parts: Parts, waiting: Waiting, job: Job) -> asyncio.Task[None] | None:
    """The task that hears this job, begun now or earlier. None if there is nothing to hear."""
    if job.id not in waiting.hearings and (note := speech_in(job.message)):
        earlier = [other.task for other in waiting.hearings.values() if other.chat == job.message.chat]
        task = parts.background.start(_hear(parts, waiting, job, note, earlier))
        waiting.hearings[job.id] = Hearing(job.message.chat, task)
        task.add_done_callback(lambda _: waiting.hearings.pop(job.id))
    return hearing.task if (hearing := waiting.hearings.get(job.id)) else None


def came_to_nothing(job: Job) -> bool:
    """Its voice note could not be heard, and the sender has been told why."""
    message = job.message
    return message.kind in ("voice", "forward") and not (message.text or message.attachments)


async def _hear(
    parts: Parts, waiting: Waiting, job: Job, note: Attachment, earlier: list[asyncio.Task[None]]
) -> None:
    message, writes = job.message, parts.database.batch()
    if earlier:  # echoes keep their order, and a backlog starts one decoder at a time
        await asyncio.wait(earlier)
    try:
        words = await words_of(parts, message.chat, note)
    except Exception as error:
        if not isinstance(error, PlainError):
            log.exception("A voice note could not be heard")
        cause = error.phrase if isinstance(error, PlainError) else _BROKE.format(error=repr(error)[:300])
        parts.say(writes, message.chat, cause)
        job.message = message.model_copy(update={"text": "", "attachments": ()})
        waiting.remove(job)
        job.delete(writes)
    else:
        parts.sessions.hear(writes, message, words if message.kind == "voice" else "")
        echo(parts, writes, message, words)
        files = tuple(attachment for attachment in message.attachments if not attachment.voice)
        job.reword(
            writes,
            message.model_copy(update={"text": f"{message.text}\n{words}".strip(), "attachments": files}),
        )
    acknowledge(parts, writes, job, waiting.under_way_before(job))
    await writes.commit_patiently()
