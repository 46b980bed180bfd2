"""Key names as people and models write them, turned into one spelling."""

from __future__ import annotations

import difflib
import re

from config.language import Phrase
from desktop.protocol import Chord, DesktopError

MODIFIERS = ("ctrl", "alt", "shift", "super")
NAMED_KEYS = frozenset(
    {"enter", "escape", "tab", "space", "backspace", "delete", "insert"}
    | {"up", "down", "left", "right", "home", "end", "pageup", "pagedown"}
    | {"printscreen", "menu", "pause", "capslock", "numlock", "scrolllock"}
    | {"volumeup", "volumedown", "volumemute", "playpause", "nexttrack", "prevtrack"}
    | {f"f{number}" for number in range(1, 25)}
)
_SPELLINGS = {
    "ctrl": "control ctl ctrlleft ctrlright controll controlr",
    "alt": "option opt altleft altl",
    "shift": "shiftleft shiftright shiftl shiftr",
    "super": "cmd command win windows meta winleft winright superl superr",
    "enter": "return kpenter",
    "escape": "esc",
    "space": "spacebar",
    "backspace": "bksp",
    "delete": "del",
    "insert": "ins",
    "up": "arrowup uparrow ↑",
    "down": "arrowdown downarrow ↓",
    "left": "arrowleft leftarrow ←",
    "right": "arrowright rightarrow →",
    "pageup": "pgup",
    "pagedown": "pgdn pgdown",
    "printscreen": "print prtsc prtscr prntscrn sysrq",
    "menu": "apps contextmenu",
    "volumemute": "mute",
    "+": "plus",
    "-": "minus",
    "=": "equal equals",
    ",": "comma",
    ".": "period dot",
    "/": "slash",
    "\\": "backslash",
    ";": "semicolon",
    "'": "apostrophe quote",
    "`": "grave backtick",
    "[": "bracketleft",
    "]": "bracketright",
}
_CANONICAL = {name: name for name in (*MODIFIERS, *NAMED_KEYS)} | {
    spelling: name for name, spellings in _SPELLINGS.items() for spelling in spellings.split()
}

# A key is a word or the plus sign itself; a chord is keys joined by plus signs.
_KEY = r"(?:[^\s+]+|\+)"
_CHORD = re.compile(rf"{_KEY}(?:\s*\+\s*{_KEY})*")
_KEY_IN_CHORD = re.compile(rf"({_KEY})(?:\s*\+\s*|$)")
_TWO_WORD_NAME = re.compile(
    r"\b(page(?= (?:up|down)\b)|arrow(?= (?:up|down|left|right)\b)|print(?= screen\b)"
    r"|(?:caps|num|scroll)(?= lock\b)) "
)

_NO_KEYS = Phrase("No key was given; write one such as ctrl+s.", "没有给出按键，请写成 ctrl+s 这样。")
_UNFINISHED = Phrase('A key is missing after the "+" in "{text}".', "“{text}”里的“+”后面少了一个按键。")
_UNKNOWN = Phrase('There is no key named "{name}".', "没有名为“{name}”的按键。")
_UNKNOWN_NEAR = Phrase(
    'There is no key named "{name}"; did you mean "{near}"?', "没有名为“{name}”的按键，是想按“{near}”吗？"
)


def parse_keys(text: str) -> list[Chord]:
    """Turn "Ctrl + A delete" into [("ctrl", "a"), ("delete",)]."""
    lowered = _TWO_WORD_NAME.sub(r"\1", text.lower())
    chords = []
    for match in _CHORD.finditer(lowered):
        if lowered.startswith("+", match.end()):
            raise DesktopError(_UNFINISHED.format(text=text.strip()))
        keys = dict.fromkeys(_canonical(name) for name in _KEY_IN_CHORD.findall(match.group()))
        chords.append((*(key for key in MODIFIERS if key in keys), *(k for k in keys if k not in MODIFIERS)))
    if not chords:
        raise DesktopError(_NO_KEYS)
    return chords


def _canonical(name: str) -> str:
    if known := _CANONICAL.get(name.replace("_", "").replace("-", "")):
        return known
    if len(name) == 1 and name.isprintable():
        return name
    first, hyphen, _ = name.partition("-")
    if hyphen and _CANONICAL.get(first) in MODIFIERS:
        raise DesktopError(_UNKNOWN_NEAR.format(name=name, near=name.replace("-", "+")))
    if near := difflib.get_close_matches(name, _CANONICAL, n=1):
        raise DesktopError(_UNKNOWN_NEAR.format(name=name, near=_CANONICAL[near[0]]))
    raise DesktopError(_UNKNOWN.format(name=name))
