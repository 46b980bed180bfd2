"""systemd-logind as org.freedesktop.login1(5) describes it, on a bus of its own.

Like the real one, it locks and unlocks nothing: it sends signals, and a session's locker reports back.
"""

import asyncio
import itertools
import os
import select
import time
from dataclasses import dataclass

from dbus_fast import DBusError, Message, MessageType, Variant
from dbus_fast.aio import MessageBus

NAME = "org.freedesktop.login1"
ROOT = "/org/freedesktop/login1"
MANAGER, SESSION, PROPERTIES = f"{NAME}.Manager", f"{NAME}.Session", "org.freedesktop.DBus.Properties"
_INHIBITABLE = {"shutdown", "sleep", "idle", "handle-power-key", "handle-suspend-key", "handle-lid-switch"}
_ids = itertools.count(2)


@dataclass
class Session:
    kind: str = "x11"
    display: str = ""
    uid: int = os.getuid()
    category: str = "user"
    active: bool = True
    locked: bool = False
    pids: tuple[int, ...] = ()
    obeys: tuple[str, ...] = ("Lock", "Unlock")  # the signals that its locker acts on

    def __post_init__(self):
        self.id, self.began = str(next(_ids)), time.time_ns() // 1000
        self.path = f"{ROOT}/session/_3{self.id}"  # a leading digit is escaped
        self.signals = []

    def properties(self):
        texts = {"Id": self.id, "Type": self.kind, "Class": self.category, "Display": self.display}
        texts["State"] = "active" if self.active else "online"
        return {name: Variant("s", text) for name, text in texts.items()} | {
            "Timestamp": Variant("t", self.began),
            "Active": Variant("b", self.active),
            "LockedHint": Variant("b", self.locked),
        }


class Logind:
    """Listens where the desktop's environment has the system bus. `refusals` lists the malformed calls."""

    def __init__(self, screen, *sessions):
        self.sessions = list(sessions)
        self.denied = set()  # methods that polkit refuses
        self.silent = False
        self.on_inhibit = lambda: None  # before the reply is sent
        self.refusals = []
        self._screen = screen
        self._inhibitors = []

    async def __aenter__(self):
        address = self._screen.env["DBUS_SYSTEM_BUS_ADDRESS"]
        if not os.path.exists(address.partition("=")[2]):  # noqa: PTH110
            await asyncio.to_thread(
                self._screen._launch_until_ready,
                lambda fd: ["dbus-daemon", "--session", f"--address={address}", f"--print-address={fd}"],
            )
        self._bus = await MessageBus(address, negotiate_unix_fd=True).connect()
        self._bus.add_message_handler(self._handle)
        await self._bus.request_name(NAME)
        return self

    async def __aexit__(self, *exception):
        self._bus.disconnect()
        await self._bus.wait_for_disconnect()
        for _, reading in self._inhibitors:
            os.close(reading)

    @property
    def inhibited(self):
        """A pipe becomes readable when its other end has been closed everywhere."""
        return sorted(what for what, end in self._inhibitors if not select.select([end], [], [], 0)[0])

    def _handle(self, call):
        if call.message_type is not MessageType.METHOD_CALL:
            return None
        try:
            if call.member in self.denied:
                raise DBusError("org.freedesktop.DBus.Error.AccessDenied", "Permission denied")
            return self.silent or self._answer(call)
        except DBusError as error:
            return Message.new_error(call, error.type, error.text)

    def _answer(self, call):
        session = next((each for each in self.sessions if each.path == call.path), None)
        if call.path != ROOT and not session:
            raise DBusError("org.freedesktop.DBus.Error.UnknownObject", f"Unknown object '{call.path}'.")
        interface = call.interface if (call.interface == MANAGER) == (call.path == ROOT) else None
        match (interface, call.member, call.signature):
            case ("org.freedesktop.login1.Manager", "ListSessions", ""):
                rows = [(each.id, each.uid, "user", "seat0", each.path) for each in self.sessions]
                return Message.new_method_return(call, "a(susso)", [rows])
            case ("org.freedesktop.login1.Manager", "GetSessionByPID", "u"):
                for each in self.sessions:
                    if call.body[0] in each.pids:
                        return Message.new_method_return(call, "o", [each.path])
                raise DBusError(f"{NAME}.NoSessionForPID", "PID does not belong to any known session")
            case ("org.freedesktop.login1.Manager", "Inhibit", "ssss") if set(
                call.body[0].split(":")
            ) <= _INHIBITABLE and call.body[3] in ("block", "delay"):
                return self._inhibit(call)
            case ("org.freedesktop.DBus.Properties", "GetAll", "s") if call.body == [SESSION]:
                return Message.new_method_return(call, "a{sv}", [session.properties()])
            case ("org.freedesktop.login1.Session", "Lock" | "Unlock", "") if session.uid == os.getuid():
                self._signal(session, call.member)
                return Message.new_method_return(call)
            case ("org.freedesktop.login1.Session", "SetLockedHint", "b"):
                session.locked = call.body[0]
                return Message.new_method_return(call)
        self.refusals.append((call.path, call.interface, call.member, call.body))
        raise DBusError("org.freedesktop.DBus.Error.UnknownMethod", f"Unknown method {call.member}.")

    def _signal(self, session, name):
        session.signals.append(name)
        self._bus.send(Message.new_signal(session.path, SESSION, name))
        if name in session.obeys:  # a moment after the reply
            asyncio.get_running_loop().call_later(0.15, setattr, session, "locked", name == "Lock")

    def _inhibit(self, call):
        reading, writing = os.pipe()
        self._inhibitors.append((call.body[0], reading))
        self.on_inhibit()
        sent = self._bus.send(Message.new_method_return(call, "h", [0], [writing]))
        sent.add_done_callback(lambda _: os.close(writing))
        return True
