"""Text under input methods, and in applications that handle keys and the clipboard in their own ways."""

from __future__ import annotations

import asyncio
import contextlib
import json
import subprocess
import threading
import time

import psutil
import pytest
from Xlib import X

from desktop.desktop import Desktop
from desktop.x11.selections import Owner
from tests.desktop.test_typing import ASCII, SAMPLE, copy, pasted
from tests.desktop.witnesses import Editor, EventLog, eventually, held_down, wait_for_focus
from tests.standins import applications
from tests.standins.desktop import VirtualDesktop, wait_until

LAYOUTS = ("us -variant dvorak", "de", "fr", "ru")
FCITX_PROFILE = """[Groups/0]
Name=Default
Default Layout=us
DefaultIM=pinyin
[Groups/0/Items/0]
Name=keyboard-us
[Groups/0/Items/1]
Name=pinyin
[GroupOrder]
0=Default
"""
PAGE = """<meta charset="utf-8"><title>ready</title>
<script>onkeydown = key => {  // a busy page, which is late to fetch what is pasted
  for (const end = Date.now() + 100; key.ctrlKey && key.key == "v" && Date.now() < end;);
}</script>
<textarea autofocus oninput="document.title = JSON.stringify(this.value)"></textarea>"""


class Fcitx:
    module = "fcitx"

    def __init__(self, screen: VirtualDesktop) -> None:
        self._screen = screen
        profile = screen.home / ".config/fcitx5/profile"
        profile.parent.mkdir(parents=True)
        profile.write_text(FCITX_PROFILE)
        screen.launch(
            "fcitx5", "--disable=all", "--enable=keyboard,xcb,xim,dbus,dbusfrontend,pinyin,punctuation"
        )

    def switch(self, *, pinyin: bool) -> bool:
        self._screen.run("fcitx5-remote", "-o" if pinyin else "-c")
        return self._screen.run("fcitx5-remote").strip() == ("2" if pinyin else "1")


class IBus:
    module = "ibus"

    def __init__(self, screen: VirtualDesktop) -> None:
        self._screen = screen
        screen.launch("ibus-daemon", "--xim", "--panel=disable", "--emoji-extension=disable")

    def switch(self, *, pinyin: bool) -> bool:
        engine = "libpinyin" if pinyin else "xkb:us::eng"
        self._screen.run("ibus", "engine", engine, check=False)
        return self._screen.run("ibus", "engine", check=False).strip() == engine


def start(kind: type[Fcitx | IBus], screen: VirtualDesktop) -> Fcitx | IBus:
    screen.env |= {"GTK_IM_MODULE": kind.module, "XMODIFIERS": f"@im={kind.module}"}
    screen.env["DBUS_SYSTEM_BUS_ADDRESS"] = f"unix:path={screen.folder}/no-system-bus"
    method = kind(screen)
    wait_until(lambda: kind.module in screen.run("xprop", "-root", "XIM_SERVERS"), "the input method", 60)
    return method


@pytest.mark.parametrize("kind", [Fcitx, IBus])
async def test_text_gets_past_a_chinese_input_method_which_stays_on(
    screen: VirtualDesktop, desktop: Desktop, kind: type[Fcitx | IBus]
) -> None:
    method = start(kind, screen)
    editor = Editor(screen)
    copy(screen, "clipboard", b"copied earlier")
    await eventually(lambda: method.switch(pinyin=True), "pinyin")
    await desktop.type_text(SAMPLE)
    assert await editor.saved(desktop) == SAMPLE
    assert pasted(screen, "clipboard") == b"copied earlier"
    assert held_down(screen) == []

    screen.run("xdotool", "type", "nihao ")
    await asyncio.to_thread(screen.wait_for_window, "*")
    assert await editor.saved(desktop) == f"{SAMPLE}你好", "the owner's own keys still go through pinyin"

    events = EventLog(screen)
    await desktop.type_text("a7")
    await eventually(lambda: events.keys() == ["a", "7"], "plain keys where there is no text field")


@pytest.mark.slow
async def test_text_arrives_exactly_in_chromium(screen: VirtualDesktop, desktop: Desktop) -> None:
    screen.env["GTK_IM_MODULE"] = Fcitx.module
    page = screen.home / "page.html"
    page.write_text(PAGE)
    applications.chromium(screen, page.as_uri(), force_accessibility=False)
    screen.wait_for_window("ready", applications.APPLICATION_SECONDS)
    wait_for_focus(screen, "ready")
    copy(screen, "clipboard", b"copied earlier")

    async def check(text: str) -> None:
        await desktop.press("ctrl+a")
        await desktop.type_text(text)
        await asyncio.to_thread(screen.wait_for_window, json.dumps(text, ensure_ascii=False), 30)

    for layout in LAYOUTS:
        screen.run("setxkbmap", *layout.split())
        await check(f"{ASCII}\nfoo\n你好 é 😀 привет\n{layout}")
    screen.run("setxkbmap", "us")
    method = start(Fcitx, screen)
    await eventually(lambda: method.switch(pinyin=True), "pinyin")
    await check("nihao, foo.\n你好")
    assert pasted(screen, "clipboard") == b"copied earlier"
    assert held_down(screen) == []


async def until_it_copies(screen: VirtualDesktop, desktop: Desktop, text: str) -> None:
    """Tried again and again, since LibreOffice ignores keys for a while after its window shows."""
    copied = []
    for _ in range(100):
        await desktop.press("ctrl+home ctrl+shift+end ctrl+c")
        await asyncio.sleep(0.2)
        with contextlib.suppress(subprocess.TimeoutExpired):  # it can leave a request unanswered as it copies
            copied.append(pasted(screen, "clipboard", seconds=5).decode().rstrip("\n"))
            if copied[-1] == text:
                break
    assert copied[-1] == text


def stall_as_it_loses_the_clipboard(monkeypatch: pytest.MonkeyPatch, launched: subprocess.Popen) -> None:
    """As on a busy computer: the news and the paste key reach it together, and our answer is late."""
    [office] = [p for p in psutil.Process(launched.pid).children(recursive=True) if p.name() == "soffice.bin"]
    offer, handle = Owner.offer, Owner._handle

    def handling(owner, event) -> bool:
        if event.type == X.SelectionRequest:
            monkeypatch.setattr(Owner, "_handle", handle)
            time.sleep(1)
        return handle(owner, event)

    def offering(*arguments) -> None:
        monkeypatch.setattr(Owner, "offer", offer)
        monkeypatch.setattr(Owner, "_handle", handling)
        office.suspend()
        threading.Timer(0.3, office.resume).start()
        offer(*arguments)

    monkeypatch.setattr(Owner, "offer", offering)


async def test_text_arrives_exactly_in_libreoffice(
    screen: VirtualDesktop, desktop: Desktop, monkeypatch
) -> None:
    file = screen.home / "letter.txt"
    file.write_text("\ufeffold")
    office = applications.writer(screen, file)
    screen.wait_for_window(file.name, applications.APPLICATION_SECONDS)
    wait_for_focus(screen, file.name)
    await until_it_copies(screen, desktop, "old")
    # Each of these is something that AutoCorrect would improve on.
    lines = ['teh "quoted" -- (c) 1/2 *bold*', "- item. lower case", "你好 é 😀", "привет", "foo"]

    for layout in ("us", *LAYOUTS):
        screen.run("setxkbmap", *layout.split())
        text = "\n".join([*lines, layout])
        copy(screen, "clipboard", b"copied earlier")
        await desktop.press("ctrl+a")
        await desktop.type_text(text)
        assert pasted(screen, "clipboard") == b"copied earlier"
        await until_it_copies(screen, desktop, text)

    screen.run("setxkbmap", "us")
    sheet = screen.home / "sheet.csv"
    sheet.write_text("old\n")
    applications.calc(screen, sheet)
    wait_for_focus(screen, sheet.name)
    await until_it_copies(screen, desktop, "old")
    await desktop.press("escape ctrl+home")
    stall_as_it_loses_the_clipboard(monkeypatch, office)
    await desktop.type_text('apple\t1.5\napp\t=B1*2\nteh "x" -- TWo\t你好\n')
    await until_it_copies(screen, desktop, 'apple\t1.5\napp\t3\nteh "x" -- TWo\t你好')
    assert held_down(screen) == []


async def test_the_clipboard_outlives_us_until_the_next_copy(
    screen: VirtualDesktop, desktop: Desktop
) -> None:
    def keepers() -> list[psutil.Process]:
        return [
            child
            for child in psutil.Process().children()
            if child.status() != psutil.STATUS_ZOMBIE and "desktop.x11.keeper" in child.cmdline()
        ]

    Editor(screen)
    copy(screen, "clipboard", b"\x89PNG", "image/png")
    assert await desktop.read_clipboard() == ""
    await desktop.type_text("你好")
    await desktop.close()
    await eventually(lambda: pasted(screen, "clipboard", "image/png") == b"\x89PNG", "the picture")
    (keeper,) = keepers()
    long_text = "é你" * 200_000
    copy(screen, "clipboard", long_text.encode())
    await eventually(lambda: not keeper.is_running(), "the keeper to end")
    assert await desktop.read_clipboard() == long_text
    await desktop.write_clipboard("")
    assert pasted(screen, "clipboard") == b""
