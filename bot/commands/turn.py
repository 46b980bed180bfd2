"""One message being handled."""

import contextlib
from dataclasses import dataclass

from bot.parts import Parts
from bot.runs.registry import Runs
from channels.messages import Incoming, Outgoing
from config.database import Batch
from config.language import Language, Phrase, PlainError


@dataclass(frozen=True)
class Turn:
    parts: Parts
    runs: Runs
    # Committed together with the mark that the message was handled, so a crash leaves both or neither.
    writes: Batch
    message: Incoming
    received_at: float
    guest: bool
    argument: str = ""

    @property
    def pressed(self) -> bool:
        return self.message.kind == "press"

    @property
    def language(self) -> Language:
        return self.parts.sessions.language(self.message.chat)

    def send(self, reply: Phrase | Outgoing) -> None:
        message = reply[self.language] if isinstance(reply, Phrase) else reply
        self.parts.outbox.add(self.writes, self.message.chat, message)

    def acknowledge(self, phrase: Phrase) -> None:
        """A passing notice for a button, and a message for a typed command."""
        if self.pressed:
            self.parts.background.start(self._answer_press(phrase[self.language]))
        else:
            self.send(phrase)

    async def _answer_press(self, text: str) -> None:
        with contextlib.suppress(PlainError):  # too late for a notice; the press itself has counted
            await self.parts.links[self.message.chat.channel].channel.answer_press(
                self.message.press_id, text
            )
