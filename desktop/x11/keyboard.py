"""Pressing keys and typing text, under any layout.

Text that the layout has is typed; other text is pasted, as is all text while an input method is on.
Binding each foreign character to a spare key instead would stall the window manager for seconds, and
nothing tells when a key may be rebound.
"""

from __future__ import annotations

import contextlib
import functools
import time
from collections.abc import Iterator

from Xlib import X
from Xlib.ext.xtest import fake_input

from config.language import Phrase
from desktop.keys import MODIFIERS
from desktop.protocol import Checkpoint, Chord, DesktopError, Window
from desktop.x11 import habits
from desktop.x11.clipboard import Clipboard
from desktop.x11.connection import Connection
from desktop.x11.input_methods import input_method_stance
from desktop.x11.layout import KEYSYMS, Layout, Stroke, keysym_of
from desktop.x11.libraries import Automation
from desktop.x11.windows import Windows

# How far we run ahead of the application, and so how much can still appear after a stop.
BURST_KEYS = 16
KEY_SECONDS = 0.002
UNPACED_BURST_SECONDS = 0.03
REBIND_SECONDS = 0.05
# Dialogs check a field once typing pauses; GTK's Save dialog ignores Enter until it has.
SUBMIT_PAUSE_SECONDS = 0.35
# An input method learns a moment later than the application that a field has the focus.
FOCUS_NEWS_SECONDS = 0.15

_KEY_OF = {"\n": "enter", "\t": "tab"}

_NO_SUCH_KEY = Phrase(
    'The keyboard layout has no "{key}" key, and no spare key to stand in for it.',
    "当前键盘布局没有“{key}”键，也没有空闲的键可以代替。",
)
_NOT_PASTED = Phrase(
    "The text has to be pasted to arrive exactly, and the window did not take the paste; "
    "click into a text field first.",
    "这段文字必须粘贴才能原样输入，但窗口没有接受粘贴；请先点击一个输入框。",
)


class Keyboard:
    def __init__(
        self, connection: Connection, automation: Automation, windows: Windows, clipboard: Clipboard
    ) -> None:
        self._connection = connection
        self._automation = automation
        self._windows = windows
        self._clipboard = clipboard
        self._submit_after = 0.0
        self._pasted_cell: tuple[int, int, int] | None = None
        """The window and the pointer's place, if the last input was a paste into a sheet."""
        self._held: dict[str, int] = {}
        self._borrowed: dict[int, int] = {}
        """The symbols that we bound to spare keycodes, oldest first."""

    def press(self, chord: Chord, checkpoint: Checkpoint) -> None:
        if "enter" in chord:
            self._pause_before_submitting()
        checkpoint()
        layout = Layout(self._connection)
        if chord == ("backspace",):
            self._reopen_cell(layout)
        gives_character = len(chord[-1]) == 1 and not _is_shortcut(chord)
        with self._caps_lock_off(layout) if gives_character else contextlib.nullcontext():
            self._press(chord, layout)

    def type_text(self, text: str, checkpoint: Checkpoint) -> None:
        layout = Layout(self._connection)
        with self._caps_lock_off(layout), contextlib.ExitStack() as afterwards:
            afterwards.callback(self._clipboard.restore)
            stuck_in_capitals = self._caps_lock_is_on()
            pieces = habits.pieces_of(text, self._document_window())
            for count, piece in enumerate(pieces, 1):
                if piece == "\n" and count == len(pieces):
                    self._pause_before_submitting()
                checkpoint()
                if piece in _KEY_OF:
                    self._press((_KEY_OF[piece],), layout)
                    self._let_application_catch_up(checkpoint)
                    continue
                is_editing = self._reopen_cell(layout)
                strokes = [stroke for each in piece if (stroke := layout.typing(keysym_of(each)))]
                is_altered = stuck_in_capitals or habits.rewrites(piece, self._document_window())
                if len(strokes) == len(piece) and not is_altered and not self._is_composing(checkpoint):
                    self._type(strokes, layout, checkpoint)
                else:
                    self._paste(piece, layout, checkpoint)
                    self._pasted_cell = None if is_editing else self._place_in_sheet()
                self._submit_after = time.monotonic() + SUBMIT_PAUSE_SECONDS

    def note_click(self) -> None:
        self._pasted_cell = None

    def hold(self, modifier: str, down: bool) -> None:
        if down:
            self._held[modifier] = self._stroke(modifier, Layout(self._connection), shortcut=True).keycode
            self._send(X.KeyPress, self._held[modifier])
        else:  # If we did not press it, a process that crashed may have.
            keycode = self._held.pop(modifier, None)
            self._send(
                X.KeyRelease,
                keycode or self._stroke(modifier, Layout(self._connection), shortcut=True).keycode,
            )
        self._connection.sync()

    def close(self) -> None:
        for modifier in list(self._held):
            self.hold(modifier, down=False)
        rows = Layout(self._connection).rows if self._borrowed else {}
        for keycode, keysym in self._borrowed.items():
            if rows[keycode][0] == keysym:  # Else a new layout has taken the key since.
                self._bind(keycode, X.NoSymbol, X.NoSymbol)

    def _reopen_cell(self, layout: Layout) -> bool:
        pasted, self._pasted_cell = self._pasted_cell, None
        if pasted is None or pasted != self._place_in_sheet():
            return False
        self._press(("f2",), layout)
        return True

    def _place_in_sheet(self) -> tuple[int, int, int] | None:
        window, pointer = self._document_window(), self._connection.root.query_pointer()
        return (
            (window.id, pointer.root_x, pointer.root_y)
            if window and habits.ends_entry_on_paste(window)
            else None
        )

    def _press(self, chord: Chord, layout: Layout) -> None:
        self._pasted_cell = None
        strokes = {key: self._stroke(key, layout, shortcut=_is_shortcut(chord)) for key in chord}
        if any(stroke.shifted for key, stroke in strokes.items() if key not in MODIFIERS):
            held = {key: stroke for key, stroke in strokes.items() if key in MODIFIERS}
            strokes = held | {"shift": self._stroke("shift", layout, shortcut=True)} | strokes
        with contextlib.ExitStack() as releases:
            for key, stroke in strokes.items():
                if len(key) > 1:
                    self._automation.key_down(key, stroke.keycode)
                    releases.callback(self._automation.key_up, key)
                else:
                    # pyautogui would add Shift to characters as if every keyboard were American.
                    self._send(X.KeyPress, stroke.keycode)
                    releases.callback(self._send, X.KeyRelease, stroke.keycode)
        self._connection.sync()

    def _stroke(self, key: str, layout: Layout, *, shortcut: bool) -> Stroke:
        find = layout.in_any_group if shortcut or len(key) > 1 else layout.typing
        stroke = find(keysym_of(key))
        if shortcut and key in habits.AMERICAN_KEYCODES and (not stroke or stroke.keycode in self._borrowed):
            window = self._windows.focused()
            if window and self._windows.role(window) in habits.BROWSER_ROLES:
                return Stroke(habits.AMERICAN_KEYCODES[key])
        return stroke or self._borrow_key(key, layout)

    def _borrow_key(self, key: str, layout: Layout) -> Stroke:
        """Bind a missing symbol to a spare key. It stays, as applications look it up when they like."""
        spare = [keycode for keycode, row in layout.rows.items() if not any(row)]
        spare += [keycode for keycode, keysym in self._borrowed.items() if layout.rows[keycode][0] == keysym]
        # A key acts as a modifier only if the layout says so.
        if not spare or key in MODIFIERS:
            raise DesktopError(_NO_SUCH_KEY.format(key=key))
        keycode, keysym = spare[0], keysym_of(key)
        capital = key.upper() if len(key) == len(key.upper()) == 1 else key
        self._bind(keycode, keysym, keysym_of(capital))
        layout.rows[keycode][0] = keysym
        self._borrowed.pop(keycode, None)
        self._borrowed[keycode] = keysym
        time.sleep(REBIND_SECONDS)
        return Stroke(keycode)

    def _bind(self, keycode: int, plain: int, shifted: int) -> None:
        self._connection.display.change_keyboard_mapping(keycode, [(plain, shifted)])
        self._connection.sync()

    def _type(self, strokes: list[Stroke], layout: Layout, checkpoint: Checkpoint) -> None:
        shift = self._stroke("shift", layout, shortcut=True).keycode
        rest, down = habits.seconds_before_repeat(self._windows.active()), set[Stroke]()
        for count, stroke in enumerate(strokes, 1):
            if rest and stroke in down:
                self._let_application_catch_up(checkpoint)
                time.sleep(rest)
                self._let_application_catch_up(checkpoint)
                down.clear()
            down.add(stroke)
            checkpoint()
            self._tap(*([shift] if stroke.shifted else []), stroke.keycode)
            time.sleep(KEY_SECONDS)
            if count % BURST_KEYS == 0 or count == len(strokes):
                self._let_application_catch_up(checkpoint)

    def _paste(self, text: str, layout: Layout, checkpoint: Checkpoint) -> None:
        window = self._windows.active()
        like_terminal = habits.pastes_like_terminal(window)
        # Without a Latin V, Shift+Insert does as well and needs no borrowed key.
        has_v = layout.in_any_group(keysym_of("v")) is not None
        chord = ("ctrl", "v") if has_v and not like_terminal else ("shift", "insert")
        press = functools.partial(self._press, chord, layout)
        # Terminals paste PRIMARY. Taking it elsewhere would deselect the text about to be replaced.
        selections = ("CLIPBOARD", "PRIMARY") if like_terminal else ("CLIPBOARD",)
        window_id, catch_up = window.id if window else None, self._let_application_catch_up
        if not self._clipboard.paste(text, selections, press, window_id, checkpoint, catch_up):
            raise DesktopError(_NOT_PASTED)
        self._let_application_catch_up(checkpoint)

    def _pause_before_submitting(self) -> None:
        if time.monotonic() < self._submit_after:
            window = self._windows.focused()
            if window and self._windows.is_dialog(window):
                time.sleep(max(0.0, self._submit_after - time.monotonic()))

    def _document_window(self) -> Window | None:
        """The active window, unless it is a dialog, whose fields are plain ones in any application."""
        window = self._windows.active()
        return None if window and self._windows.is_dialog(self._connection.window(window.id)) else window

    def _is_composing(self, checkpoint: Checkpoint) -> bool:
        stance = input_method_stance(self._connection)
        if stance == "unfocused":
            self._let_application_catch_up(checkpoint)
            time.sleep(FOCUS_NEWS_SECONDS)
            stance = input_method_stance(self._connection)
        return stance == "composing"

    def _let_application_catch_up(self, checkpoint: Checkpoint) -> None:
        window = self._windows.focused()
        if not (window and self._windows.catch_up(window, checkpoint)):
            time.sleep(UNPACED_BURST_SECONDS)

    @contextlib.contextmanager
    def _caps_lock_off(self, layout: Layout) -> Iterator[None]:
        key = layout.in_any_group(KEYSYMS["capslock"])
        if key is None or key.shifted or not self._caps_lock_is_on():
            yield
            return
        self._tap(key.keycode)
        try:
            yield
        finally:
            self._tap(key.keycode)

    def _caps_lock_is_on(self) -> bool:
        return bool(self._connection.root.query_pointer().mask & X.LockMask)

    def _tap(self, *keycodes: int) -> None:
        """Sent as one batch, so that a stall of ours cannot hold a key long enough to repeat."""
        for keycode in keycodes:
            self._send(X.KeyPress, keycode)
        for keycode in reversed(keycodes):
            self._send(X.KeyRelease, keycode)
        self._connection.sync()

    def _send(self, event_type: int, keycode: int) -> None:
        fake_input(self._connection.display, event_type, keycode)


def _is_shortcut(chord: Chord) -> bool:
    return any(key in MODIFIERS and key != "shift" for key in chord)
