"""What a reader sees of a Feishu message, and which contents Feishu refuses."""

import json
import re
from dataclasses import dataclass, field

import pyromark

CARD_BYTES, TEXT_BYTES = 30_000, 150_000
MOST_ELEMENTS, MOST_TABLES = 200, 5
_MENTION = re.compile(r"<(?:at|person)\b[^>]*>", re.IGNORECASE)
_TEXT_MARKUP = re.compile(r"<at\b[^>]*>.*?</at>|<([bius])>.*?</\1>|\*\*.+?\*\*|\[[^\]]*\]\(https?://\S+\)")
_OPTIONS = pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_STRIKETHROUGH


class ApiError(Exception):
    def __init__(self, code, words, status=400):
        super().__init__(f"{code} {words}")
        self.code, self.words, self.status = code, words, status


def bad_card(why, inner=200621):
    return ApiError(230099, f"Failed to create card content, ext=ErrCode: {inner}; ErrMsg: {why}")


def decoded(content):
    """Contents travel as JSON inside a JSON string."""
    try:
        value = json.loads(content)
    except (TypeError, ValueError):
        value = None
    if not isinstance(value, dict):
        raise ApiError(230001, "content is not a string in json format")
    return value


@dataclass
class Seen:
    lines: list[str] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)  # markup that Feishu acts on, mentions above all
    buttons: list[tuple[str, dict]] = field(default_factory=list)
    images: list[str] = field(default_factory=list)
    elements: int = 0
    tables: int = 0

    @property
    def text(self):
        return "\n".join(self.lines).replace("\u200b", "")


def read_text(content):
    if not isinstance(text := content.get("text"), str) or not text.strip():
        raise ApiError(230001, "invalid message content")
    return Seen([text], [found[0] for found in _TEXT_MARKUP.finditer(text)] + _MENTION.findall(text))


def read_card(card, known_images):
    if len(json.dumps(card, ensure_ascii=False, separators=(",", ":")).encode()) > CARD_BYTES:
        raise ApiError(200860, "card over max size")
    if card.get("schema") != "2.0" or card.get("config", {}).get("update_multi") is False:
        raise bad_card("a card needs schema 2.0, and update_multi")
    seen = Seen()
    for element in card.get("body", {}).get("elements", []):
        _read_element(element, seen)
    if not seen.elements:
        raise bad_card("the card is empty")
    if seen.elements > MOST_ELEMENTS or seen.tables > MOST_TABLES:
        raise bad_card("card table or element number over limit", 11310)
    if any(key not in known_images for key in seen.images):
        raise bad_card("card contains invalid image keys", 200570)
    return seen


def _read_element(element, seen):
    seen.elements += 1
    match element:
        case {"tag": "markdown", "content": str(source)}:
            seen.lines.append(_read_markdown(source, seen))
        case {"tag": "div", "text": {"tag": "plain_text", "content": str(text)}}:
            seen.lines.append(text)
        case {"tag": "img", "img_key": key, "alt": {"tag": "plain_text"}}:
            seen.images.append(key)
        case {"tag": "column_set", "columns": children} | {"tag": "column", "elements": children}:
            for child in children:
                _read_element(child, seen)
        case {
            "tag": "button",
            "text": {"tag": "plain_text", "content": label},
            "behaviors": [{"type": "callback", "value": dict(value)}],
        }:
            seen.buttons.append((label, value))
        case _:
            raise bad_card(f"unsupported element: {str(element)[:100]}")


def _read_markdown(source, seen):
    seen.tags += _MENTION.findall(source)  # even in code, as nobody promises that it is safe there
    text = ""
    for event in pyromark.events(source, options=_OPTIONS):
        match event:
            case {"Text": words} | {"Code": words}:
                text += words
            case {"Html": tag} | {"InlineHtml": tag}:
                seen.tags.append(tag)
            case {"Start": {"Image": image}}:
                seen.images.append(image["dest_url"])
            case {"Start": {"Table": _}}:
                seen.tables += 1
            case {"Start": "Item"}:
                text = text + ("\n" if text and not text.endswith("\n") else "") + "• "
            case {"End": "TableCell"}:
                text += "\t"
            case {"End": "Paragraph" | {"Heading": _}}:
                text += "\n\n"
            case "SoftBreak" | "HardBreak" | {"End": "TableHead" | "TableRow" | {"List": _}}:
                text += "\n"
    return text.rstrip("\n")
