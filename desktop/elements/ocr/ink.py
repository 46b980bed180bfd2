"""Finding where a picture may hold words, without any model: screens are flat, and letters have edges."""

from __future__ import annotations

import itertools
import re
from collections.abc import Sequence

from PIL import Image, ImageChops

from desktop import boxes
from desktop.protocol import Box

LINE_HEIGHT = 40
"""A higher block may hold several lines, or a picture."""
_EDGE = [0 if level < 36 else 255 for level in range(256)]
_FULL = [0] * 255 + [255]
_RULE = 28
_THINNEST = 5
_SMALL_LINE = 16
_WORD_GAP = 11
_RUN = re.compile(b"\x01+")
_CUTS = 6


def is_flat(image: Image.Image) -> bool:
    """Whether it is mostly background, unlike a photo or a video."""
    sample = image.resize((48, 48), Image.Resampling.NEAREST)
    counts = sorted((count for count, _ in sample.getcolors(48 * 48) or []), reverse=True)
    return sum(counts[:3]) > 48 * 48 // 2


class Ink:
    """A picture's edges, but for long straight ones, which are borders."""

    def __init__(self, image: Image.Image) -> None:
        grey = image.convert("L")
        self._mask = ImageChops.lighter(_edges(grey, upright=True), _edges(grey, upright=False))

    def blocks(self) -> list[Box]:
        """Cut at empty rows and at wide gaps, in reading order."""
        return self._cut((0, 0, *self._mask.size), _CUTS)

    def phrases(self, line: Box) -> list[Box]:
        """A line's words, parted where they are further apart than in a sentence."""
        inked = self._tight(line)
        return [box for part in (self._columns(inked) if inked else ()) if (box := self._tight(part))]

    def is_wordlike(self, block: Box) -> bool:
        """Unlike a speck, a rounded corner or an outline."""
        width, height = boxes.size(block)
        is_wide = width > (LINE_HEIGHT if height > LINE_HEIGHT else 1.5 * height)
        # A mark beside one word makes the block higher, and the other words no denser.
        least_per_column = max(min(height, _SMALL_LINE) / 4, height / 10)
        return is_wide and self._mask.crop(block).histogram()[255] > width * least_per_column

    def _cut(self, box: Box, depth: int) -> list[Box]:
        inked = self._tight(box)
        if inked is None or boxes.size(inked)[1] <= _THINNEST:
            return []
        parts = self._rows(inked)
        if len(parts) == 1:
            parts = self._columns(inked)
        if len(parts) == 1:
            parts = self._touching_lines(inked)
        if len(parts) == 1 or not depth:
            return [inked] if boxes.size(inked)[0] > 2 else []
        return [block for part in parts for block in self._cut(part, depth - 1)]

    def _tight(self, box: Box) -> Box | None:
        found = self._mask.crop(box).getbbox()
        return found and boxes.shifted(found, box[0], box[1])

    def _rows(self, box: Box) -> list[Box]:
        spans: list[tuple[int, int]] = []
        for start, end in _runs(self._mask.crop(box).getprojection()[1]):
            # The dot of an i, an underscore, the strokes of 三.
            is_thin = spans and min(end - start, spans[-1][1] - spans[-1][0]) <= _THINNEST
            if is_thin and start - spans[-1][1] < _THINNEST:
                start = spans.pop()[0]
            spans.append((start, end))
        return [(box[0], box[1] + start, box[2], box[1] + end) for start, end in spans]

    def _touching_lines(self, box: Box) -> list[Box]:
        """Cut where there is hardly any ink, as between a descender and the next line."""
        left, top, right, bottom = box
        rows = self._mask.crop(box).reduce((right - left, 1)).tobytes()
        faint = max(rows) / 8
        lines = [run for run in _runs([ink > faint for ink in rows]) if run[1] - run[0] > _THINNEST]
        between = (range(upper[1], lower[0]) for upper, lower in itertools.pairwise(lines))
        cuts = [top, *(top + min(reversed(each), key=rows.__getitem__) for each in between), bottom]
        return [(left, start, right, end) for start, end in itertools.pairwise(cuts)]

    def _columns(self, box: Box) -> list[Box]:
        height = boxes.size(box)[1]
        gap = max(_WORD_GAP, 0.8 * min(height, LINE_HEIGHT))
        spans: list[tuple[int, int]] = []
        for start, end in _runs(self._mask.crop(box).getprojection()[0]):
            if spans and start - spans[-1][1] < gap:
                start = spans.pop()[0]
            spans.append((start, end))
        return [(box[0] + start, box[1], box[0] + end, box[3]) for start, end in spans]


def _runs(projection: Sequence[int]) -> list[tuple[int, int]]:
    return [match.span() for match in _RUN.finditer(bytes(projection))]


def _edges(grey: Image.Image, *, upright: bool) -> Image.Image:
    before = grey.copy()
    before.paste(grey, (1, 0) if upright else (0, 1))
    edges = ImageChops.difference(grey, before).point(_EDGE)
    # A rule fills a whole cell of this coarse grid, and ends somewhere in the cells next to those.
    cell, step = ((1, _RULE), (0, 1)) if upright else ((_RULE, 1), (1, 0))
    full = edges.reduce(cell).point(_FULL)
    rules = full
    for sign in (1, -1):
        beside = full.copy()
        beside.paste(full, (sign * step[0], sign * step[1]))
        rules = ImageChops.lighter(rules, beside)
    covered = (0, 0, grey.width / cell[0], grey.height / cell[1])
    return ImageChops.subtract(edges, rules.resize(grey.size, Image.Resampling.NEAREST, covered))
