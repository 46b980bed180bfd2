from __future__ import annotations

import pytest

from desktop.keys import MODIFIERS, NAMED_KEYS, parse_keys
from desktop.protocol import DesktopError
from desktop.x11.layout import KEYSYMS


@pytest.mark.parametrize(
    ("text", "chords"),
    [
        ("ctrl+s", [("ctrl", "s")]),
        (" Ctrl + S ", [("ctrl", "s")]),
        ("ctrl+a delete", [("ctrl", "a"), ("delete",)]),
        ("ctrl++", [("ctrl", "+")]),
        ("ctrl + +", [("ctrl", "+")]),
        ("ctrl++ ctrl+-", [("ctrl", "+"), ("ctrl", "-")]),
        ("ctrl+plus", [("ctrl", "+")]),
        ("+", [("+",)]),
        ("_", [("_",)]),
        ("win+shift+T+control+alt", [("ctrl", "alt", "shift", "super", "t")]),
        ("cmd meta", [("super",), ("super",)]),
        ("ctrl+control+c", [("ctrl", "c")]),
        ("Return ESC del ArrowUp", [("enter",), ("escape",), ("delete",), ("up",)]),
        ("page_down Page Up page-up", [("pagedown",), ("pageup",), ("pageup",)]),
        ("alt+F4 f24 Print", [("alt", "f4"), ("f24",), ("printscreen",)]),
    ],
)
def test_spellings_become_canonical_chords(text: str, chords: list[tuple[str, ...]]) -> None:
    assert parse_keys(text) == chords


@pytest.mark.parametrize(
    ("text", "hint"),
    [
        ("ctrl+entr", 'did you mean "enter"'),
        ("contrl+s", 'did you mean "ctrl"'),
        ("ctrl-s", 'did you mean "ctrl\\+s"'),
        ("f25", 'no key named "f25"'),
        ("你好", "no key named"),
        ("ctrl+", "missing"),
        ("  ", "No key"),
    ],
)
def test_a_wrong_name_is_explained(text: str, hint: str) -> None:
    with pytest.raises(DesktopError, match=hint):
        parse_keys(text)


def test_x11_knows_every_name() -> None:
    assert set(KEYSYMS) == {*MODIFIERS, *NAMED_KEYS}
