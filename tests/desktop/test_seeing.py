from __future__ import annotations

import asyncio
import io
from pathlib import Path

import pytest
from PIL import Image

from desktop.desktop import Desktop
from desktop.frame import Frame
from tests.desktop.witnesses import Editor, Terminal, enter, eventually, wait_for_focus, window_box
from tests.standins.desktop import VirtualDesktop


def colour_at(frame: Frame, x: int, y: int) -> tuple[int, int, int]:
    return Image.open(io.BytesIO(frame.shot().jpeg)).getpixel((x, y))


async def still(desktop: Desktop) -> Frame:
    """The screen once start-up painting and fades are over, however busy the machine is."""
    frame = await desktop.look()
    while True:
        await asyncio.sleep(0.5)
        earlier, frame = frame, await desktop.look()
        if not frame.differs_from(earlier):
            return frame


@pytest.fixture
def endless_patience(monkeypatch: pytest.MonkeyPatch) -> None:
    """Settling then returns only because it saw the right thing, or the test times out."""
    monkeypatch.setattr("desktop.settling.PATIENCE_SECONDS", 600)


async def test_a_caret_is_no_change_but_one_character_is(screen: VirtualDesktop, desktop: Desktop) -> None:
    Editor(screen)
    await still(desktop)
    await desktop.type_text("a")
    before = await still(desktop)
    assert (before.width, before.height) == screen.size
    picture = before.shot().jpeg
    async with asyncio.timeout(30):
        while (blinked := await desktop.look()).shot().jpeg == picture:
            await asyncio.sleep(0.05)
    assert not blinked.differs_from(before)
    for character in ".l":
        await desktop.type_text(character)
        after = await desktop.settle(before)
        assert after.differs_from(before)
        before = after


@pytest.mark.usefixtures("endless_patience")
async def test_settling_waits_past_a_highlight_for_a_late_window(
    screen: VirtualDesktop, desktop: Desktop
) -> None:
    screen.launch("zenity", "--info", "--title=first", "--text=Hello")
    wait_for_focus(screen, "first")
    left, top, width, height = window_box(screen, "first")
    screen.move_pointer(20, 700)
    before = await still(desktop)
    await desktop.move(left + width - 40, top + height - 20)
    settling = asyncio.create_task(desktop.settle(before))
    await asyncio.sleep(2)
    assert (await desktop.look()).differs_from(before), "the button should have lit up"
    assert not settling.done()
    screen.launch("xterm", "-bg", "red", "-geometry", "30x10+0+0", "-e", "cat")
    assert (await asyncio.wait_for(settling, 30)).differs_from(before, ignoring=[(300, 0, 1280, 800)])


async def test_settling_outlasts_a_window_that_takes_two_seconds(
    screen: VirtualDesktop, desktop: Desktop
) -> None:
    Terminal(screen, "-bg", "red", "-geometry", "30x10+0+0")
    window = screen.run("xdotool", "getactivewindow").strip()
    screen.run("xdotool", "windowunmap", "--sync", window)
    before = await still(desktop)
    screen.launch("xdotool", "sleep", "2", "windowmap", window)
    assert colour_at(await desktop.settle(before), 100, 100) == pytest.approx((255, 0, 0), abs=8)


@pytest.mark.usefixtures("endless_patience")
async def test_settling_waits_for_a_button_pressed_by_key(
    screen: VirtualDesktop, desktop: Desktop, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setattr("desktop.settling.BUTTON_STILL_SECONDS", 30)
    screen.move_pointer(20, 700)
    screen.launch("zenity", "--entry", "--title=question")
    wait_for_focus(screen, "question")
    before = await still(desktop)
    await desktop.press("enter")
    assert colour_at(await desktop.settle(before), 640, 400) == (0, 0, 0), "the dialog should be gone"


async def test_settling_ends_on_a_dead_screen_and_on_a_restless_one(
    screen: VirtualDesktop, desktop: Desktop, monkeypatch: pytest.MonkeyPatch
) -> None:
    before = await desktop.look()
    async with asyncio.timeout(30):
        monkeypatch.setattr("desktop.settling.PATIENCE_SECONDS", 600)
        assert not (await desktop.settle(before, expect_change=False)).differs_from(before)
        monkeypatch.setattr("desktop.settling.PATIENCE_SECONDS", 0.5)
        assert not (await desktop.settle(before)).differs_from(before)
        screen.launch("xterm", "-T", "restless", "-e", "sh", "-c", "while sleep 0.02; do date +%N; done")
        wait_for_focus(screen, "restless")
        assert (await desktop.settle(before)).differs_from(before)


@pytest.mark.usefixtures("endless_patience")
async def test_a_calculator_digit_is_a_change(screen: VirtualDesktop, desktop: Desktop) -> None:
    screen.move_pointer(20, 700)
    await desktop.open("galculator")
    wait_for_focus(screen, "galculator")
    before = await still(desktop)
    await desktop.press("7")
    await asyncio.wait_for(desktop.settle(before), 30)
    assert (await still(desktop)).differs_from(before)


async def test_windows_tell_terminals_from_the_rest(screen: VirtualDesktop, desktop: Desktop) -> None:
    assert await desktop.windows() == []
    assert await desktop.active_window() is None
    screen.launch("xterm", "-T", "plain", "-e", "cat")
    screen.launch("zenity", "--entry", "--title=运行 é", "--class=krunner")
    screen.wait_for_window("plain")
    screen.wait_for_window("运行")
    Terminal(screen, "-class", "Unheard", "-name", "unheard")
    Editor(screen)
    await desktop.press("alt+f")  # An open menu does not make another window the active one.
    windows = {window.app: window for window in await desktop.windows()}
    terminals = {app: window.terminal for app, window in windows.items()}
    assert terminals == {"XTerm": True, "krunner": True, "Unheard": True, "Mousepad": False}
    assert windows["krunner"].title == "运行 é"
    assert await desktop.active_window() == windows["Mousepad"]


async def test_keys_follow_the_pointer_without_a_window_manager(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    with VirtualDesktop(tmp_path, window_manager=False) as screen:
        enter(screen.env, monkeypatch)
        desktop = Desktop(screen.env)
        screen.launch("xterm", "-T", "bare", "-geometry", "40x10+0+0", "-e", "sh", "-c", "cat > entered")
        await asyncio.to_thread(screen.run, "xdotool", "search", "--sync", "--onlyvisible", "--name", "bare")
        entered = screen.home / "entered"
        await eventually(entered.exists, "the terminal's program")
        (window,) = await desktop.windows()
        assert (window.title, window.terminal) == ("bare", True)
        assert await desktop.active_window() is None
        await desktop.move(50, 50)
        assert await desktop.active_window() == window
        await desktop.type_text("你好\n")
        assert await eventually(entered.read_text, "the line") == "你好\n"
        await desktop.close()
