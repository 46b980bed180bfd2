"""The listener of one link: who gets in, and how the platform is doing."""

import logging
import time
from collections import deque
from collections.abc import Sequence
from typing import Protocol

from bot.inbox import Inbox
from bot.link import Link
from channels.messages import Incoming
from channels.protocol import AlsoStore
from config.database import StorageError
from config.language import Phrase, PlainError

log = logging.getLogger(__name__)


class Reactions(Protocol):
    def on_connected(self, link: Link) -> None: ...

    def on_logged_out(self) -> None: ...

    def on_unstorable(self, link: Link, messages: Sequence[Incoming], cause: Phrase) -> None: ...


class Reception:
    def __init__(self, link: Link, inbox: Inbox, reactions: Reactions) -> None:
        self._link = link
        self._inbox = inbox
        self._reactions = reactions
        self._addressed_albums: deque[str] = deque(maxlen=20)

    async def receive(self, messages: Sequence[Incoming], also: AlsoStore | None = None) -> None:
        # A stranger's message ends here: it reaches neither the disk nor anything that costs.
        admitted = [message for message in messages if self._is_for_us(message) and self._admit(message)]
        if admitted:
            self._end_outage()  # or a /status in the backlog would call its own platform down
        try:
            await self._inbox.add(admitted, also or (lambda *_: None))
        except StorageError as error:
            self._reactions.on_unstorable(self._link, admitted, error.phrase)
            raise

    def connected(self) -> None:
        log.info("%s is connected", self._link.name)
        self._end_outage()
        self._reactions.on_connected(self._link)

    def _end_outage(self) -> None:
        link = self._link
        link.connected = True
        if link.outage:
            link.last_outage, link.outage = (link.outage[0], time.time(), link.outage[1]), None

    def disconnected(self, cause: Phrase) -> None:
        link = self._link
        if not link.outage or link.outage[1] != cause:
            log.warning("%s is disconnected: %s. Trying again.", link.name, cause.en)
        link.connected = False
        link.outage = (link.outage[0] if link.outage else time.time(), cause)

    def logged_out(self) -> None:
        log.warning("%s needs a new login", self._link.name)
        self._reactions.on_logged_out()

    def _is_for_us(self, message: Incoming) -> bool:
        if message.addressed and message.album:  # only one part of an album carries the mention
            self._addressed_albums.append(message.album)
        return message.addressed or message.album in self._addressed_albums

    def _admit(self, message: Incoming) -> bool:
        access, pairing = self._link.access, self._link.pairing
        try:
            if pairing and pairing.redeem(message):
                access.users.add(message.sender)
        except (PlainError, OSError) as error:  # raised, it would cost the rest of the batch
            log.error("The new owner could not be saved: %s", error)
        if access.standing(message):
            return True
        access.refuse(message)
        return False
