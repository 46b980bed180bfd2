"""What a chat platform must do. Access, dedup, order and retries live outside the adapters."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from channels.messages import Attachment, Chat, Incoming, Outgoing
from config.language import Phrase, PlainError

# Sends one platform message and returns its id.
Part = Callable[[], Awaitable[str]]


class Unreachable(PlainError):
    """The platform cannot take it now; the same request may work later."""

    def __init__(self, phrase: Phrase, retry_after: float | None = None) -> None:
        super().__init__(phrase)
        self.retry_after = retry_after


class ChatClosed(PlainError):
    """The chat takes nothing until its user acts, for instance by unblocking the bot."""


class Refused(PlainError):
    """The platform will never accept this request."""


@dataclass(frozen=True)
class Abilities:
    edits: bool
    buttons: bool
    max_upload: int
    max_download: int


class Listener(Protocol):
    async def receive(self, messages: Sequence[Incoming]) -> None:
        """Returns once they are on disk. Only then may the platform be acknowledged."""

    def connected(self) -> None:
        """The platform answers and its backlog has been handed over: at the start, and after an outage."""

    def disconnected(self, cause: Phrase) -> None: ...


class Channel(Protocol):
    name: str
    abilities: Abilities

    async def listen(self, listener: Listener, menu: Mapping[str, Phrase]) -> None:
        """Receive until cancelled, or until the user has left for good, outlasting any outage."""

    def parts(self, chat: Chat, message: Outgoing) -> Sequence[Part]:
        """Cut a message to the platform's size, the same way each time. Buttons go on the last part."""

    async def edit(self, chat: Chat, message_id: str, message: Outgoing) -> None: ...

    async def download(self, attachment: Attachment) -> bytes: ...

    async def show_typing(self, chat: Chat) -> None: ...

    async def answer_press(self, press_id: str, text: str) -> None: ...

    async def close(self) -> None: ...
