"""Waking the display with no key or click, and keeping it and the machine awake."""

import asyncio
import contextlib
import json
import struct
import tempfile

import pytest
from dbus_fast import Variant
from Xlib.protocol import rq

from config.settings import DesktopSettings
from desktop.presence.outputs import power_on_sway
from desktop.presence.servers import Server
from desktop.x11.connection import Connection
from tests.desktop.witnesses import EventLog, eventually


class SaverInfo(rq.ReplyRequest):
    _request = rq.Struct(rq.Card8("opcode"), rq.Opcode(1), rq.RequestLength(), rq.Drawable("drawable"))
    _reply = rq.Struct(rq.ReplyCode(), rq.Card8("state"), rq.Card16("sequence_number"), rq.Pad(28))


def saver_is_on(screen):
    with contextlib.closing(Connection(screen.env["DISPLAY"])) as connection:
        opcode = connection.display.query_extension("MIT-SCREEN-SAVER").major_opcode
        return (
            SaverInfo(display=connection.display.display, opcode=opcode, drawable=connection.root).state == 1
        )


async def test_the_x_saver_is_ended_and_stays_off_during_a_task(screen, desktop):
    events = await asyncio.to_thread(EventLog, screen)
    screen.run("xset", "s", "activate")
    assert saver_is_on(screen)
    await desktop.presence.require_usable()
    assert not saver_is_on(screen)

    screen.run("xset", "s", "1")
    async with desktop.presence.kept_awake():
        for _ in range(6):
            await asyncio.sleep(0.25)
            assert not saver_is_on(screen)
    await eventually(lambda: saver_is_on(screen), "the saver, once the task is over")
    assert events.keys() == events.buttons() == []


async def test_gnomes_monitors_are_switched_on(desktop, offer):
    state = {"PowerSaveMode": 3}
    methods = {
        ("Get", "ss"): lambda _, name: ("v", [Variant("i", state[name])]),
        ("Set", "ssv"): lambda _, name, value: state.update({name: value}),
    }
    await offer("org.gnome.Mutter.DisplayConfig", methods)
    await desktop.presence.require_usable()
    assert state == {"PowerSaveMode": 0}


async def test_a_task_asks_the_desktop_to_stay_awake_or_else_logind(desktop, offer, logind):
    async with desktop.presence.kept_awake():
        await eventually(lambda: logind.inhibited == ["idle", "sleep"], "logind's inhibitors")
    await eventually(lambda: logind.inhibited == [], "their end")

    held = set()  # the flags serve as cookies: 4 is suspending, and 8 idling
    methods = {
        ("Inhibit", "susu"): lambda *call: held.add(call[3]) or ("u", [call[3]]),
        ("Uninhibit", "u"): held.remove,
    }
    await offer("org.gnome.SessionManager", methods)
    async with desktop.presence.kept_awake():
        await eventually(lambda: held == {4, 8}, "GNOME's inhibitors")
    await eventually(lambda: not held, "their end")
    assert logind.inhibited == []


async def test_a_task_that_ends_before_logind_answers_lets_the_computer_sleep(desktop, logind):
    async def work():
        async with desktop.presence.kept_awake():
            await asyncio.Event().wait()

    task = asyncio.create_task(work())
    logind.on_inhibit = task.cancel
    await asyncio.wait([task])
    await eventually(lambda: logind.inhibited == [], "the inhibitors' end")


async def test_keep_awake_follows_the_settings_and_recovers(screen, desktop, logind, monkeypatch):
    monkeypatch.setattr("desktop.presence.vigil._LOOK_SECONDS", 0.05)
    monkeypatch.setattr("desktop.presence.vigil.RENEW_SECONDS", 0.2)
    settings, presence = DesktopSettings(keep_awake=True), desktop.presence
    presence.settle_in(screen.home, lambda: settings, lambda: screen.env)
    logind.denied = {"Inhibit"}
    watch = asyncio.create_task(presence.keep_watch())
    try:
        (remark,) = await eventually(presence.remarks, "the complaint")
        assert "keep_awake does not work" in remark.en and "Permission denied" in remark.en
        logind.denied = set()
        # Not "idle", or the screen would never lock.
        await eventually(lambda: logind.inhibited == ["sleep"] and not presence.remarks(), "the inhibitor")
        settings = DesktopSettings()
        await eventually(lambda: logind.inhibited == [], "its end")
        settings = DesktopSettings(keep_awake=True)
        await eventually(lambda: logind.inhibited, "its return")
    finally:
        watch.cancel()
    await eventually(lambda: logind.inhibited == [], "its end at exit")


@pytest.mark.parametrize(
    ("outputs", "commands"),
    [
        ([{"active": True, "dpms": False}, {"active": False, "dpms": False}], [b"output * dpms on"]),
        ([{"active": True, "dpms": False, "power": False}], [b"output * power on"]),
        ([{"active": True, "power": False}, {"active": True, "power": True}], []),
    ],
)
async def test_sway_is_switched_on_if_all_is_dark(outputs, commands):
    """A real sway without a monitor cannot switch one off, so this one follows sway-ipc(7)."""
    heard = []

    async def serve(reader, writer):
        magic, length, kind = struct.unpack("=6sII", await reader.readexactly(14))
        if kind == 0:
            heard.append(await reader.readexactly(length))
        reply = json.dumps({0: [{"success": True}], 3: outputs}[kind]).encode()
        writer.write(struct.pack("=6sII", magic, len(reply), kind) + reply)
        writer.close()

    with tempfile.TemporaryDirectory() as runtime:
        async with await asyncio.start_unix_server(serve, f"{runtime}/sway-ipc.1000.77.sock"):
            await asyncio.to_thread(power_on_sway, {"XDG_RUNTIME_DIR": runtime}, Server(77, "sway"))
    assert heard == commands
