"""Owning X selections: answering requests for them, and copying what another owner offers."""

from __future__ import annotations

import contextlib
import logging
import select
import threading
import time
from collections.abc import Callable, Sequence

from Xlib import X, Xatom
from Xlib.protocol.event import SelectionNotify

from desktop.protocol import Checkpoint
from desktop.x11.connection import Connection, Property, XEvent, XWindow
from desktop.x11.pastes import PasteProgress

Contents = dict[int, Property]
"""A selection's value in each of its formats, by the format's atom."""

log = logging.getLogger(__name__)

# Once the paste key is out, giving the clipboard back early would paste the owner's own contents.
COMMITTED_SECONDS = 1.5
SAVE_SECONDS = 3.0
# Under the longest request that a server must accept.
CHUNK_BYTES = 60_000

_UTF8_FORMATS = ("UTF8_STRING", "text/plain;charset=utf-8")
_SECRET_HINT = "x-kde-passwordManagerHint"
_PLAIN_FORMATS = {"UTF8_STRING", "STRING", "TEXT", "COMPOUND_TEXT", _SECRET_HINT}
_INBOX = "HOMEHAND_SELECTION"


class Owner:
    """A connection of its own. Whoever holds `lock` uses it and answers the requests meanwhile."""

    def __init__(self, display_name: str) -> None:
        self.lock = threading.Lock()
        self._connection = Connection(display_name)
        self._window = self._new_window()
        self._offered: dict[int, Contents] = {}
        self._closed = False
        threading.Thread(target=self._serve, name="clipboard", daemon=True).start()

    @property
    def window_id(self) -> int:
        return int(self._window.id)

    def worth_handing_over(self, selection: str) -> Contents:
        """What we offer there, unless a password manager marked it as secret."""
        atom = self._connection.atom
        contents = (
            self._offered.get(atom(selection), {}) if self.owner_id(selection) == self.window_id else {}
        )
        return {} if atom(_SECRET_HINT) in contents else contents

    def serve_until_replaced(self, selection: str) -> None:
        while self._connection.atom(selection) in self._offered:
            self._answer_requests(wait=3600)

    def as_contents(self, text: str, *, secret: bool = True) -> Contents:
        atom = self._connection.atom
        contents = {atom(name): Property(atom(name), 8, text.encode(), ()) for name in _UTF8_FORMATS}
        with contextlib.suppress(UnicodeEncodeError):
            contents[Xatom.STRING] = Property(Xatom.STRING, 8, text.encode("latin-1"), ())
        if secret:  # Asks clipboard managers to keep it out of their history: it may be a password.
            contents[atom(_SECRET_HINT)] = Property(atom(_SECRET_HINT), 8, b"secret", ())
        return contents

    def offer(self, selection: str, contents: Contents) -> None:
        atom = self._connection.atom(selection)
        self._offered[atom] = contents
        self._window.set_selection_owner(atom, X.CurrentTime)
        self._connection.sync()
        self._answer_requests()

    def replace_if_ours(self, selection: str, contents: Contents) -> None:
        """Unless someone has copied something newer meanwhile."""
        if self.owner_id(selection) == self._window.id:
            if contents:
                self.offer(selection, contents)
            else:
                self.clear(selection)
        self._answer_requests()

    def clear(self, selection: str) -> None:
        self._connection.window(X.NONE).set_selection_owner(self._connection.atom(selection), X.CurrentTime)
        self._connection.sync()

    def text_of(self, selection: str) -> str:
        contents = self.copy_of(selection, lambda: None, only=(*_UTF8_FORMATS, "STRING"))
        for name in (*_UTF8_FORMATS, "STRING"):
            if value := contents.get(self._connection.atom(name)):
                return value.data.decode("latin-1" if value.type == Xatom.STRING else "utf-8", "replace")
        return ""

    def belongs_to(self, selection: str, window_id: int | None) -> bool:
        return window_id is not None and self._connection.same_client(self.owner_id(selection), window_id)

    def await_release(self, catch_up: Callable[[Checkpoint], None], checkpoint: Checkpoint) -> None:
        """LibreOffice pastes its own copy until the new owner has answered its request for the formats."""

        def answering() -> None:
            checkpoint()
            self._connection.sync()
            self._answer_requests()

        for _ in ("it has asked", "it has the answer"):
            catch_up(answering)
            answering()

    def await_fetch(
        self, press: Callable[[], None], window_id: int | None, checkpoint: Checkpoint, seconds: float
    ) -> bool:
        self._answer_requests()
        press()
        pressed = time.monotonic()
        progress = PasteProgress(self._connection, window_id, pressed)
        while time.monotonic() < min(progress.over_at, pressed + seconds):
            for requestor, got_text in self._answer_requests(wait=0.01):
                progress.note(requestor, got_text=got_text)
            if time.monotonic() - pressed > COMMITTED_SECONDS:
                checkpoint()
        return progress.fetched

    def copy_of(self, selection: str, checkpoint: Checkpoint, only: Sequence[str] = ()) -> Contents:
        connection = self._connection
        owner_id = self.owner_id(selection)
        if owner_id == X.NONE:
            return {}
        if owner_id == self._window.id:
            return self._offered[connection.atom(selection)]
        deadline = time.monotonic() + SAVE_SECONDS

        def fetch(target: int) -> Property | None:
            # A new window each time, so that a late answer cannot pass for the next one.
            inbox = self._new_window()
            try:
                return self._fetch(inbox, connection.atom(selection), target, deadline, checkpoint)
            finally:
                inbox.destroy()

        listed = fetch(connection.atom("TARGETS"))
        targets = listed.numbers if listed else (connection.atom("UTF8_STRING"),)
        names = {connection.display.get_atom_name(target): target for target in targets if target}
        wanted = [name for name in only if name in names][:1] if only else _worth_keeping(list(names))
        return {names[name]: value for name in wanted if (value := fetch(names[name]))}

    def close(self) -> None:
        with self.lock:
            self._closed = True
            self._connection.close()

    def _fetch(
        self, inbox: XWindow, selection: int, target: int, deadline: float, checkpoint: Checkpoint
    ) -> Property | None:
        connection = self._connection
        inbox.convert_selection(selection, target, connection.atom(_INBOX), X.CurrentTime)
        connection.sync()
        parts: list[bytes] | None = None  # Large values come in parts, ended by an empty one.
        while time.monotonic() < deadline:
            checkpoint()
            for event in connection.events(wait=0.02):
                if event.type == X.SelectionNotify and event.requestor.id == inbox.id:
                    value = connection.read(inbox, _INBOX, delete=True)
                    if value is None or value.type != connection.atom("INCR"):
                        return value
                    parts = []
                elif event.type == X.PropertyNotify and event.window.id == inbox.id and parts is not None:
                    if event.state == X.PropertyNewValue and (
                        part := connection.read(inbox, _INBOX, delete=True)
                    ):
                        if not part.data:
                            return Property(part.type, 8, b"".join(parts), ())
                        parts.append(part.data)
                else:
                    self._handle(event)
        return None

    def _serve(self) -> None:
        try:
            while True:
                with self.lock:
                    if self._closed:
                        return
                    self._answer_requests()
                    descriptor = self._connection.display.fileno()
                # The timeout catches a close, and requests that another thread read but left unanswered.
                select.select([descriptor], [], [], 1.0)
        except Exception:
            log.debug("The clipboard's connection ended", exc_info=True)

    def _answer_requests(self, wait: float = 0) -> list[tuple[int, bool]]:
        """Returns each window that asked, and whether it got text."""
        handled = [(event, self._handle(event)) for event in self._connection.events(wait)]
        return [(event.requestor.id, got) for event, got in handled if event.type == X.SelectionRequest]

    def _handle(self, event: XEvent) -> bool:
        """Whether the event was a request that got text for an answer."""
        if event.type == X.SelectionClear:
            owner = self._connection.display.get_selection_owner(event.atom)
            if getattr(owner, "id", owner) != self._window.id:  # Else we have taken it again since.
                self._offered.pop(event.atom, None)
        if event.type != X.SelectionRequest:
            return False
        atom = self._connection.atom
        contents = self._offered.get(event.selection, {})
        listing = Property(Xatom.ATOM, 32, b"", (atom("TARGETS"), *contents))
        value = listing if event.target == atom("TARGETS") else contents.get(event.target)
        destination = event.property or event.target
        if value is not None:
            _write(event.requestor, destination, value)
        event.requestor.send_event(
            SelectionNotify(
                time=event.time,
                requestor=event.requestor,
                selection=event.selection,
                target=event.target,
                property=X.NONE if value is None else destination,
            )
        )
        self._connection.sync()
        return event.target in contents and event.target != atom(_SECRET_HINT)

    def owner_id(self, selection: str) -> int:
        owner = self._connection.display.get_selection_owner(self._connection.atom(selection))
        return int(getattr(owner, "id", owner))

    def _new_window(self) -> XWindow:
        return self._connection.root.create_window(
            0, 0, 1, 1, 0, X.CopyFromParent, event_mask=X.PropertyChangeMask
        )


def _worth_keeping(formats: list[str]) -> list[str]:
    """Text first, in case time runs out. Formats such as DELETE are commands rather than data."""
    plain = [name for name in formats if name in _PLAIN_FORMATS]
    # A picture is offered in a dozen encodings, each made on request.
    skipped = "image/" if "image/png" in formats else ()
    return plain + [n for n in formats if "/" in n and (n == "image/png" or not n.startswith(skipped))]


def _write(window: XWindow, name: int, value: Property) -> None:
    if value.format != 8:
        window.change_property(name, value.type, value.format, list(value.numbers))
        return
    for start in range(0, len(value.data) or 1, CHUNK_BYTES):
        mode = X.PropModeAppend if start else X.PropModeReplace
        window.change_property(name, value.type, 8, value.data[start : start + CHUNK_BYTES], mode)
