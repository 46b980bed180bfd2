"""Gestures built from a back end's single steps, with a chance to stop between any two."""

from __future__ import annotations

import re
import time
from collections.abc import Sequence

from config.language import Phrase
from desktop.corners import CornerWatch, off_corners
from desktop.protocol import (
    Backend,
    Button,
    Checkpoint,
    Chord,
    DesktopError,
    Direction,
    Point,
    StoppedAtCorner,
)

STEP_SECONDS = 0.015
DRAG_STEPS = 20
# Toolkits want a moment to notice what was grabbed, and what it is held over.
DRAG_HOLD_SECONDS = 0.08

_UNTYPABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")

_OFF_SCREEN = Phrase(
    "The point ({x}, {y}) is outside the screen, which is {width}x{height}.",
    "坐标 ({x}, {y}) 超出了屏幕范围，屏幕大小是 {width}x{height}。",
)
_TOO_FEW = Phrase(
    "The number of clicks or scroll steps must be at least 1, not {count}.",
    "点击或滚动的次数至少是 1，不能是 {count}。",
)
_NOT_TEXT = Phrase(
    "The text holds U+{code:04X}, which is not a character that can be typed.",
    "文字里有 U+{code:04X}，它不是可以输入的字符。",
)
_CORNER = Phrase(
    "Someone at the computer pushed the pointer into a screen corner, so I stopped.",
    "电脑前有人把鼠标移到了屏幕角落，所以我停下了。",
)


class Hands:
    """Lives for one input. Whatever ends that input, no button stays down."""

    def __init__(self, backend: Backend, corners: CornerWatch, cancelled: Checkpoint) -> None:
        self._backend = backend
        self._corners = corners
        self._cancelled = cancelled
        corners.begin(backend)

    def move(self, point: Point) -> None:
        self._glide(self._reachable(point))

    def click(self, point: Point, button: Button, count: int) -> None:
        _require_some(count)
        self.move(point)
        for _ in range(count):
            self._checkpoint()
            try:
                self._backend.button_down(button)
                time.sleep(STEP_SECONDS)
            finally:
                self._backend.button_up(button)
            time.sleep(STEP_SECONDS)

    def drag(self, start: Point, end: Point) -> None:
        (x1, y1), (x2, y2) = self._reachable(start), self._reachable(end)
        self._glide((x1, y1))
        try:
            self._backend.button_down("left")
            time.sleep(DRAG_HOLD_SECONDS)
            for step in range(1, DRAG_STEPS + 1):
                self.move((x1 + (x2 - x1) * step // DRAG_STEPS, y1 + (y2 - y1) * step // DRAG_STEPS))
            time.sleep(DRAG_HOLD_SECONDS)
        except BaseException:
            # Letting go halfway would drop a file into whichever folder lies on the way.
            self._backend.move((x1, y1))
            time.sleep(DRAG_HOLD_SECONDS)
            raise
        finally:
            self._backend.button_up("left")

    def scroll(self, direction: Direction, amount: int, at: Point | None) -> None:
        _require_some(amount)
        if at is not None:
            self.move(at)
        for _ in range(amount):
            self._checkpoint()
            self._backend.scroll(direction)
            time.sleep(STEP_SECONDS)

    def press(self, chords: Sequence[Chord]) -> None:
        for chord in chords:
            self._backend.press(chord, self._checkpoint)
            time.sleep(STEP_SECONDS)

    def type_text(self, text: str) -> None:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
        if control := _UNTYPABLE.search(text):
            raise DesktopError(_NOT_TEXT.format(code=ord(control.group())))
        self._backend.type_text(text, self._checkpoint)

    def _reachable(self, point: Point) -> Point:
        (x, y), (width, height) = point, self._backend.size()
        if not (0 <= x < width and 0 <= y < height):
            raise DesktopError(_OFF_SCREEN.format(x=x, y=y, width=width, height=height))
        return off_corners(point, (width, height))

    def _glide(self, point: Point) -> None:
        self._checkpoint()
        self._backend.move(point)
        # Sampled at once, so that a push back into the corner that we just left is an arrival.
        self._checkpoint()
        time.sleep(STEP_SECONDS)

    def _checkpoint(self) -> None:
        self._cancelled()
        if self._corners.arrived(self._backend):
            raise StoppedAtCorner(_CORNER)


def _require_some(count: int) -> None:
    if count < 1:
        raise DesktopError(_TOO_FEW.format(count=count))
