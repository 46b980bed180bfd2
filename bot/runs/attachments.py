"""Files that came with a message: downloaded, and saved where they can harm nothing."""

import asyncio
import itertools
import re
from pathlib import Path

from agent.tools.files import readable_size
from channels.messages import Attachment
from channels.protocol import Channel, Unreachable
from config.language import Phrase, PlainError

_TOO_BIG = Phrase("it is {size}, and the limit is {limit}", "大小为 {size}，上限为 {limit}")
_NOT_RECEIVED = Phrase("{name} was not received: {cause}.", "未能接收 {name}：{cause}。")
_RETRY_PAUSES = (1, 2, 4, 8, 15, 30, 60)
_NAME_BYTES = 150
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)


async def receive(channel: Channel, attachment: Attachment, folder: Path) -> tuple[Path, bytes]:
    """Where it was saved, and its content. Raises PlainError with a sentence for the sender."""
    name, limit = safe_name(attachment.name), channel.abilities.max_download
    try:
        if attachment.size > limit:
            raise PlainError(_TOO_BIG.format(size=readable_size(attachment.size), limit=readable_size(limit)))
        content = await _download(channel, attachment)
        return await asyncio.to_thread(_save, folder, name, content), content
    except (PlainError, OSError) as error:
        cause = error.phrase if isinstance(error, PlainError) else error.strerror
        raise PlainError(_NOT_RECEIVED.format(name=name, cause=cause)) from error


def safe_name(name: str) -> str:
    last = re.split(r"[/\\]", name)[-1]
    plain = (
        "".join(c if c.isprintable() and c not in '<>:"|?*' else "_" for c in last).strip(" .").lstrip("-")
    )
    stem, dot, suffix = plain.rpartition(".") if re.search(r"\.\w{1,10}$", plain) else (plain, "", "")
    short = stem.encode()[:_NAME_BYTES].decode(errors="ignore") + dot + suffix
    return f"_{short}" if _WINDOWS_DEVICE.fullmatch(short) else short or "file"


async def _download(channel: Channel, attachment: Attachment) -> bytes:
    for pause in _RETRY_PAUSES:
        try:
            return await channel.download(attachment)
        except Unreachable as error:
            await asyncio.sleep(max(pause, error.retry_after or 0))
    return await channel.download(attachment)


def _save(folder: Path, name: str, content: bytes) -> Path:
    folder.mkdir(exist_ok=True)
    path = first = folder / name
    for number in itertools.count(2):
        try:
            with path.open("xb") as file:
                file.write(content)
            break
        except FileExistsError:
            if path.is_file() and path.stat().st_size == len(content) and path.read_bytes() == content:
                break  # the same file again, as after a restart
            path = first.with_stem(f"{first.stem}-{number}")
    return path
