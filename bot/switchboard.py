"""Keeping the service, and the platforms that it serves, in step with the settings file.

So `bind`, `unbind`, a new login and a changed whitelist all take effect in a service that keeps running.
"""

import asyncio
import logging

from bot import platforms
from bot.access import Access
from bot.link import Link
from bot.pairing import Pairing
from bot.service import Service
from channels.notebook import Notebook
from config.language import PlainError
from config.secrets import Secrets
from config.settings import PLATFORMS, PlatformSettings, Settings, WeChatSettings
from config.settings_file import load_settings

log = logging.getLogger(__name__)

_LOOK_SECONDS = 1
_WITHOUT_RECONNECTING = {"allowed_users", "allowed_chats", "fallback_chat"}


class Switchboard:
    def __init__(self, service: Service, masked_in_logs: Secrets) -> None:
        self._service = service
        self._parts = service.parts
        self._masked_in_logs = masked_in_logs
        self._connections: dict[str, object] = {}  # what each link that is on was connected with

    async def follow(self) -> None:
        seen: object = None  # so that a change during the start is not missed
        while True:
            before = self._stamp()
            await asyncio.sleep(_LOOK_SECONDS)
            # Only a file that is there and has come to rest: an editor may be half way through saving.
            if before and before == self._stamp() != seen:
                seen = before
                try:
                    await self.apply(load_settings(self._parts.home.settings_file))
                    self._parts.health.settings_problem = None
                except PlainError as error:
                    log.error("The changed settings are not in force: %s", error)
                    self._parts.health.settings_problem = error.phrase

    async def apply(self, settings: Settings) -> None:
        self._masked_in_logs.learn(settings.secrets())
        self._parts.computer.adopt(settings)
        self._parts.sessions.settings = self._parts.approvals.settings = settings
        for name in PLATFORMS:
            table = settings.platforms().get(name)
            if table and table.on:
                await self._switch_on(name, table, settings.proxy)
            elif self._connections.pop(name, None):
                await self._switch_off(name, unbound=not (table and table.secret))

    async def _switch_on(self, name: str, table: PlatformSettings, proxy: str | None) -> None:
        parts, link = self._parts, self._parts.links.get(name)
        connection = (proxy, [value for key, value in table if key not in _WITHOUT_RECONNECTING])
        channel = None
        if self._connections.get(name) != connection:
            channel = platforms.open_channel(table, proxy, parts.database)
            self._connections[name] = connection
            link = link or Link(channel, Access((), ()), Pairing(parts.home, name))
        assert link
        link.access.set_whitelist(table.allowed_users, table.allowed_chats)
        link.fallback_address = table.fallback_chat if isinstance(table, WeChatSettings) else None
        if channel:
            await self._service.connect(link, channel)
            if table.admits_nobody:
                log.warning(
                    "The %s whitelist is empty, so nobody is admitted. `homehand bind %s` adds you.",
                    name,
                    name,
                )
        await self._service.stop_unwelcome(link)

    async def _switch_off(self, name: str, *, unbound: bool) -> None:
        link = self._parts.links[name]
        await self._service.disconnect(link)
        log.info("%s is off", name)
        link.access.set_whitelist((), ())
        await self._service.stop_unwelcome(link)
        if unbound:
            writes = self._parts.database.batch()
            Notebook(self._parts.database, name).clear(writes)
            await writes.commit_patiently()

    def _stamp(self) -> tuple[int, int, int] | None:
        try:
            status = self._parts.home.settings_file.stat()
        except OSError:
            return None
        return status.st_ino, status.st_mtime_ns, status.st_size
