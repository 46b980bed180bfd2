"""The long poll. WeChat hands each message over once, so a batch in hand is never let go."""

import asyncio
import contextlib
import logging
import time
from collections.abc import Sequence

from channels.messages import Incoming
from channels.protocol import Listener
from channels.wechat.client import STALE_PAUSE, Client, Json, LoggedOut, NoAnswer, TimedOut
from channels.wechat.inbound import Arrival, read_message
from channels.wechat.notes import Notes
from config.database import Batch, StorageError
from config.language import PlainError

log = logging.getLogger(__name__)

_HOLD_SECONDS, _LONGEST_HOLD = 35.0, 120.0  # how long the server keeps an empty poll open
_GRACE_SECONDS = 8  # past that, after which the connection may be dead
_QUIET_SECONDS = 0.5  # plus two round trips: a poll unanswered for this long has found no backlog
_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 8.0
_LAST_CHANCE_SECONDS = 5  # for a commit, once the service is ending


class Poller:
    def __init__(self, client: Client, notes: Notes, listener: Listener) -> None:
        self._client = client
        self._notes = notes
        self._listener = listener
        self._cursor: str | None = None
        self._hold = _HOLD_SECONDS
        self._round_trip = 0.0
        self._announced = self._connected = self._logged_out = False
        self._in_hand: list[Arrival] = []  # taken from WeChat, and not on disk yet
        self._committing: asyncio.Task[None] | None = None
        self._tried = asyncio.Event()

    async def run(self) -> None:
        try:
            await self._poll_for_ever()
        finally:
            if self._committing:
                await _last_chance(self._committing)

    async def _poll_for_ever(self) -> None:
        pause = _FIRST_PAUSE
        while True:
            try:
                await self._poll()
                pause = _FIRST_PAUSE
            except PlainError as error:
                if self._connected:
                    pause = min(pause, 2)  # it had come back, so this is a new outage
                self._announced = self._connected = False
                self._listener.disconnected(error.phrase)
                stale = isinstance(error, LoggedOut)
                if stale and not self._logged_out:
                    self._logged_out = True
                    self._listener.logged_out()
                await asyncio.sleep(STALE_PAUSE + 1 if stale else pause)
                pause = min(pause * 2, _LONGEST_PAUSE)

    async def _poll(self) -> None:
        if self._cursor is None:
            self._cursor = await self._notes.cursor()
        if not self._announced:
            await self._announce()
        started = time.monotonic()
        reply = await self._fetch()
        messages = reply.get("msgs")
        messages = messages if isinstance(messages, list) else []
        cursor = reply.get("get_updates_buf")
        cursor = cursor if cursor and isinstance(cursor, str) else self._cursor
        if messages or cursor != self._cursor:
            await self._store(self._read(messages), cursor)
        if isinstance(hold := reply.get("longpolling_timeout_ms"), int | float) and hold > 0:
            self._hold = min(hold / 1000, _LONGEST_HOLD)
        if not messages:
            self._caught_up()
            # A server that answers at once must not make this a busy loop.
            await asyncio.sleep(started + _FIRST_PAUSE - time.monotonic())

    async def _announce(self) -> None:
        """It also shows that the server is there, which an unanswered poll does not."""
        started = time.monotonic()
        try:
            await self._client.call("msg/notifystart", {})
            self._announced = True
        except (NoAnswer, LoggedOut):
            raise
        except PlainError as error:  # no reason to stay deaf
            log.debug("WeChat did not take the notice of our start: %s", error)
        self._round_trip = time.monotonic() - started

    async def _fetch(self) -> Json:
        # There is no short poll, and cutting a long one short could lose what is on its way.
        quiet = asyncio.create_task(self._notice_quiet())
        try:
            body = {"get_updates_buf": self._cursor}
            return await self._client.call("getupdates", body, self._hold + _GRACE_SECONDS)
        except TimedOut:
            await self._announce()  # an empty poll, unless the server has gone
            return {}
        finally:
            quiet.cancel()

    async def _notice_quiet(self) -> None:
        if self._announced and not self._connected:
            for _ in range(10):  # in steps, so that a stalled event loop does not pass for silence
                await asyncio.sleep((_QUIET_SECONDS + 2 * self._round_trip) / 10)
            self._caught_up()

    def _caught_up(self) -> None:
        if not self._connected and not self._in_hand:
            self._connected, self._logged_out = True, False
            self._listener.connected()

    def _read(self, messages: Sequence[object]) -> list[Arrival]:
        arrivals = []
        for raw in messages:
            try:
                arrivals.append(read_message(raw, self._notes.account))
            except Exception:
                log.exception("A WeChat message could not be read")
        return [arrival for arrival in arrivals if arrival]

    async def _store(self, arrivals: Sequence[Arrival], cursor: str) -> None:
        """Returns after one try. On a full disk the tries go on beside the polling, so a /stop is heard."""
        self._in_hand += arrivals
        self._cursor = cursor
        self._tried.clear()
        if not self._committing or self._committing.done():
            self._committing = asyncio.create_task(self._commit_patiently())
        await self._tried.wait()
        if self._committing.done():
            self._committing.result()

    async def _commit_patiently(self) -> None:
        pause, stored = _FIRST_PAUSE, None
        try:
            while self._in_hand or stored != self._cursor:
                arrivals, cursor = list(self._in_hand), self._cursor or ""
                try:
                    await self._commit(arrivals, cursor)
                except StorageError as error:
                    self._connected = False
                    self._listener.disconnected(error.phrase)
                    self._tried.set()
                    await asyncio.sleep(pause)
                    pause = min(pause * 2, _LAST_CHANCE_SECONDS / 2)
                else:
                    del self._in_hand[: len(arrivals)]
                    stored = cursor
            if pause > _FIRST_PAUSE:
                self._caught_up()
        finally:
            self._tried.set()

    async def _commit(self, arrivals: Sequence[Arrival], cursor: str) -> None:
        by_id = {arrival.message.id: arrival for arrival in arrivals}

        def also(writes: Batch, admitted: Sequence[Incoming]) -> None:
            self._notes.stage_cursor(writes, cursor)
            for message in admitted:
                self._notes.stage_arrival(writes, by_id[message.id])

        await self._listener.receive([arrival.message for arrival in arrivals], also)


async def _last_chance(commit: asyncio.Task[None]) -> None:
    deadline = time.monotonic() + _LAST_CHANCE_SECONDS
    while not commit.done() and (left := deadline - time.monotonic()) > 0:
        with contextlib.suppress(asyncio.CancelledError):  # a shutdown cancels more than once
            await asyncio.wait([commit], timeout=left)
    if commit.cancel():
        log.error("The latest WeChat messages could not be stored before the end, and are lost")
