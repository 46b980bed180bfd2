"""Pictures and files, which are uploaded first and then sent by their key."""

import asyncio
from pathlib import Path

from channels.feishu.api import Api
from channels.messages import Media
from channels.protocol import Refused
from config.language import Phrase

LARGEST_PICTURE = 10_000_000
LARGEST_FILE = 30_000_000
_GONE = Phrase("the stored copy is gone", "暂存的副本已丢失")
_EMPTY = Phrase("it is empty, and Feishu takes no empty file", "文件是空的，飞书不接受空文件")
_TOO_BIG = Phrase("it is over Feishu's limit of {megabytes} MB", "超过了飞书 {megabytes} MB 的上限")


async def upload_picture(api: Api, media: Media) -> str:
    content = await _content(media, LARGEST_PICTURE)
    return str((await api.upload("/im/v1/images", {"image_type": "message"}, "image", content))["image_key"])


async def upload_file(api: Api, media: Media) -> str:
    content = await _content(media, LARGEST_FILE)
    fields = {"file_type": "stream", "file_name": media.name.encode(errors="replace").decode()}
    return str((await api.upload("/im/v1/files", fields, "file", content))["file_key"])


async def _content(media: Media, limit: int) -> bytes:
    def read() -> bytes:
        with Path(media.path).open("rb") as file:
            return file.read(limit + 1)

    try:
        content = await asyncio.to_thread(read)
    except OSError:
        raise Refused(_GONE) from None
    if not content or len(content) > limit:
        raise Refused(_TOO_BIG.format(megabytes=limit // 10**6) if content else _EMPTY)
    return content
