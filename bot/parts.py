"""The long-lived objects that runs and commands work with. `bot.service` builds them."""

from collections.abc import Mapping
from dataclasses import dataclass

from agent.computer import Computer
from bot.approvals import Approvals
from bot.background import Background
from bot.link import Link
from bot.outbox import Outbox
from bot.sessions import Sessions
from channels.messages import Chat
from config.database import Batch, Database
from config.home import Home
from config.language import Phrase


@dataclass(frozen=True)
class Parts:
    home: Home
    database: Database
    computer: Computer
    links: Mapping[str, Link]
    sessions: Sessions
    outbox: Outbox
    approvals: Approvals
    background: Background

    def say(self, writes: Batch, chat: Chat, phrase: Phrase) -> None:
        self.outbox.add(writes, chat, phrase[self.sessions.language(chat)])
