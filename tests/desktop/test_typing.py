from __future__ import annotations

import asyncio
import random
import subprocess

import pytest

from desktop.desktop import Desktop
from desktop.protocol import DesktopError
from tests.desktop.witnesses import (
    Editor,
    EventLog,
    Terminal,
    eventually,
    held_down,
    read,
    tap,
    wait_for_focus,
)
from tests.standins.desktop import VirtualDesktop, wait_until

ASCII = "".join(map(chr, range(32, 127)))
SAMPLE = f"你好 é É 😀 <a> @#\n{ASCII}\nazy AZY <a>\tfoo\nпривет ü ß\n"
CHINESE = "".join(chr(0x4E00 + number * 7) for number in range(1000))


def copy(screen: VirtualDesktop, selection: str, data: bytes, kind: str = "UTF8_STRING") -> None:
    source = screen.home / f"{selection}.data"
    source.write_bytes(data)
    screen.launch("xclip", "-selection", selection, "-t", kind, source)
    wait_until(lambda: pasted(screen, selection, kind) == data, "xclip to own the selection")


def pasted(screen: VirtualDesktop, selection: str, kind: str = "UTF8_STRING", seconds: float = 30) -> bytes:
    command = ["xclip", "-o", "-selection", selection, "-t", kind]
    return subprocess.run(command, env=screen.env, capture_output=True, timeout=seconds).stdout


async def test_text_arrives_exactly_under_each_layout(screen: VirtualDesktop, desktop: Desktop) -> None:
    editor = Editor(screen)
    for layout in ("us", "de", "fr", "ru", "us -variant dvorak"):
        screen.run("setxkbmap", *layout.split())
        await desktop.press("ctrl+a")
        await desktop.type_text(f"{SAMPLE}{layout}")
        assert await editor.saved(desktop) == f"{SAMPLE}{layout}"


async def test_text_arrives_exactly_in_a_terminal(screen: VirtualDesktop, desktop: Desktop) -> None:
    terminal = Terminal(screen)
    copy(screen, "primary", b"selected earlier")
    for layout in ("us", "de", "ru"):
        screen.run("setxkbmap", layout)
        await desktop.type_text(SAMPLE)
    await desktop.type_text(f"{CHINESE}\r\n")
    assert await terminal.lines(13) == f"{SAMPLE * 3}{CHINESE}\n"
    assert pasted(screen, "primary") == b"selected earlier"
    assert pasted(screen, "clipboard") == b""


async def test_caps_lock_and_a_second_layout_change_nothing(screen: VirtualDesktop, desktop: Desktop) -> None:
    editor = Editor(screen)
    screen.run("setxkbmap", "us,ru", "-option", "grp:sclk_toggle")
    scroll_lock, caps_lock, key_a = 78, 66, 38
    tap(screen, caps_lock)
    await desktop.type_text("Mixed Case 1\n你好 É\n")
    tap(screen, scroll_lock)
    await desktop.type_text("Mixed Case 2\n")
    await desktop.press("b")
    # The owner's next key shows that both are as they were left.
    tap(screen, key_a)
    assert await editor.saved(desktop) == "Mixed Case 1\n你好 É\nMixed Case 2\nbФ"


async def test_long_chinese_replaces_the_selection_and_spares_the_clipboard(
    screen: VirtualDesktop, desktop: Desktop
) -> None:
    editor = Editor(screen, "old text")
    copy(screen, "clipboard", "早先复制的".encode())
    text = "\n".join([CHINESE * 30, *(f"第{number}行" for number in range(10))])
    await desktop.press("ctrl+a")
    await desktop.type_text(text)
    assert await editor.saved(desktop) == text
    assert pasted(screen, "clipboard").decode() == "早先复制的"

    picture = random.Random(1).randbytes(1_500_000)
    copy(screen, "clipboard", picture, "image/png")
    await desktop.type_text("完")
    assert pasted(screen, "clipboard", "image/png") == picture


async def test_what_the_application_copied_can_still_be_pasted(
    screen: VirtualDesktop, desktop: Desktop
) -> None:
    editor = Editor(screen, "mine")
    await desktop.press("ctrl+a ctrl+c end")
    await eventually(lambda: pasted(screen, "clipboard") == b"mine", "the copy")
    await desktop.type_text("的")
    await desktop.type_text("和")
    await desktop.press("ctrl+v")
    await desktop.settle(await desktop.look(), expect_change=False)
    assert await editor.saved(desktop) == "mine的和mine"


async def test_text_that_cannot_arrive_is_reported(
    screen: VirtualDesktop, desktop: Desktop, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setattr("desktop.x11.clipboard.PASTE_SECONDS", 0.3)
    events = EventLog(screen)
    with pytest.raises(DesktopError, match="U\\+001B"):
        await desktop.type_text("abc\x1b")
    with pytest.raises(DesktopError, match="did not take the paste"):
        await desktop.type_text("你好")
    assert await eventually(lambda: events.keys()[1:], "the paste key") == ["v"]


async def test_cancelling_ends_a_long_text(screen: VirtualDesktop, desktop: Desktop) -> None:
    editor = Editor(screen)
    text = "ABC<>" * 2000
    typing = asyncio.create_task(desktop.type_text(text))
    await asyncio.to_thread(screen.wait_for_window, "*")
    typing.cancel()
    with pytest.raises(asyncio.CancelledError):
        await typing
    assert held_down(screen) == []
    await desktop.type_text("end")
    saved = await editor.saved(desktop)
    assert 3 < len(saved) < len(text) / 2
    assert saved == text[: len(saved) - 3] + "end"


async def test_calls_from_several_tasks_do_not_mix(screen: VirtualDesktop, desktop: Desktop) -> None:
    terminal = Terminal(screen)
    lines = [letter * 30 + "\n" for letter in "aB你"]
    await asyncio.gather(*(desktop.type_text(line) for line in lines))
    assert await terminal.lines(3) == "".join(lines)


async def test_named_keys_and_chords(screen: VirtualDesktop, desktop: Desktop) -> None:
    events = EventLog(screen)
    keymap = screen.run("xkbcomp", screen.env["DISPLAY"], "-")
    await desktop.press("ctrl++ pgdn f5 f20 shift+tab space é ctrl+alt+x")
    expected = "Control_L Shift_L plus Next F5 F20 Shift_L ISO_Left_Tab space eacute Control_L Alt_L x"
    await eventually(lambda: len(events.keys("Release")) >= len(expected.split()), "every release")
    assert " ".join(events.keys()) == expected
    assert held_down(screen) == []
    await desktop.close()
    assert screen.run("xkbcomp", screen.env["DISPLAY"], "-").count("eacute") == keymap.count("eacute")


async def test_writing_a_list_and_saving_it_under_a_new_name(
    screen: VirtualDesktop, desktop: Desktop
) -> None:
    shopping = screen.home / "Documents" / "shopping list.txt"
    shopping.parent.mkdir()
    await desktop.open("Text Editor")
    wait_for_focus(screen, "Mousepad")
    await desktop.type_text("milk\n鸡蛋\n")
    await desktop.press("ctrl+s")
    wait_for_focus(screen, "Save As")
    await desktop.settle(await desktop.look(), expect_change=False)
    await desktop.type_text(f"{shopping}\n")
    assert await eventually(lambda: read(shopping), "the file") == "milk\n鸡蛋\n"
