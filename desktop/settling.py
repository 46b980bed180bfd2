"""Waiting for the screen to show the outcome of an action, instead of for a fixed time."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Awaitable, Callable

from desktop.frame import Box, Frame

POLL_SECONDS = 0.04
STILL_SECONDS = 0.15
# A button pressed by key stays lit for a quarter of a second, and only then does its work.
BUTTON_PIXELS = 10_000
BUTTON_STILL_SECONDS = 0.45
PATIENCE_SECONDS = 3.0
# A change that begins just before patience runs out still gets this long to finish.
LATE_CHANGE_SECONDS = 1.0


async def settle(
    look: Callable[[], Awaitable[Frame]], before: Frame, *, expect_change: bool, ignore_highlight: bool
) -> Frame:
    deadline = time.monotonic() + PATIENCE_SECONDS
    awaiting_change = expect_change
    resting: Frame | None = None
    resting_since, still_seconds = 0.0, STILL_SECONDS
    while True:
        # Taken before the look, so that waiting for a busy worker does not pass for stillness.
        asked = time.monotonic()
        frame = await look()
        if resting is None or await asyncio.to_thread(frame.differs_from, resting):
            resting, resting_since = frame, time.monotonic()
            highlights = _around_pointer(before, frame) if ignore_highlight else []
            changed = await asyncio.to_thread(frame.changed_pixels, before, ignoring=highlights)
            may_be_button = expect_change and ignore_highlight and changed < BUTTON_PIXELS
            still_seconds = BUTTON_STILL_SECONDS if may_be_button else STILL_SECONDS
            if awaiting_change and changed:
                awaiting_change = False
                deadline = max(deadline, resting_since + LATE_CHANGE_SECONDS)
        elif not awaiting_change and asked - resting_since >= still_seconds:
            return frame
        if asked >= deadline:
            return frame
        await asyncio.sleep(POLL_SECONDS)


def _around_pointer(*frames: Frame) -> list[Box]:
    """Where a button lights up under the pointer, or goes dark behind it; a tooltip hangs below."""
    points = {frame.pointer for frame in frames if frame.pointer}
    return [(x - 220, y - 45, x + 220, y + 70) for x, y in points]
