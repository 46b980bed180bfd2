"""What the stand-ins share: a loopback port that can go away, and waiting for things to happen."""

import asyncio
import socket
from collections.abc import Callable
from typing import Self, TypeVar

from aiohttp import web

LOOPBACK = "127.0.0.1"
LARGEST_BODY = 128 * 1024 * 1024

T = TypeVar("T")


def reserve_port(port: int = 0) -> socket.socket:
    """Bind without listening: connections are refused, yet the port is not handed to anyone else."""
    reserved = socket.socket()
    reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    # Without this, a reply written in two parts would wait 40 ms for a delayed ACK.
    reserved.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    reserved.bind((LOOPBACK, port))
    return reserved


async def never() -> None:
    await asyncio.Event().wait()


class Changes:
    """Wakes waiters when state changes, so that nothing polls and measured times stay exact."""

    def __init__(self) -> None:
        self._changed = asyncio.Event()

    def announce(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()

    async def until(self, find: Callable[[], T], timeout: float) -> T | None:
        """The first true result of `find`, or None once the time is up."""
        try:
            async with asyncio.timeout(timeout):
                while not (found := find()):
                    await self._changed.wait()
        except TimeoutError:
            return None
        return found


class LoopbackServer:
    """An HTTP server on a free loopback port. Subclasses answer in `handle`."""

    def __init__(self) -> None:
        self.port = 0
        self.changes = Changes()
        self._runner: web.AppRunner | None = None
        self._crashes: list[Exception] = []

    async def handle(self, request: web.Request) -> web.StreamResponse:
        raise NotImplementedError

    async def __aenter__(self) -> Self:
        self._socket = reserve_port()
        self.port = self._socket.getsockname()[1]
        await self.come_up()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.go_down()
        self._socket.close()
        # A failed assertion in a scripted reply must fail the test, not pass as a 500.
        if self._crashes:
            raise self._crashes[0]

    async def come_up(self) -> None:
        """Accept connections, on the same port as before."""
        if self._runner:
            return
        app = web.Application(client_max_size=LARGEST_BODY)
        app.router.add_route("*", "/{path:.*}", self._handle_noting_crashes)
        self._runner = web.AppRunner(app, handler_cancellation=True, access_log=None, shutdown_timeout=0.2)
        await self._runner.setup()
        await web.SockSite(self._runner, self._socket).start()

    async def go_down(self) -> None:
        """Drop every connection, hanging ones included, and refuse new ones."""
        runner, self._runner = self._runner, None
        if not runner:
            return
        for site in runner.sites:
            await site.stop()
        self._socket = reserve_port(self.port)
        for connection in runner.server.connections:
            if connection.transport:
                connection.transport.abort()
        await runner.cleanup()

    async def _handle_noting_crashes(self, request: web.Request) -> web.StreamResponse:
        try:
            return await self.handle(request)
        except ConnectionError:
            return web.Response(status=499)  # The client left; nobody reads this.
        except web.HTTPException:
            raise
        except Exception as crash:
            self._crashes.append(crash)
            raise
