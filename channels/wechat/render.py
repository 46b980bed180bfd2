"""Styled pieces as WeChat messages.

WeChat reads every message as Markdown, shows entities as they are, and hides the rest of a line after a bare
"<". It is not known to honour backslashes, so text is kept literal with code spans and fences instead.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby

from channels.messages import Piece

TEXT_LIMIT = 2000

_UNSEEN = "\u200b"  # keeps a mark from being read together with its neighbour
_WORD = re.compile(r"[!-~]+")
_INLINE_MARK = re.compile(r"[*`]|.~|(?<![^\W_])_|_(?![^\W_])|\\(?![^\W_])|\][(:]|&#?\w+;")
_BLOCK_MARK = re.compile(
    r"^(?=[ \t]+(?:[^ \t\n]|\Z)|[>[]|(?:#+|[-+]|\d+[.)])(?:\s|$)|[-=|:][-=|: \t]*$)", re.MULTILINE
)
_FENCE = re.compile(r"([ \t]*)(`{3,}(?=[^`]*$)|~{3,})[ \t]*([\w+#.-]{0,30})")
_CODE_SPAN = r"(?<![`\\])(?P<ticks>`+)(?!`)(?:(?!\n\s*\n).)+?(?<!`)(?P=ticks)(?!`)"
_UNSHOWN = re.compile(
    rf"(?P<code>{_CODE_SPAN})|<(?P<address>https?://[^\s<>]+)>|(?P<angle>\\?<)"
    r"|!(?=\[[^\]]*\]\()|^#+(?=#### )",
    re.DOTALL | re.MULTILINE,
)
_BREAKS = ("\n\n", "\n", "。", ". ", "；", "，", " ")


@dataclass(frozen=True)
class _Stretch:
    text: str
    dress: Callable[[str], str]  # applied after cutting, so that each message's markup is whole
    fenced: bool = False


def render(pieces: Sequence[Piece]) -> list[str]:
    """The text of each message that it takes."""
    messages, previous = [""], None
    for stretch in _stretches(pieces):
        position = 0
        while position < len(stretch.text):
            start = messages[-1]
            if start and not start.endswith("\n") and previous and (stretch.fenced or previous.fenced):
                start += "" if stretch.text.startswith("\n") and not stretch.fenced else "\n"
            if taken := _fitting(stretch, stretch.text[position : position + TEXT_LIMIT + 1], start):
                messages[-1] = _joined(start, stretch.dress(taken))
                position += len(taken)
                previous = stretch
            if position < len(stretch.text):
                messages.append("")
    return [message.strip("\n") for message in messages if message.strip()]


def _fitting(stretch: _Stretch, text: str, start: str) -> str:
    """As much as should follow `start` in one message. Nothing, if it had better begin the next."""

    def excess(part: str, before: str = start) -> int:
        return len(_joined(before, stretch.dress(part))) - TEXT_LIMIT

    if len(text) <= TEXT_LIMIT and excess(text) <= 0:
        return text
    if start and len(text) <= TEXT_LIMIT and excess(text, "") <= 0:
        return ""
    text = text[: max(TEXT_LIMIT - len(start), 0)]
    while len(text) > 1:
        breaks = (found + len(mark) for mark in _BREAKS if (found := text.rfind(mark, len(text) // 2)) > 0)
        text = text[: next(breaks, len(text))]
        if (over := excess(text)) <= 0:
            break
        text = text[: max(len(text) - over, len(text) * 3 // 4)]
    return "" if start and len(text) < TEXT_LIMIT // 10 else text


def _joined(before: str, after: str) -> str:
    touching = before.endswith(("`", "*")) and after.startswith(("`", "*"))
    return before + _UNSEEN + after if touching else before + after


def _stretches(pieces: Sequence[Piece]) -> Iterator[_Stretch]:
    for style, group in groupby(pieces, lambda piece: piece.style):
        texts = [re.sub(r"\r\n?", "\n", piece.text) for piece in group]
        if style == "markdown":
            yield from _from_markdown("".join(texts))
        elif style == "block":
            yield from (_Stretch(text, _fenced, fenced=True) for text in texts)
        else:
            yield _Stretch("".join(texts), {"plain": _literal, "bold": _bold, "code": _code}[style])


def _from_markdown(source: str) -> Iterator[_Stretch]:
    lines, prose = iter(re.findall(r".*\n|.+", source)), list[str]()
    for line in lines:
        if not (opening := _FENCE.match(line)):
            prose.append(line)
            continue
        indent, fence, language = opening.groups()
        code = []
        for inner in lines:
            if inner.strip().startswith(fence) and not inner.strip().strip(fence[0]):
                break
            code.append(inner.removeprefix(indent))
        yield _Stretch("".join(prose), _showable)
        yield _Stretch("".join(code), partial(_fenced, language=language), fenced=True)
        prose = []
    yield _Stretch("".join(prose), _showable)


def _showable(markdown: str) -> str:
    """Without what WeChat would hide: "<", images (which become links) and headings below the fourth."""
    return _UNSHOWN.sub(lambda m: m["code"] or m["address"] or ("＜" if m["angle"] else ""), markdown)


def _literal(text: str) -> str:
    def word(match: re.Match[str]) -> str:
        return _code(match[0]) if _INLINE_MARK.search(match[0]) else match[0].replace("<", "＜")

    return _BLOCK_MARK.sub(_UNSEEN, _WORD.sub(word, text))


def _bold(text: str) -> str:
    def line(match: re.Match[str]) -> str:
        inner = _literal(match[0])
        # Next to punctuation, the stars would be shown and not obeyed.
        first, last = ("" if edge.isalnum() else _UNSEEN for edge in (inner[0], inner[-1]))
        return f"**{first}{inner}{last}**"

    return re.sub(r".+", line, text)


def _code(text: str) -> str:
    def line(match: re.Match[str]) -> str:
        ticks = _longer_ticks(match[0], 1)
        padding = " " if match[0].strip() and {match[0][0], match[0][-1]} & {"`", " "} else ""
        # Three at the start of a line could open a fence.
        return f"{_UNSEEN * (len(ticks) > 2)}{ticks}{padding}{match[0]}{padding}{ticks}"

    return re.sub(r".+", line, text)


def _fenced(text: str, language: str = "") -> str:
    ticks, lines = _longer_ticks(text, 3), text.removesuffix("\n")
    return f"{ticks}{language}\n{lines}\n{ticks}"


def _longer_ticks(text: str, fewest: int) -> str:
    return "`" * max([fewest, *(len(run) + 1 for run in re.findall("`+", text))])
