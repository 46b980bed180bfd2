"""One long connection, on a thread of its own, so that a busy service still answers Feishu in time."""

import asyncio
import concurrent.futures
import contextlib
import logging
import threading
import time
from collections.abc import Callable, Coroutine
from typing import Any, NoReturn

from channels.feishu.api import Json
from channels.feishu.failures import NETWORK, SILENT
from channels.protocol import Unreachable
from channels.tls import certificates
from config.language import Phrase

log = logging.getLogger(__name__)

ACK_SECONDS = 2.5  # Feishu allows 3, the way there and back included
PONG_GRACE_SECONDS = 10.0
_FIRST_PONG_SECONDS = 2
_LARGEST_FRAME = 8 * 2**20
_REFUSED_PAUSE = 30
_CLOSED = Phrase("the connection to Feishu was closed", "与飞书的连接已断开")
_DEAD = Phrase("the connection to Feishu went silent", "与飞书的连接没有响应")
_REFUSED = Phrase("Feishu refused the connection ({cause})", "飞书拒绝了连接（{cause}）")


class Connection:
    """`handle` and `on_open` are called on the loop that awaits `run`."""

    def __init__(
        self,
        endpoint: Json,
        proxy: str | None,
        handle: Callable[[bytes], Coroutine[Any, Any, Json | None]],
        on_open: Callable[[], object],
    ) -> None:
        self._endpoint = endpoint
        # As with httpx, the proxy looks up the name.
        self._proxy = proxy and proxy.replace("socks5://", "socks5h://", 1)
        self._handle = handle
        self._on_open = on_open
        self._service_loop = asyncio.get_running_loop()
        self._stop: concurrent.futures.Future[None] = concurrent.futures.Future()
        self._end: concurrent.futures.Future[Unreachable] = concurrent.futures.Future()

    async def run(self) -> NoReturn:
        """Raises Unreachable when the connection is over. Cancelling closes it."""
        threading.Thread(target=lambda: asyncio.run(self._on_thread()), name="feishu", daemon=True).start()
        end = asyncio.wrap_future(self._end)
        try:
            raise await asyncio.shield(end)
        finally:
            self._stop.set_result(None)
            await asyncio.wait([end], timeout=2)

    async def _on_thread(self) -> None:
        cause = Unreachable(_CLOSED)
        serving = asyncio.create_task(self._serve())
        asyncio.wrap_future(self._stop).add_done_callback(lambda _: serving.cancel())
        try:
            await serving
        except asyncio.CancelledError:
            pass
        except Exception as error:
            cause = _named(error)
        finally:
            self._end.set_result(cause)

    async def _serve(self) -> None:
        from channels.feishu.sdk import Socket  # loads the SDK, which is this thread's work

        socket = Socket(self._endpoint, self._hand_over)
        secure = {"ssl": certificates()} if self._endpoint["URL"].startswith("wss:") else {}
        try:
            await socket.open(proxy=self._proxy, max_size=_LARGEST_FRAME, close_timeout=1, **secure)
            # Nothing marks the end of a backlog. What was waiting at the door comes before the first pong.
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(socket.ponged.wait(), _FIRST_PONG_SECONDS)
            if not socket.ended.is_set():
                await asyncio.sleep(0.01)  # lets the frames before the pong be handed over first
                self._service_loop.call_soon_threadsafe(self._on_open)
            while not socket.ended.is_set():
                left = socket.heard_at + socket.ping_seconds + PONG_GRACE_SECONDS - time.monotonic()
                if left <= 0:
                    raise Unreachable(_DEAD)
                with contextlib.suppress(TimeoutError):
                    await asyncio.wait_for(socket.ended.wait(), left)
        finally:
            await socket.close()

    async def _hand_over(self, payload: bytes) -> Json | None:
        handling = asyncio.run_coroutine_threadsafe(self._handle(payload), self._service_loop)
        outcome = asyncio.wrap_future(handling)
        outcome.add_done_callback(lambda _: outcome.cancelled() or outcome.exception())  # a late one is moot
        try:
            # A slow commit goes on. The event is sent again, and then counts as a repeat.
            return await asyncio.wait_for(asyncio.shield(outcome), ACK_SECONDS)
        except TimeoutError:
            log.warning("A Feishu event was not stored in time, and was not acknowledged")
            raise


def _named(error: Exception) -> Unreachable:
    if isinstance(error, Unreachable):
        return error
    if isinstance(error, TimeoutError):
        return Unreachable(SILENT)
    kind = type(error).__name__
    if kind in ("ClientException", "ServerException"):  # the SDK's, from the handshake's headers
        pause = _REFUSED_PAUSE if kind == "ClientException" else None
        return Unreachable(_REFUSED.format(cause=str(error)[:200]), pause)
    # Other messages can hold the socket's address or the proxy's password.
    detail = error.strerror if isinstance(error, OSError) else error if isinstance(error, ImportError) else ""
    return Unreachable(NETWORK.format(cause=f"{kind}: {detail}" if detail else kind))
