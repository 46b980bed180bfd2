"""Borrowing the clipboard for a paste, and giving back what it held.

X11 stores no clipboard: its owner answers every request for it. To give the contents back we copy
them first, stay the owner, and answer from a thread until someone copies something else.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence

from desktop.protocol import Checkpoint
from desktop.x11.keeper import KEEPER_VARIABLES, hand_over
from desktop.x11.selections import Contents, Owner

PASTE_SECONDS = 5.0


class Clipboard:
    """Connects at its first use."""

    def __init__(self, display_name: str) -> None:
        self._display_name = display_name
        # Noted now: by the time we close, the process may have moved on to another desktop.
        self._keeper_env = {name: os.environ[name] for name in KEEPER_VARIABLES if name in os.environ}
        self._owner: Owner | None = None
        self._earlier: dict[str, Contents] = {}

    def paste(
        self,
        text: str,
        selections: Sequence[str],
        press_paste_key: Callable[[], None],
        window_id: int | None,
        checkpoint: Checkpoint,
        catch_up: Callable[[Checkpoint], None] | None = None,
    ) -> bool:
        """Whether the text was fetched. It stays on the clipboard until `restore`."""
        owner = self._connected()
        with owner.lock:
            was_its_own = any(owner.belongs_to(selection, window_id) for selection in selections)
            for selection in selections:
                if selection not in self._earlier:
                    self._earlier[selection] = owner.copy_of(selection, checkpoint)
                owner.offer(selection, owner.as_contents(text))
            if was_its_own and catch_up:
                owner.await_release(catch_up, checkpoint)
            checkpoint()
            return owner.await_fetch(press_paste_key, window_id, checkpoint, PASTE_SECONDS)

    def read(self) -> str:
        owner = self._connected()
        with owner.lock:
            return owner.text_of("CLIPBOARD")

    def write(self, text: str) -> None:
        owner = self._connected()
        with owner.lock:
            if text:
                owner.offer("CLIPBOARD", owner.as_contents(text, secret=False))
            else:
                owner.clear("CLIPBOARD")

    def restore(self) -> None:
        earlier, self._earlier = self._earlier, {}
        if self._owner is not None:
            with self._owner.lock:
                for selection, contents in earlier.items():
                    self._owner.replace_if_ours(selection, contents)

    def close(self) -> None:
        if (owner := self._owner) is None:
            return
        try:
            with owner.lock:
                contents = owner.worth_handing_over("CLIPBOARD")
            if contents:
                hand_over(self._display_name, self._keeper_env, owner.window_id, contents)
        finally:
            owner.close()

    def _connected(self) -> Owner:
        self._owner = self._owner or Owner(self._display_name)
        return self._owner
