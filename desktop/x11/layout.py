"""Which key gives which symbol under the keyboard layout in force."""

from __future__ import annotations

from dataclasses import dataclass

from Xlib import X
from Xlib.ext.xtest import fake_input

from desktop.x11.connection import Connection

_GROUP_SHIFT = 13
_UNICODE_KEYSYMS = 0x1000000

KEYSYMS = {
    "ctrl": 0xFFE3,
    "alt": 0xFFE9,
    "shift": 0xFFE1,
    "super": 0xFFEB,
    "enter": 0xFF0D,
    "escape": 0xFF1B,
    "tab": 0xFF09,
    "space": 0x20,
    "backspace": 0xFF08,
    "delete": 0xFFFF,
    "insert": 0xFF63,
    "home": 0xFF50,
    "left": 0xFF51,
    "up": 0xFF52,
    "right": 0xFF53,
    "down": 0xFF54,
    "pageup": 0xFF55,
    "pagedown": 0xFF56,
    "end": 0xFF57,
    "printscreen": 0xFF61,
    "menu": 0xFF67,
    "pause": 0xFF13,
    "capslock": 0xFFE5,
    "numlock": 0xFF7F,
    "scrolllock": 0xFF14,
    "volumedown": 0x1008FF11,
    "volumemute": 0x1008FF12,
    "volumeup": 0x1008FF13,
    "playpause": 0x1008FF14,
    "prevtrack": 0x1008FF16,
    "nexttrack": 0x1008FF17,
} | {f"f{number}": 0xFFBD + number for number in range(1, 25)}


def keysym_of(key: str) -> int:
    """For a canonical key name or a single character."""
    if len(key) > 1:
        return KEYSYMS[key]
    return ord(key) if ord(key) < 0x100 else _UNICODE_KEYSYMS + ord(key)


@dataclass(frozen=True)
class Stroke:
    keycode: int
    shifted: bool = False


class Layout:
    """A snapshot, since the owner may switch layouts at any time."""

    def __init__(self, connection: Connection) -> None:
        display = connection.display
        first, last = display.display.info.min_keycode, display.display.info.max_keycode
        # The server reports the layout of the keyboard used last, and ours may have another.
        # Releasing a key that is not down makes ours the last without any application noticing.
        fake_input(display, X.KeyRelease, first)
        rows = display.get_keyboard_mapping(first, last - first + 1)
        self.rows = {keycode: list(row) for keycode, row in enumerate(rows, first) if keycode > first}
        group = connection.root.query_pointer().mask >> _GROUP_SHIFT & 3
        # The core protocol lists the plain and shifted symbols of the first two groups in fixed
        # columns. Nothing else has a fixed place: not AltGr symbols, and no further group.
        self._groups = [self._strokes(0), self._strokes(2)]
        self._current = self._groups[group] if group < len(self._groups) else {}

    def typing(self, keysym: int) -> Stroke | None:
        """The stroke that gives the symbol right now."""
        return self._current.get(keysym)

    def in_any_group(self, keysym: int) -> Stroke | None:
        """Good for shortcuts, which applications look up in every group, and for named keys."""
        return self.typing(keysym) or self._groups[0].get(keysym) or self._groups[1].get(keysym)

    def _strokes(self, column: int) -> dict[int, Stroke]:
        strokes: dict[int, Stroke] = {}
        # Low keycodes first: they are the main block, which every application understands.
        for keycode, row in self.rows.items():
            for level, keysym in enumerate(row[column : column + 2]):
                strokes.setdefault(keysym, Stroke(keycode, shifted=level == 1))
        strokes.pop(X.NoSymbol, None)
        return strokes
