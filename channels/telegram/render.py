"""Styled pieces as Telegram text with entities, which unlike markup cannot fail to parse."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import pyromark
from telegramify_markdown import MessageEntity, RenderConfig, utf16_len
from telegramify_markdown.converter import EventWalker

from channels.messages import Piece

TEXT_LIMIT = 4096
CAPTION_LIMIT = 1024
ENTITY_LIMIT = 100

Styled = tuple[str, list[MessageEntity]]

_ENTITY_TYPES = {"bold": "bold", "code": "code", "block": "pre"}
# No maths and no spoilers: about computers, "$HOME/$USER" and "a || b || c" mean what they say.
_OPTIONS = (
    pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_STRIKETHROUGH | pyromark.Options.ENABLE_TASKLISTS
)
_WEB_LINK = re.compile(r"https?://[\w-]+(\.[\w-]+)+(:\d+)?([/?#]\S*)?", re.IGNORECASE)


def _look() -> RenderConfig:
    look = RenderConfig.isolated()
    symbols = look.markdown_symbol
    symbols.heading_level_1 = symbols.heading_level_2 = symbols.heading_level_3 = symbols.heading_level_4 = ""
    symbols.unordered_list_item, symbols.task_uncompleted = "•", "☐"
    return look


_LOOK = _look()


def fits_caption(text: Styled) -> bool:
    return utf16_len(text[0]) <= CAPTION_LIMIT


def render(pieces: Sequence[Piece]) -> list[Styled]:
    """One (text, entities) for each message that it takes."""
    text, entities = "", []
    for piece in pieces:
        start = utf16_len(text)
        if piece.style == "markdown":
            shown, styles = _from_markdown(piece.text)
            entities += [style.copy_with(offset=start + style.offset) for style in styles]
        else:
            shown = piece.text
            if shown and piece.style in _ENTITY_TYPES:
                entities.append(MessageEntity(_ENTITY_TYPES[piece.style], start, utf16_len(shown)))
        text += shown
    return list(_split(text, entities))


def _split(text: str, entities: list[MessageEntity]) -> Iterator[Styled]:
    """The library's splitter cuts words in half, and knows nothing of the limit on entities."""
    entities = sorted(entities, key=lambda entity: entity.offset)
    position = offset = 0  # in characters, and in the UTF-16 units that Telegram counts
    while position < len(text):
        entities = [entity for entity in entities if entity.offset + entity.length > offset]
        room = TEXT_LIMIT
        if len(entities) > ENTITY_LIMIT and entities[ENTITY_LIMIT].offset > offset:
            room = min(room, entities[ENTITY_LIMIT].offset - offset)
        part = text[position : position + room].encode("utf-16-le")[: 2 * room].decode("utf-16-le", "ignore")
        if position + len(part) < len(text):
            breaks = (part.rfind(mark, len(part) // 2) + 1 for mark in "\n 。")
            part = part[: next(filter(None, breaks), len(part))]
        end = offset + utf16_len(part)
        spans = (
            (e, max(e.offset, offset), min(e.offset + e.length, end)) for e in entities if e.offset < end
        )
        if part.strip():
            yield part, [e.copy_with(offset=a - offset, length=b - a) for e, a, b in spans][:ENTITY_LIMIT]
        position, offset = position + len(part), end


def _from_markdown(source: str) -> Styled:
    events: Any = tuple(_keeping_all_text(pyromark.events_with_range(source, options=_OPTIONS)))
    text, entities, _ = EventWalker(_LOOK, source).walk(events)
    return (text, entities) if text.strip() else (source, [])


def _keeping_all_text(events: Iterable[Any]) -> Iterator[tuple[Any, Any]]:
    """The converter drops HTML (so also "<file>"), and Telegram refuses links that are not web addresses."""
    links: list[str | None] = []  # for each open link, its target if that has to be written out
    for event, span in events:
        match event:
            case {"Html": text} | {"InlineHtml": text}:
                yield {"Text": text}, span
            case {"Start": "HtmlBlock"} | {"End": "HtmlBlock"}:
                yield dict.fromkeys(event, "Paragraph"), span
            case {"Start": {"Link": link} | {"Image": link}} if not _WEB_LINK.fullmatch(link["dest_url"]):
                links.append("" if link["link_type"] in ("Autolink", "Email") else link["dest_url"])
            case {"Start": {"Link": _} | {"Image": _}}:
                links.append(None)
                yield event, span
            case {"End": "Link" | "Image"}:
                if (target := links.pop()) is None:
                    yield event, span
                elif target:
                    yield {"Text": f" ({target})"}, span
            case _:
                yield event, span
