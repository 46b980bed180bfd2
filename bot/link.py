"""One platform as the service sees it: its adapter, its whitelist and its health."""

import asyncio
from collections.abc import Mapping

from bot.access import Access
from bot.pairing import Pairing
from channels.messages import Chat
from channels.protocol import Channel
from config.language import Phrase
from config.settings import PLATFORMS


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
