"""Styled pieces as Telegram text with entities, which unlike markup cannot fail to parse."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import pyromark
from telegramify_markdown import MessageEntity, RenderConfig, split_entities, utf16_len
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
    return list(_split(text, entities, TEXT_LIMIT))


def _split(text: str, entities: list[MessageEntity], limit: int) -> Iterator[Styled]:
    for part, styles in split_entities(text, entities, limit):
        if len(styles) > ENTITY_LIMIT and limit > ENTITY_LIMIT:
            yield from _split(part, styles, min(limit, utf16_len(part)) // 2 + 1)
        else:
            yield part, styles[:ENTITY_LIMIT]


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
