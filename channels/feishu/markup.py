"""Keeping text from becoming Feishu's markup, in which a tag can notify a whole group."""

import re
from collections.abc import Iterator
from typing import Any

import pyromark

_BREAK = "\u200b"  # has no width, and is the only escape in text messages and in code
_MENTION = re.compile(r"(<|&lt;|&#0*60;|&#x0*3c;)(?=\s*(?:at|person)\b)", re.IGNORECASE)
_TEXT_TAG = re.compile(r"<(?=\s*/?\s*(?:at|[abisu])\b)", re.IGNORECASE)
_TEXT_STYLE = re.compile(r"\*(?=\*)|\](?=\()")
_SPECIAL = re.compile(r"[\\`*_~\[\]<>&#|$]|:(?=\w+:)|^[-+= \t]|(?<=\d)[.)](?= )", re.MULTILINE)
_PROSE_TAG = re.compile(r"<(https?://[^\s<>]+)>|\\?<|\\\\")
_ANY_OPENING = re.compile(rf"{_MENTION.pattern}|<|!(?=\[)", re.IGNORECASE)
_WEB_LINK = re.compile(r"https?://", re.IGNORECASE)


def for_text_message(text: str, *, markdown: bool = False) -> str:
    """Even a message of type "text" has tags, bold and links. Markdown may keep the last two."""
    text = _TEXT_TAG.sub(rf"\g<0>{_BREAK}", text)
    return text if markdown else _TEXT_STYLE.sub(rf"\g<0>{_BREAK}", text)


def literal(text: str) -> str:
    """Markdown that shows this text."""
    return _SPECIAL.sub(lambda found: f"&#{ord(found[0])};", text)


def bold(text: str) -> str:
    if not (words := text.strip()):
        return literal(text)
    before, _, after = text.partition(words)  # the marks must touch the words
    return f"{literal(before)}**{literal(words)}**{after}"


def code(text: str) -> str:
    ticks = _longer_than_any_ticks(text, 1)
    pad = " " if text.strip() and (text[0] in "` " or text[-1] in "` ") else ""
    return f"{ticks}{pad}{text}{pad}{ticks}"


def block(text: str) -> str:
    fence = _longer_than_any_ticks(text, 3)
    return f"{fence}\n{text.removesuffix(chr(10))}\n{fence}"


def without_tags(markdown: str) -> str:
    """The same markdown, with every tag shown as text, and no picture, for which Feishu wants a key."""
    source, result, position = markdown.encode(errors="replace"), [], 0
    for event, start, end in spans(source):
        if start < position:
            continue
        match event:
            case {"Code": _} | {"Start": {"CodeBlock": _}}:
                kept = source[start:end].decode()
            case {"Start": {"Image": link}}:
                kept, end = ("[" if _WEB_LINK.match(link["dest_url"]) else "!&#91;"), start + 2
            case {"Start": {"Link": link}} if not _WEB_LINK.match(link["dest_url"]):
                kept, end = "&#91;", start + 1  # written out, since Feishu would drop its target
            case _:
                continue
        result += [_prose(source[position:start].decode()), kept]
        position = end
    safe = "".join([*result, _prose(source[position:].decode())])
    if _has_tag_or_picture(safe):  # a tag can end the code that it seemed to be in
        return _ANY_OPENING.sub(rf"\g<0>{_BREAK}", safe)
    # Also in code, in case Feishu's parser sees its end elsewhere.
    return _MENTION.sub(rf"\g<0>{_BREAK}", safe)


def spans(source: bytes) -> Iterator[tuple[Any, int, int]]:
    """The parser's events with their byte ranges, as they will be once "<" no longer starts a tag."""
    tagless = source.replace(b"<", b"%").decode()
    for event, span in pyromark.events_with_range(tagless, options=pyromark.Options.ENABLE_TABLES):
        yield event, span["start"], span["end"]


def _has_tag_or_picture(markdown: str) -> bool:
    for event in pyromark.events(markdown, options=pyromark.Options.ENABLE_TABLES):
        match event:
            case {"Html": _} | {"InlineHtml": _} | {"Start": {"Image": _}}:
                return True
    return False


def _prose(text: str) -> str:
    return _PROSE_TAG.sub(lambda found: found[1] or (found[0] if found[0] == "\\\\" else "&#60;"), text)


def _longer_than_any_ticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
