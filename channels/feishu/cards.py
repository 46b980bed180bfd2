"""Styled pieces as a card, or as a text message."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

from channels.feishu import markup
from channels.feishu.api import Json
from channels.messages import Button, Piece

STREAMED_ELEMENT = "reply"
_SUMMARY_LENGTH = 60
_STARTS_A_BLOCK = re.compile(r"\s*(```|~~~|#|>|\||[-*+] |\d+[.)] )")
_AS_MARKDOWN: dict[str, Callable[[str], str]] = {
    "plain": markup.literal,
    "bold": markup.bold,
    "code": markup.code,
    "block": markup.block,
    "markdown": str,
}


def card(pieces: Sequence[Piece], buttons: Sequence[Json] = (), image_key: str = "") -> Json:
    elements = [_picture(image_key)] if image_key else []
    for plain, lines in groupby(_lines(pieces), lambda line: all(piece.style == "plain" for piece in line)):
        if not plain:
            elements += [{"tag": "markdown", "content": _markdown(line)} for line in lines]
        elif (text := "\n".join("".join(piece.text for piece in line) for line in lines)).strip():
            elements.append({"tag": "div", "text": {"tag": "plain_text", "content": text}})
    config: Json = {"update_multi": True, "enable_forward": not buttons, "width_mode": "fill"}
    # What the notification and the list of chats show.
    if summary := " ".join("".join(p.text for p in pieces)[: 4 * _SUMMARY_LENGTH].split())[:_SUMMARY_LENGTH]:
        config["summary"] = {"content": summary.replace("<", "‹")}
    return {"schema": "2.0", "config": config, "body": {"elements": [*elements, *buttons]}}


def streaming_card(pieces: Sequence[Piece], streaming: bool = True) -> Json:
    element = {"tag": "markdown", "element_id": STREAMED_ELEMENT, "content": streamed_text(pieces)}
    config = {"update_multi": True, "width_mode": "fill", "streaming_mode": streaming}
    return {"schema": "2.0", "config": config, "body": {"elements": [element]}}


def streamed_text(pieces: Sequence[Piece]) -> str:
    return markup.without_tags("\n".join(map(_source, _lines(pieces)))).rstrip() or "…"


def needs_no_card(pieces: Sequence[Piece]) -> bool:
    """Whether a text message shows it exactly."""
    whole = "".join(piece.text for piece in pieces)
    return all(piece.style == "plain" for piece in pieces) and markup.for_text_message(whole) == whole


def text(pieces: Sequence[Piece], buttons: Sequence[Sequence[Button]] = ()) -> Json:
    """The plainest form. Buttons become their commands, to be typed."""
    words = ""
    for is_markdown, run in groupby(pieces, lambda piece: piece.style == "markdown"):
        words += markup.for_text_message("".join(piece.text for piece in run), markdown=is_markdown)
    typed = [f"{b.label}: {b.command}" for row in buttons for b in row if b.command not in words]
    # Once more over the whole, as a tag could begin in one piece and go on in the next.
    whole = "\n".join([words, *map(markup.for_text_message, typed)])
    return {"text": markup.for_text_message(whole, markdown=True)}


def _picture(image_key: str) -> Json:
    alt = {"tag": "plain_text", "content": ""}
    return {"tag": "img", "img_key": image_key, "alt": alt, "scale_type": "fit_horizontal", "preview": True}


def _lines(pieces: Sequence[Piece]) -> Iterator[list[Piece]]:
    """A block is a line of its own. Markdown ends its line, so what it leaves open swallows nothing."""
    line: list[Piece] = []
    ended = False  # the last line was ended for the piece before, so a line break now would be a second
    for piece in filter(lambda piece: piece.text, pieces):
        if piece.style in ("block", "markdown"):
            if line and (piece.style == "block" or _STARTS_A_BLOCK.match(piece.text)):
                yield line
                line = []
            if piece.text.strip():
                yield [*line, piece]
                line, ended = [], True
            continue
        for number, words in enumerate((piece.text.removeprefix("\n") if ended else piece.text).split("\n")):
            if number:
                yield line
                line = []
            if words:
                line.append(Piece(text=words, style=piece.style))
        ended = False
    if line:
        yield line


def _source(line: Sequence[Piece]) -> str:
    runs = groupby(line, lambda piece: piece.style)
    return "".join(_AS_MARKDOWN[style]("".join(piece.text for piece in run)) for style, run in runs)


def _markdown(line: Sequence[Piece]) -> str:
    return markup.without_tags(_source(line))
