"""A connection to the X server, with the rough edges of python3-Xlib 0.15 taken off."""

from __future__ import annotations

import contextlib
import os
import select
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

from Xlib import X, display, error
from Xlib.support import unix_connect

from config.language import Phrase
from desktop.protocol import DesktopUnavailable
from desktop.x11.authority import find_cookie

XWindow: TypeAlias = Any
XEvent: TypeAlias = Any

_LONGEST_PROPERTY_WORDS = 1 << 24

_UNREACHABLE = Phrase(
    "There is no desktop at display {name}; perhaps nobody is logged in.",
    "显示器 {name} 上没有桌面，可能还没有人登录。",
)
_REFUSED = Phrase(
    "The desktop at display {name} refused me; check that XAUTHORITY names its cookie file.",
    "显示器 {name} 上的桌面拒绝了连接，请检查 XAUTHORITY 是否指向它的授权文件。",
)


@dataclass(frozen=True)
class Property:
    type: int
    format: int
    data: bytes
    """The value when the format is 8."""
    numbers: tuple[int, ...]
    """The value when the format is 16 or 32."""


class Connection:
    """For one thread at a time."""

    def __init__(self, name: str) -> None:
        # Xlib's own lookup fails without a cookie file, prints to stdout when that is empty, and
        # misses the wildcard entries that GDM writes.
        unix_connect.get_auth = _find_cookie
        try:
            self.display = display.Display(name)
        except Exception as cause:
            # Xlib raises the same class for both, but chains an OSError only when nobody answered.
            refused = isinstance(cause, error.DisplayConnectionError) and cause.__context__ is None
            raise DesktopUnavailable((_REFUSED if refused else _UNREACHABLE).format(name=name)) from cause
        # A request may always meet a window that has just closed. Xlib would print each such error.
        self.display.set_error_handler(lambda *_: None)
        _close_on_transport_failure(self.display.display)
        self.root: XWindow = self.display.screen().root

    def atom(self, name: str) -> int:
        return int(self.display.get_atom(name))

    def sync(self) -> None:
        """Wait until the server has all our requests. Xlib's `flush` may send only a part."""
        self.display.sync()

    def alive(self) -> bool:
        try:
            self.sync()
            for _ in self.events():  # Some come unasked, and would pile up.
                pass
        except Exception:
            return False
        return True

    def events(self, wait: float = 0) -> Iterator[XEvent]:
        """The events that have arrived, after waiting at most so many seconds for the first."""
        if wait and not self.display.pending_events():
            select.select([self.display], [], [], wait)
        while self.display.pending_events():
            yield self.display.next_event()

    def read(self, window: XWindow, name: str, *, delete: bool = False) -> Property | None:
        reply = window.get_property(self.atom(name), X.AnyPropertyType, 0, _LONGEST_PROPERTY_WORDS, delete)
        if reply is None:
            return None
        if reply.format != 8:
            return Property(reply.property_type, reply.format, b"", tuple(reply.value))
        # Xlib decodes whatever happens to be valid UTF-8.
        data = reply.value.encode() if isinstance(reply.value, str) else bytes(reply.value)
        return Property(reply.property_type, 8, data, ())

    def numbers(self, window: XWindow, name: str) -> tuple[int, ...]:
        found = self.read(window, name)
        return found.numbers if found else ()

    def window(self, window_id: int) -> XWindow:
        return self.display.create_resource_object("window", window_id)

    def same_client(self, first_id: int, second_id: int) -> bool:
        """Whether two windows were made over one connection, which is written in their ids."""
        return not (first_id ^ second_id) & ~self.display.display.info.resource_id_mask

    def close(self) -> None:
        with contextlib.suppress(Exception):  # It is closed already if the server went away.
            self.display.close()


def _close_on_transport_failure(transport: Any) -> None:
    """When a send fails, Xlib trips in its own error handling, and every later request spins forever."""
    exchange = transport.send_and_recv

    def guarded(**until: object) -> None:
        try:
            exchange(**until)
        except Exception:
            transport.close_internal("server")
            raise

    transport.send_and_recv = guarded


def _find_cookie(*where: object) -> tuple[bytes, bytes]:
    """Stands in for Xlib's `get_auth`, whose last argument is the display number."""
    return find_cookie(os.environ, str(where[-1]))
