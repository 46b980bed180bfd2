"""What the desktop's callers and its back ends agree on."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, Protocol

from config.language import PlainError

if TYPE_CHECKING:
    from desktop.frame import Frame

Point = tuple[int, int]
Chord = tuple[str, ...]
Button = Literal["left", "right", "middle"]
Direction = Literal["up", "down", "left", "right"]
Checkpoint = Callable[[], None]
"""Called between the small steps of an input; it raises when the input has to stop."""


class DesktopError(PlainError):
    """Something on the desktop could not be done."""


class DesktopUnavailable(DesktopError):
    """No desktop can be used at all, for now."""


class SystemUnsupported(DesktopUnavailable):
    """There is no back end for this operating system."""


class StoppedAtCorner(DesktopError):
    """A person pushed the pointer into a screen corner while input was being sent."""


@dataclass(frozen=True)
class Window:
    id: int
    title: str
    app: str
    terminal: bool
    """What is typed here may run as a command: a terminal emulator, run dialog or launcher."""


@dataclass(frozen=True)
class Target:
    """What a name given to `open` stands for."""

    kind: Literal["url", "path", "app", "program"]
    """An "app" is an installed graphical application; a "program" is any other executable."""
    value: str
    """The URL, or the absolute path of the file, folder or executable."""


class Backend(Protocol):
    """One connection to one kind of desktop. Every method blocks, and one thread calls them all."""

    def alive(self) -> bool:
        """Whether the connection still works. Once it does not, the back end is replaced."""

    def size(self) -> tuple[int, int]:
        """The screen's width and height in input coordinates."""

    def capture(self) -> Frame: ...

    def windows(self) -> list[Window]: ...

    def active_window(self) -> Window | None:
        """The window that would receive keys."""

    def check_input(self) -> None:
        """Raises if input could not be sent. Sends none."""

    def pointer(self) -> Point: ...

    def move(self, point: Point) -> None: ...

    def button_down(self, button: Button) -> None: ...

    def button_up(self, button: Button) -> None: ...

    def scroll(self, direction: Direction) -> None:
        """Turn the wheel by one notch."""

    def press(self, chord: Chord, checkpoint: Checkpoint) -> None:
        """Press and release one chord from `parse_keys`."""

    def type_text(self, text: str, checkpoint: Checkpoint) -> None:
        """Deliver text that holds no control character but newline and tab."""

    def close(self) -> None:
        """Let go of everything, whether or not the connection is alive."""
