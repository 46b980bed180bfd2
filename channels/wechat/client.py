"""HTTP to WeChat's API and file store, and naming its failures."""

import asyncio
import base64
import json
import os
import secrets
import ssl
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from functools import cache
from typing import Any
from urllib.parse import unquote, urlsplit

import aiohttp
import certifi
from yarl import URL

from channels.protocol import ChatClosed, Refused, Unreachable
from config.language import Phrase
from config.secrets import Secrets

Json = dict[str, Any]

STALE_PAUSE = 3600  # seconds without any call after a stale token, as in Tencent's own client
# The version of Tencent's client whose protocol this speaks.
_VERSION = (2, 4, 9)
_BASE_INFO = {"channel_version": ".".join(map(str, _VERSION)), "bot_agent": "Homehand/1.0"}
_APP_HEADERS = {"iLink-App-Id": "bot", "iLink-App-ClientVersion": str(int.from_bytes(bytes(_VERSION)))}
_BUSY, _CLOSED, _STALE = -1, -2, -14
_FINAL_STATUSES = (400, 413, 422)

_LOGGED_OUT = Phrase(
    "the WeChat login is no longer valid; send /login on another platform, or run `homehand bind wechat`",
    "微信登录已失效，请在其他平台发送 /login，或运行 `homehand bind wechat`",
)
_WINDOW = Phrase(
    "WeChat takes nothing more until the user writes again ({cause})",
    "用户再次发消息之前，微信不再接收消息（{cause}）",
)
_SILENT = Phrase("WeChat did not answer in time", "微信没有及时响应")
_NETWORK = Phrase("WeChat cannot be reached ({cause})", "无法连接微信（{cause}）")
_TROUBLE = Phrase("WeChat answers with an error ({cause})", "微信返回错误（{cause}）")
_NOT_JSON = Phrase("the answer is not the API's", "返回的内容不是接口数据")
REFUSED = Phrase("WeChat refused it ({cause})", "微信拒绝了请求（{cause}）")


class LoggedOut(ChatClosed):
    pass


class NoAnswer(Unreachable):
    """Nothing came back, as opposed to an error from the server."""


class TimedOut(NoAnswer):
    pass


class Client:
    def __init__(self, api_url: str, token: str, proxy: str | None) -> None:
        self.api_url = api_url
        self._token = token
        self._proxy = proxy
        self._session: aiohttp.ClientSession | None = None
        self._paused_until = 0.0
        self._network_errors: tuple[type[Exception], ...] = (aiohttp.ClientError, OSError, EOFError)

    async def call(self, method: str, body: Mapping[str, object], seconds: float = 10) -> Json:
        if time.monotonic() < self._paused_until:
            raise LoggedOut(_LOGGED_OUT)
        headers = {
            "Content-Type": "application/json",
            "AuthorizationType": "ilink_bot_token",
            "X-WECHAT-UIN": base64.b64encode(str(secrets.randbits(32)).encode()).decode(),
        }
        if self._token:
            headers["Authorization"] = f"Bearer {self._token}"
            body = {**body, "base_info": _BASE_INFO}
        content = json.dumps(body, ensure_ascii=False).encode(errors="replace")
        return await self._exchange("POST", method, seconds, headers, content)

    async def get(self, method: str, seconds: float) -> Json:
        return await self._exchange("GET", method, seconds, {}, None)

    async def prove_token(self, user: str) -> None:
        """Of the calls that need the token, only this one changes nothing."""
        try:
            await self.call("getconfig", {"ilink_user_id": user})
        except LoggedOut:
            raise
        except (ChatClosed, Refused):
            pass  # a complaint about the user, so the token was accepted

    @asynccontextmanager
    async def request(
        self, verb: str, url: str, seconds: float, **options: Any
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        """One deadline for the whole exchange: a read timeout starts again with each byte that trickles."""
        if url.startswith("https:"):
            options["ssl"] = await asyncio.to_thread(_certificates)
        session = self._session = self._session or self._open()
        try:
            # Signed addresses must go out exactly as they came.
            target = URL(url, encoded=url.isascii())
            async with asyncio.timeout(seconds), session.request(verb, target, **options) as response:
                yield response
        except TimeoutError:
            raise TimedOut(_SILENT) from None
        except self._network_errors as error:
            raise NoAnswer(_NETWORK.format(cause=_cause(error))) from None

    async def close(self) -> None:
        session, self._session = self._session, None
        if session:
            await session.close()

    def _open(self) -> aiohttp.ClientSession:
        timeout = aiohttp.ClientTimeout(total=None, sock_connect=10)
        proxy = urlsplit(self._proxy or "")
        if not proxy.scheme.startswith("socks"):
            return aiohttp.ClientSession(proxy=self._proxy, timeout=timeout)
        import aiohttp_socks as socks

        self._network_errors += (socks.ProxyError, socks.ProxyConnectionError, socks.ProxyTimeoutError)
        connector = socks.ProxyConnector(
            host=proxy.hostname or "",
            port=proxy.port or 1080,
            username=proxy.username and unquote(proxy.username),
            password=proxy.password and unquote(proxy.password),
            rdns=True,
        )
        return aiohttp.ClientSession(connector=connector, timeout=timeout)

    async def _exchange(
        self, verb: str, method: str, seconds: float, headers: Mapping[str, str], content: bytes | None
    ) -> Json:
        url, headers = f"{self.api_url}/ilink/bot/{method}", {**_APP_HEADERS, **headers}
        async with self.request(
            verb, url, seconds, headers=headers, data=content, allow_redirects=False
        ) as response:
            status, answer = response.status, await response.read()
        if status in _FINAL_STATUSES:
            raise Refused(REFUSED.format(cause=f"HTTP {status}"))
        if status != 200:
            raise trouble(f"HTTP {status}")
        with suppress(ValueError):
            if isinstance(reply := json.loads(answer.decode(errors="replace"), strict=False), dict):
                return self._checked(reply)
        raise trouble(_NOT_JSON)

    def _checked(self, reply: Json) -> Json:
        """Errors come with HTTP 200, in either of two fields."""
        codes = [code for name in ("ret", "errcode") if (code := reply.get(name))]
        if not codes:
            return reply
        cause = Secrets([self._token]).mask(f"{codes[0]} {reply.get('errmsg') or ''}").strip()[:200]
        if _STALE in codes:
            self._paused_until = time.monotonic() + STALE_PAUSE
            raise LoggedOut(_LOGGED_OUT)
        if _CLOSED in codes:
            raise ChatClosed(_WINDOW.format(cause=cause))
        raise trouble(cause) if _BUSY in codes else Refused(REFUSED.format(cause=cause))


def trouble(cause: Phrase | str) -> Unreachable:
    return Unreachable(_TROUBLE.format(cause=cause))


@cache
def _certificates() -> ssl.SSLContext:
    """Some systems' own roots reject the API host."""
    return ssl.create_default_context(cafile=os.environ.get("SSL_CERT_FILE") or certifi.where())


def _cause(error: Exception) -> str:
    """The library's own messages can hold a signed address, or the proxy's password."""
    if isinstance(error, aiohttp.ClientHttpProxyError):
        return f"proxy: HTTP {error.status}"
    if isinstance(error, aiohttp.ClientConnectorError):
        return f"{error.host}: {type(error.os_error).__name__}"
    return type(error).__name__
