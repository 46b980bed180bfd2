"""Cutting a message by the size of its request, which is what Feishu counts."""

import re
from collections.abc import Iterator, Sequence

from channels.feishu import cards, markup
from channels.feishu.api import Json, as_body, as_json
from channels.messages import Piece

# Feishu takes 30 KB and 200 elements. The rest is for the envelope, and for a picture.
CARD_BYTES = 28_000
CARD_ELEMENTS = 150
_LEAST_BYTES = 4000  # however many buttons there are
_FENCE = re.compile(r"(.*?)(`{3,}|~{3,})")
_LONGEST_REPEAT = 400

Pieces = tuple[Piece, ...]


def split(pieces: Sequence[Piece], buttons: Sequence[Json] = ()) -> Iterator[Pieces]:
    """Each part fits a card with these buttons, and so a text message too."""
    room = max(CARD_BYTES - len(as_body(as_json(buttons))), _LEAST_BYTES)
    rest = tuple(piece for piece in pieces if piece.text)
    while rest:
        length = room
        while True:
            part, after = _cut(rest, length)
            card = cards.card(part)
            excess = max(len(as_body(as_json(card))) / room, len(card["body"]["elements"]) / CARD_ELEMENTS)
            if excess <= 1:
                break
            length = max(int(min(length, sum(len(piece.text) for piece in part)) / excess * 0.95), 1)
        if any(piece.text.strip() for piece in part):
            yield part
        rest = after


def _cut(pieces: Pieces, length: int) -> tuple[Pieces, Pieces]:
    """At most `length` characters, and the rest."""
    left = length
    for number, piece in enumerate(pieces):
        if len(piece.text) > left:
            if left < length / 2:
                return pieces[:number], pieces[number:]
            head, tail = (Piece(text=text, style=piece.style) for text in _cut_piece(piece, left))
            return (*pieces[:number], head), (tail, *pieces[number + 1 :])
        left -= len(piece.text)
    return pieces, ()


def _cut_piece(piece: Piece, length: int) -> tuple[str, str]:
    text = piece.text
    breaks = (
        at + len(mark)
        for mark in ("\n\n", "\n", " ", "。")
        if (at := text.rfind(mark, length // 2, length)) > 0
    )
    cut = next(breaks, length)
    closing, opening = _open_block(text[: cut + 2000], cut) if piece.style == "markdown" else ("", "")
    if len(opening) > min(_LONGEST_REPEAT, cut // 2):  # repeating it must leave the rest shorter
        closing = opening = ""
    return (text[:cut].removesuffix("\n") + closing if closing else text[:cut]), opening + text[cut:]


def _open_block(text: str, cut: int) -> tuple[str, str]:
    """For a code fence or a table that the cut goes through: what ends it, and what starts it again."""
    source, at = text.encode(errors="replace"), len(text[:cut].encode(errors="replace"))
    for event, start, end in markup.spans(source):
        if start < at < end:
            lines = source[source.rfind(b"\n", 0, start) + 1 : at].decode().split("\n")
            match event:
                case {"Start": {"CodeBlock": {"Fenced": _}}} if len(lines) > 1:
                    if fence := _FENCE.match(lines[0]):
                        indent = re.sub(r"[^>\s]", " ", fence[1])  # less a list's marker
                        return f"\n{indent}{fence[2]}", f"{indent[:3]}{lines[0][len(fence[1]) :]}\n"
                case {"Start": {"Table": _}} if len(lines) > 2:
                    return "", f"{lines[0]}\n{lines[1]}\n"
    return "", ""
