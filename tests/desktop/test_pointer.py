from __future__ import annotations

import asyncio

import pytest

from desktop.desktop import Desktop
from desktop.protocol import DesktopError, StoppedAtCorner
from tests.desktop.witnesses import EventLog, Terminal, eventually, held_down, window_box
from tests.standins.desktop import VirtualDesktop


async def watching(desktop: Desktop) -> asyncio.Task[None]:
    watch = asyncio.create_task(desktop.wait_for_corner())
    await asyncio.sleep(0)
    await desktop.windows()  # Calls run in order, so by now the watch has seen the pointer.
    return watch


async def test_clicks_and_scrolling_land_where_asked(screen: VirtualDesktop, desktop: Desktop) -> None:
    events = EventLog(screen)
    await desktop.click(100, 200)
    await desktop.click(300, 400, button="right")
    await desktop.click(500, 600, button="middle", count=2)
    await desktop.scroll("down", 2, at=(700, 100))
    await desktop.move(1279, 300)
    for direction in ("up", "left", "right"):
        await desktop.scroll(direction, 1)
    expected = [(1, 100, 200), (3, 300, 400), *[(2, 500, 600)] * 2, *[(5, 700, 100)] * 2]
    expected += [(button, 1279, 300) for button in (4, 6, 7)]
    await eventually(lambda: len(events.buttons("Release")) >= len(expected), "every release")
    assert events.buttons() == events.buttons("Release") == expected


async def test_bad_input_is_refused_before_anything_moves(screen: VirtualDesktop, desktop: Desktop) -> None:
    screen.move_pointer(50, 60)
    for attempt in (
        desktop.click(1280, 5),
        desktop.move(-1, 5),
        desktop.drag(5, 5, 5, 800),
        desktop.scroll("up", 1, at=(5, 9999)),
    ):
        with pytest.raises(DesktopError, match="1280x800"):
            await attempt
    with pytest.raises(DesktopError, match="at least 1"):
        await desktop.scroll("up", -3, at=(5, 5))
    assert screen.pointer() == (50, 60)


async def test_dragging_moves_a_window(screen: VirtualDesktop, desktop: Desktop) -> None:
    Terminal(screen)
    left, top, _, _ = window_box(screen, "listening")
    await desktop.drag(left + 100, top - 10, left + 250, top + 90)
    await eventually(lambda: window_box(screen, "listening")[:2] == (left + 150, top + 100), "the move")


async def test_a_cancelled_drag_lets_go_where_it_began(
    screen: VirtualDesktop, desktop: Desktop, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setattr("desktop.hands.DRAG_STEPS", 1000)
    events = EventLog(screen)
    drag = asyncio.create_task(desktop.drag(100, 100, 1100, 700))
    await eventually(lambda: events.buttons() and screen.pointer()[0] > 100, "the drag to be under way")
    assert held_down(screen) == ["button 1"]
    drag.cancel()
    with pytest.raises(asyncio.CancelledError):
        await drag
    assert held_down(screen) == []
    assert await eventually(lambda: events.buttons("Release"), "the release") == [(1, 100, 100)]


async def test_only_a_persons_push_counts_as_a_corner(screen: VirtualDesktop, desktop: Desktop) -> None:
    terminal = Terminal(screen)
    screen.move_pointer(0, 0)
    watch = await watching(desktop)
    await desktop.type_text("resting\n")
    assert await terminal.lines(1) == "resting\n"
    for corner in ((1279, 799), (0, 799), (1279, 0), (0, 0)):
        await desktop.move(*corner)
        assert screen.pointer() == pytest.approx(corner, abs=3)
    await asyncio.wait([watch], timeout=0.3)
    assert not watch.done()
    screen.move_pointer(0, 0)
    await asyncio.wait_for(watch, 30)


async def test_a_corner_stops_a_long_text(screen: VirtualDesktop, desktop: Desktop) -> None:
    terminal = Terminal(screen)
    watch = await watching(desktop)
    typing = asyncio.create_task(desktop.type_text("ABCDEFGHI\n" * 1000))
    await terminal.lines(1)
    screen.move_pointer(1279, 799)
    await asyncio.wait_for(watch, 30)
    with pytest.raises(StoppedAtCorner):
        await typing
    assert held_down(screen) == []
    assert (await terminal.lines(1)).count("\n") < 500
