"""One platform as the service sees it: its adapter, its whitelist and its health."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence

from bot.access import Access
from bot.inbox import Inbox
from bot.pairing import Pairing
from channels.messages import Chat, Incoming
from channels.protocol import AlsoStore, Channel
from config.language import Phrase, PlainError
from config.settings import PLATFORMS

log = logging.getLogger(__name__)


class Link:
    def __init__(self, channel: Channel, access: Access, pairing: Pairing | None = None) -> None:
        self.name = channel.name
        self.title = PLATFORMS.get(self.name, self.name.capitalize())
        self.channel = channel
        self.on = False
        self.connected = False
        self.fallback_address: str | None = None
        self.access = access
        self.pairing = pairing
        # Runs wait for this after a restart, or they would act before a /stop sent meanwhile was read.
        self.caught_up = asyncio.Event()
        self.outage: tuple[float, Phrase] | None = None  # since when, and why
        self.last_outage: tuple[float, float, Phrase] | None = None  # from, until, why

    def owner_chats(self) -> list[Chat]:
        return [Chat(channel=self.name, id=owner) for owner in sorted(self.access.owners)]

    def fallback(self, links: Mapping[str, "Link"]) -> Chat | None:
        """Where held messages go, if that chat is whitelisted and its platform is up."""
        name, _, chat = (self.fallback_address or "").partition(":")
        if (other := links.get(name)) and other.on and other.connected and other.access.lists(chat):
            return Chat(channel=name, id=chat, private=chat in other.access.owners)
        return None


class Reception:
    """The listener of one link."""

    def __init__(
        self,
        link: Link,
        inbox: Inbox,
        on_connected: Callable[[Link], object],
        on_logged_out: Callable[[Link], object],
    ) -> None:
        self._link = link
        self._inbox = inbox
        self._on_connected = on_connected
        self._on_logged_out = on_logged_out
        self._addressed_albums: deque[str] = deque(maxlen=20)

    async def receive(self, messages: Sequence[Incoming], also: AlsoStore | None = None) -> None:
        self._end_outage()  # or a /status in the backlog would call its own platform down
        # A stranger's message ends here: it reaches neither the disk nor anything that costs.
        await self._inbox.add(
            [message for message in messages if self._is_for_us(message) and self._admit(message)],
            also or (lambda *_: None),
        )

    def connected(self) -> None:
        log.info("%s is connected", self._link.name)
        self._end_outage()
        self._on_connected(self._link)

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
        self._on_logged_out(self._link)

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
