"""What a run reports as it goes."""

from dataclasses import dataclass

from config.language import Phrase


@dataclass(frozen=True)
class Thought:
    """What the model said along with its tool calls."""

    text: str


@dataclass(frozen=True)
class Acting:
    title: Phrase
    detail: str


@dataclass(frozen=True)
class DesktopQueued:
    pass


@dataclass(frozen=True)
class DesktopStarted:
    task: str


@dataclass(frozen=True)
class Observed:
    step: int
    screenshot: bytes
    changed: bool


@dataclass(frozen=True)
class DesktopEnded:
    pass


@dataclass(frozen=True)
class CornerHit:
    """Someone at the computer pushed the pointer into a corner."""


@dataclass(frozen=True)
class Shared:
    """A file or picture for the chat."""

    name: str
    content: bytes
    picture: bool
    caption: Phrase | None = None


@dataclass(frozen=True)
class MayHaveHappened:
    """An effect was in flight when the process died."""

    title: Phrase
    detail: str


Event = (
    Thought
    | Acting
    | DesktopQueued
    | DesktopStarted
    | Observed
    | DesktopEnded
    | CornerHit
    | Shared
    | MayHaveHappened
)
