"""The text and files in each kind of Feishu message."""

import json
from collections.abc import Iterator
from typing import Any

from channels.feishu.api import Json
from channels.messages import Attachment

Content = tuple[str, tuple[Attachment, ...]]

_NOTES = {
    "sticker": "[sticker]",
    "merge_forward": "[forwarded messages, which cannot be read here]",
    "folder": "[a folder, which cannot be fetched here; a zip file can]",
    "share_chat": "[a shared group]",
    "share_user": "[a shared contact]",
}


def read_content(message_id: str, kind: str, encoded: str) -> Content:
    """Never nothing: what cannot be read becomes a note in brackets."""
    try:
        text, attachments = _read(message_id, kind, json.loads(encoded))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        text, attachments = "", ()
    if not text and not attachments:
        text = _NOTES.get(kind, f"[a kind of message that cannot be read here: {kind}]")
    return text.encode(errors="replace").decode(), attachments  # half an emoji cannot be stored


def locate(attachment: Attachment) -> tuple[str, str, str]:
    """Its type, its message and its key."""
    kind, message_id, key = attachment.reference.split(" ", 2)
    return kind, message_id, key


def _read(message_id: str, kind: str, content: Json) -> Content:
    match kind:
        case "text":
            return content["text"], ()
        case "post":
            return _post(message_id, content)
        case "image":
            return "", (_picture(message_id, content),)
        case "file" | "media":
            return "", (_file(message_id, content, "video.mp4" if kind == "media" else "file"),)
        case "audio":
            spoken = {"voice": True, "seconds": float(content.get("duration") or 0) / 1000}
            return "", (_file(message_id, content, "voice.ogg").model_copy(update=spoken),)
        case "location":
            return f"[location: {content.get('name', '')} {content['latitude']}, {content['longitude']}]", ()
        case "interactive":
            words = "\n".join(_card_words(content))
            return words and f"[card: {words}]", ()
    return "", ()


def _picture(message_id: str, fields: Json) -> Attachment:
    return Attachment(reference=f"image {message_id} {fields['image_key']}", name="photo.jpg", picture=True)


def _file(message_id: str, fields: Json, default_name: str) -> Attachment:
    name = str(fields.get("file_name") or default_name).encode(errors="replace").decode()
    picture = name.lower().endswith((".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp"))
    return Attachment(reference=f"file {message_id} {fields['file_key']}", name=name, picture=picture)


def _post(message_id: str, content: Json) -> Content:
    post = content
    if not {"content", "content_v2"} & content.keys():  # it is under a language's key
        post = next((value for value in content.values() if isinstance(value, dict)), {})
    rows = post.get("content_v2") or post.get("content") or []
    lines = ["".join(map(_words, row)) for row in rows if not row or any(map(_words, row))]
    files = {}
    # The newer form writes its pictures into markdown, so the older one is searched as well.
    for element in (element for row in (*rows, *(post.get("content") or ())) for element in row):
        if element.get("tag") == "img":
            files[element["image_key"]] = _picture(message_id, element)
        elif element.get("tag") == "media":
            files[element["file_key"]] = _file(message_id, element, "video.mp4")
    for file in content.get("files") or post.get("files") or ():
        files[file["file_key"]] = _file(message_id, file, "file")
    return "\n".join([post.get("title") or "", *lines]).strip("\n"), tuple(files.values())


def _words(element: Json) -> str:
    text = str(element.get("text") or "")
    match element.get("tag"):
        case "a":
            # The app makes a link of whatever looks like one, also in a command.
            address = str(element.get("href") or "")
            typed = address.rstrip("/").endswith(text.rstrip("/"))
            return (text or address) if typed or not address else f"{text} ({address})"
        case "at":
            key = str(element.get("user_id", ""))
            return key if key.startswith("@_") else f"@{element.get('user_name') or key}"
        case "code_block":
            return f"```{str(element.get('language') or '').lower()}\n{text.rstrip()}\n```"
        case "emotion":
            return f"[{element.get('emoji_type', '')}]"
        case "hr":
            return "---"
    return text


def _card_words(node: Any) -> Iterator[str]:
    if isinstance(node, list):
        for item in node:
            yield from _card_words(item)
    elif isinstance(node, dict):
        for key, value in node.items():
            if key in ("title", "text", "content") and isinstance(value, str):
                yield from filter(None, [value])
            elif key not in ("config", "behaviors", "value"):
                yield from _card_words(value)
