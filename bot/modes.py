"""The two ways to run: serving the chat platforms, or chatting in this terminal."""

import asyncio
import contextlib
import gc
import logging
from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import ValidationError

from bot import news
from bot.access import Access
from bot.link import Link
from bot.logs import start_logging
from bot.lookout import Lookout
from bot.service import Service
from bot.setup.console import tell
from bot.supervision import keep_supervisor_informed
from bot.switchboard import Switchboard
from config import reserve
from config.database import Damaged, Database, damage_in
from config.home import Home
from config.language import Phrase, PlainError
from config.secrets import Secrets
from config.settings import Settings
from config.settings_file import load_settings, named_secrets
from config.vault_access import VaultError, with_vault

log = logging.getLogger(__name__)

_NO_PLATFORM = Phrase(
    "No chat platform is on in {file}. Run `homehand setup` to add one, or `homehand chat` to talk here.",
    "{file} 中没有启用任何聊天平台。运行 `homehand setup` 添加，或运行 `homehand chat` 在终端对话。",
)
_GREETING = Phrase(
    "This is Homehand in the terminal. /help lists the commands, and Ctrl+D leaves.",
    "这是终端里的 Homehand。/help 列出命令，Ctrl+D 退出。",
)
_LEFT_UNDONE = Phrase("Stopped, as the chat has closed: {request}", "对话已关闭，已停止：{request}")
_STOPPED_FOR_RESTORE = Phrase(
    "Stopped, as a backup is being restored: {request}", "正在恢复备份，已停止：{request}"
)
_LAST_WORDS_SECONDS = 5
_LOOK_SECONDS = 1
_FIRST_READING_SECONDS, _READING_SECONDS = 60, 86_400


async def serve(
    home: Home, settings: Settings, *, pair: Sequence[str] = (), closed: VaultError | None = None
) -> None:
    """`pair` names the platforms on which to offer a code that adds an owner.

    With the vault `closed`, the settings lack the tables that need it, and those are taken up once it opens.
    """
    if not (settings.served() or (closed and named_secrets(home.settings_file))):
        raise PlainError(_NO_PLATFORM.format(file=home.settings_file))
    with home.claim("service"):
        start_logging(home, "service", in_logs := with_vault(settings.secrets(), home), to_terminal=True)
        for name, table in settings.platforms().items():
            if table.enabled and not table.on:
                log.warning("%s has no credentials. `homehand bind %s` adds them.", name, name)
        await _Serving(home, settings, in_logs, [*pair], closed).run()


@dataclass
class _Serving:
    """The service is opened anew, in the same process, after a restore and after damage to its database."""

    home: Home
    settings: Settings
    in_logs: Secrets
    unpaired: list[str]
    closed: VaultError | None
    informing: asyncio.Task[None] | None = None  # it outlasts those, or systemd would end the process

    async def run(self) -> None:
        damaged_before = False
        while True:
            try:
                if not await self._serve():
                    return
                damaged_before = False
            except (Damaged, ValidationError):  # the second: a stored message that no longer reads
                if damaged_before:
                    raise
                damaged_before = True
                await self._rebuild()

    async def _serve(self) -> bool:
        """Whether to go on."""
        given_up = reserve.give_up_if_full(self.home)  # even opening the database takes room
        async with Service.open(self.home, self.settings, "service") as service:
            parts, switchboard = service.parts, Switchboard(service, self.in_logs)
            await (lookout := Lookout(parts)).begin()
            await switchboard.apply(self.settings)
            await news.take_up(parts)
            if given_up:
                lookout.tell_of_full_disk()
            if self.closed:
                switchboard.report(self.closed)
            gc.freeze()
            gc.enable()
            while self.unpaired:
                parts.background.start(_pair(self.home, self.settings, self.unpaired.pop(0)))
            self.informing = self.informing or asyncio.create_task(keep_supervisor_informed())
            with contextlib.suppress(Damaged):
                until = self._until_data_must_change(parts.database)
                await service.serve(switchboard.follow(), lookout.keep_watch(), until, _find_damage(service))
            self.settings, self.closed = parts.computer.settings, None
            if not service.told_to_end and self.home.restore_plan() and not parts.database.damaged:
                await _stop_all(service, _STOPPED_FOR_RESTORE)
        if service.told_to_end:
            return False
        if self.home.restore_plan():
            await self._restore()
        elif parts.database.damaged:
            await self._rebuild()
        return not service.told_to_end

    async def _until_data_must_change(self, database: Database) -> None:
        while True:
            await asyncio.sleep(_LOOK_SECONDS)
            if database.damaged or self.home.restore_plan():
                return

    async def _restore(self) -> None:
        from bot.backups import swapping

        try:
            await asyncio.to_thread(swapping.finish, self.home)
            log.info("A backup was restored")
            self.settings = await asyncio.to_thread(load_settings, self.home.settings_file, self.home)
        except PlainError as error:
            if self.home.restore_plan():  # half done, so there is nothing to serve from
                raise
            log.error("%s", error)

    async def _rebuild(self) -> None:
        from bot.backups import salvage

        log.error("%s", (await salvage.rebuild(self.home, "service")).en)


async def _find_damage(service: Service) -> None:
    """Where no query goes, it would stay unnoticed and keep backups from being made."""
    database = service.parts.database
    await asyncio.sleep(_FIRST_READING_SECONDS)
    while not await asyncio.to_thread(damage_in, database.path):
        await asyncio.sleep(_READING_SECONDS)
    while service.runs.active:  # a rebuild would end them
        await asyncio.sleep(_LOOK_SECONDS)
    database.damaged = True


async def _stop_all(service: Service, why: Phrase) -> None:
    writes = service.parts.database.batch()
    for job in await service.runs.stop(writes, lambda job: True):
        if job.halted_at is None:
            service.parts.say(writes, job.message.chat, why.format(request=job.title))
    await writes.commit()


async def _pair(home: Home, settings: Settings, name: str) -> None:
    from bot.setup.owner import offer_pairing

    await offer_pairing(home, settings, name)


async def chat(home: Home, settings: Settings) -> None:
    from channels.terminal import OWNER, TerminalChannel

    # Its own lock and database, so that it works beside the service.
    with home.claim("chat"):
        start_logging(home, "chat", with_vault(settings.secrets(), home), to_terminal=False)
        channel = TerminalChannel(home.received, settled=lambda: service.settled())
        async with Service.open(home, settings, "chat") as service:
            tell(_GREETING)
            await service.connect(Link(channel, Access([OWNER], [])), channel)
            await service.serve()
            # With nobody left to watch or to ask, nothing may go on, or start again next time.
            await _stop_all(service, _LEFT_UNDONE)
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(service.settled(), _LAST_WORDS_SECONDS)
