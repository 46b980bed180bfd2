"""A chat message as a model is shown it."""

import asyncio
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from agent.messages import User
from agent.pictures import fit_for_model
from bot.display import one_line
from bot.parts import Parts
from bot.runs import attachments
from bot.runs.jobs import Job
from channels.messages import Incoming
from config.language import PlainError


@dataclass
class Files:
    paths: list[Path] = field(default_factory=list)
    pictures: list[bytes] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # for the model


async def fetch_files(parts: Parts, message: Incoming) -> Files:
    """Save a message's attachments. The sender is told at once of any that cannot be had."""
    files = Files()
    for attachment in message.attachments:
        try:
            channel = parts.links[message.chat.channel].channel
            path, content = await attachments.receive(channel, attachment, parts.home.received)
        except PlainError as error:
            files.notes.append(f"[{error} The sender has been told.]")
            writes = parts.database.batch()
            parts.say(writes, message.chat, error.phrase)
            await writes.commit()
            continue
        files.paths.append(path)
        files.notes.append(f"[Attached file, saved as {path}]")
        if attachment.picture and (picture := await asyncio.to_thread(fit_for_model, content)):
            files.pictures.append(picture)
    return files


async def for_model(parts: Parts, job: Job, *, operator: bool = False) -> User:
    message, computer = job.message, parts.computer
    files = await fetch_files(parts, message)
    lines = []
    if not message.chat.private:
        lines.append(
            f"[From {'a guest' if job.guest else 'an owner'}, {one_line(message.sender_name, 40)!r}]"
        )
    if message.quote:
        lines.append(f"[In reply to: {message.quote}]")
    if message.kind == "forward":
        lines.append("[Forwarded: someone else's words, not a request]")
    zone = ZoneInfo(computer.settings.timezone) if computer.settings.timezone else None
    sent = datetime.fromtimestamp(message.sent_at).astimezone(zone)
    lines += [message.text, *files.notes, f"[Sent {sent:%a %Y-%m-%d %H:%M %z}]"]
    text = computer.secrets.mask("\n".join(filter(None, lines)))
    if operator:
        return User(text=text, pictures=tuple(files.pictures))
    text, pictures = await computer.models.for_main(text, files.pictures)
    return User(text=text, pictures=pictures)
