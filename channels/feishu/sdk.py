"""Every use of lark-oapi, its private attributes included. Check this file when the pin moves.

Import it inside a running event loop, and not the service's: the SDK takes or makes one as it loads.
"""

import asyncio
import base64
import contextlib
import importlib
import importlib.util
import logging
import sys
import time
import types
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from typing import Any

from channels.feishu.api import Json, as_body

# Takes an event's payload. Returns what to answer a callback with, or raises to have the event sent again.
Handler = Callable[[bytes], Awaitable[Json | None]]


def _import_leanly(name: str) -> Any:
    """The package's __init__ and its event dispatcher each load thousands of generated API modules.

    The socket client and the registration use none of them, and name the dispatcher only as a type.
    """
    if "lark_oapi" not in sys.modules:
        if not (package := importlib.util.find_spec("lark_oapi")):
            raise ModuleNotFoundError("No module named 'lark_oapi'")
        dispatcher = types.ModuleType("lark_oapi.event.dispatcher_handler")
        vars(dispatcher)["EventDispatcherHandler"] = object
        sys.modules[dispatcher.__name__] = dispatcher
        sys.modules["lark_oapi"] = importlib.util.module_from_spec(package)
    return importlib.import_module(f"lark_oapi.{name}")


_ws = _import_leanly("ws.client")
_registration = _import_leanly("scene.registration")

RegistrationError: Any = _registration.RegisterAppError

# It prints the socket's address, which is a credential. Its failures reach us as exceptions.
_MUTED = logging.getLogger("Lark")
_MUTED.disabled = True
# One loop for the whole process would tie a new connection to the thread of an old one.
_ws.loop = types.SimpleNamespace(create_task=asyncio.create_task)
# It has no way to pass a proxy, or any other option, to the socket.
_socket_options: ContextVar[Json] = ContextVar("socket_options")
_ws._ws_connect_kwargs = lambda _headers: _socket_options.get()


class Socket(_ws.Client):  # type: ignore[name-defined, misc]
    """One connection. The SDK's own reconnecting is off: it can block for ever, or give up unseen."""

    def __init__(self, endpoint: Json, handler: Handler) -> None:
        super().__init__("", "", auto_reconnect=False)
        self._endpoint = endpoint
        self._handler = handler
        self._pinging: asyncio.Task[None] | None = None
        self.ended = asyncio.Event()
        self.ponged = asyncio.Event()
        self.heard_at = time.monotonic()

    @property
    def ping_seconds(self) -> float:
        return float(self._ping_interval)

    async def open(self, **options: Any) -> None:
        """The options are those of `websockets.connect`."""
        _socket_options.set(options | {"logger": _MUTED})
        self._configure(_ws.ClientConfig(self._endpoint.get("ClientConfig")))
        await self._connect()
        self._pinging = asyncio.create_task(self._ping_loop())

    async def close(self) -> None:
        if self._pinging:
            self._pinging.cancel()
        if connection := self._conn:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(connection.close(), 0.5)
            connection.transport.abort()

    def _get_conn_url(self) -> str:
        return str(self._endpoint["URL"])

    def _configure(self, config: Any) -> None:
        self._ping_interval: float = config.PingInterval or self._ping_interval

    async def _receive_message_loop(self) -> None:
        with contextlib.suppress(Exception):  # the only way in which it ends
            await super()._receive_message_loop()
        self.ended.set()

    async def _handle_message(self, message: bytes) -> None:
        self.heard_at = time.monotonic()
        await super()._handle_message(message)

    async def _handle_control_frame(self, frame: Any) -> None:
        self.ponged.set()
        await super()._handle_control_frame(frame)

    async def _handle_data_frame(self, frame: Any) -> None:
        """The SDK's own blocks its loop on the handler, and leaves frames of type "card" unanswered."""
        started, payload = time.monotonic(), frame.payload
        headers = {header.key: header.value for header in frame.headers}
        if (count := int(headers.get("sum", 1))) > 1:
            payload = self._combine(headers["message_id"], count, int(headers["seq"]), payload)
            if payload is None:
                return
        ack: Json = {"code": 200}
        try:
            if (reply := await self._handler(payload)) is not None:
                ack["data"] = base64.b64encode(as_body(reply)).decode()
        except Exception:
            ack = {"code": 500}
        frame.headers.add(key="biz_rt", value=str(round((time.monotonic() - started) * 1000)))
        frame.payload = as_body(ack)
        await self._write_message(frame.SerializeToString())


async def register(
    post: Callable[[str, Json], Awaitable[Json]], show: Callable[[Json], None], **options: Any
) -> tuple[Json, bool]:
    """The new app's credentials, and whether it is on Lark. The options are those of `aregister_app`.

    `post` stands in for the SDK's request, which takes no proxy and ends the flow on one lost answer.
    """
    statuses: list[Json] = []
    flow = _registration._AsyncFlow(show, statuses.append, None, **options)
    flow._post = lambda form: post(flow._base_url + _registration._ENDPOINT, form)
    app: Json = await flow.run()
    switched = any(status["status"] == "domain_switched" for status in statuses)
    return app, switched or app.get("user_info", {}).get("tenant_brand") == "lark"
