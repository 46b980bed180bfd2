"""Feishu's REST interface.

Not through the SDK, whose client fetches its token on the event loop, never renews a rejected one,
and takes no proxy.
"""

import asyncio
import json
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import httpx

from channels.feishu.failures import (
    BAD_CREDENTIALS,
    NETWORK,
    SILENT,
    STALE_TOKEN,
    CredentialsRejected,
    failure,
)
from channels.protocol import Refused, Unreachable
from channels.tls import context_for
from config.language import Phrase, PlainError
from config.settings import FeishuSettings

Json = dict[str, Any]

REQUEST_SECONDS = 15.0
_SLOWEST_LINK = 50_000  # bytes a second
_RENEW_EARLY = 300
_CREDENTIALS_PAUSE = 60
_TOO_BIG = Phrase("it is over the limit of {megabytes} MB", "超过了 {megabytes} MB 的上限")


def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def as_body(value: object) -> bytes:
    return as_json(value).encode(errors="replace")


def http_client(address: str, proxy: str | None) -> httpx.AsyncClient:
    return httpx.AsyncClient(
        proxy=proxy, verify=context_for(address), trust_env=False, timeout=httpx.Timeout(None, connect=10)
    )


@asynccontextmanager
async def exchange(size: int = 0) -> AsyncIterator[None]:
    """One deadline for a whole request: a read timeout starts again with each byte that trickles in."""
    try:
        async with asyncio.timeout(REQUEST_SECONDS + size / _SLOWEST_LINK):
            yield
    except (TimeoutError, httpx.TimeoutException):
        raise Unreachable(SILENT) from None
    except PlainError:
        raise
    except Exception as error:  # httpx lets those of TLS and SOCKS through as they are
        cause = f"{type(error).__name__}: {error}".rstrip(": ")[:200]
        raise Unreachable(NETWORK.format(cause=cause)) from None


def json_of(response: httpx.Response) -> Json:
    try:
        answer = response.json()
    except ValueError:
        return {}
    return answer if isinstance(answer, dict) else {}


class Api:
    def __init__(self, settings: FeishuSettings, proxy: str | None) -> None:
        self._settings = settings
        self._http = http_client(settings.api_url, proxy)
        self._token = ""
        self._token_until = 0.0  # by the wall clock, which also runs while the computer sleeps
        self._renewing = asyncio.Lock()

    async def call(self, method: str, path: str, body: Json | None = None, **query: str) -> Json:
        """The answer's `data`."""
        content = None if body is None else as_body(body)
        headers = {"Content-Type": "application/json; charset=utf-8"} if content else {}
        return _data(await self._request(method, path, 0, headers, content=content, params=query))

    async def upload(self, path: str, fields: Json, field: str, content: bytes) -> Json:
        files = {field: ("upload", content, "application/octet-stream")}
        return _data(await self._request("POST", path, len(content), {}, data=fields, files=files))

    async def download(self, path: str, limit: int, **query: str) -> bytes:
        too_big = Refused(_TOO_BIG.format(megabytes=f"{limit / 2**20:.3g}"))
        timeout = httpx.Timeout(4 * REQUEST_SECONDS, connect=10)
        response = await self._request("GET", path, 0, {}, stream=True, params=query, timeout=timeout)
        try:
            if response.status_code != 200:
                raise _failure(response)
            length = response.headers.get("Content-Length", "")
            if length.isdecimal() and int(length) > limit:
                raise too_big
            content = bytearray()
            async with exchange(limit):
                async for chunk in response.aiter_bytes():
                    content += chunk
                    if len(content) > limit:
                        raise too_big
            return bytes(content)
        finally:
            await response.aclose()

    async def bot(self) -> Json:
        return dict(_checked(await self._request("GET", "/bot/v3/info", 0, {})).get("bot") or {})

    async def endpoint(self) -> Json:
        """Where to open the long connection. An address serves once."""
        settings = self._settings
        async with exchange():
            response = await self._http.post(
                f"{settings.api_url}/callback/ws/endpoint",
                json={"AppID": settings.app_id, "AppSecret": settings.app_secret},
                headers={"locale": "zh"},
            )
        try:
            return _data(response)
        except Refused:
            # Wrong credentials share a code with server faults here; the token call tells them apart.
            await self._renew_token()
            raise

    async def close(self) -> None:
        await self._http.aclose()

    async def _request(
        self, method: str, path: str, size: int, headers: dict[str, str], stream: bool = False, **options: Any
    ) -> httpx.Response:
        rejected = None
        while True:
            async with self._renewing:
                if self._token == rejected or time.time() > self._token_until:
                    await self._renew_token()
                token = self._token
            request = self._http.build_request(
                method,
                f"{self._settings.api_url}/open-apis{path}",
                headers=headers | {"Authorization": f"Bearer {token}"},
                **options,
            )
            async with exchange(size):
                response = await self._http.send(request, stream=stream)
                if stream and response.status_code == 200:
                    return response
                await response.aread()
            if rejected is not None or json_of(response).get("code") not in STALE_TOKEN:
                return response
            rejected = token

    async def _renew_token(self) -> None:
        settings = self._settings
        async with exchange():
            response = await self._http.post(
                f"{settings.api_url}/open-apis/auth/v3/tenant_access_token/internal",
                json={"app_id": settings.app_id, "app_secret": settings.app_secret},
            )
        try:
            answer = _checked(response)
        except Refused:  # never Refused to the caller: its message is fine, and can wait for a new secret
            answer = json_of(response)
            if "code" not in answer:
                raise Unreachable(NETWORK.format(cause=f"HTTP {response.status_code}")) from None
            cause = f"{answer['code']}: {answer.get('msg')}"[:200]
            raise CredentialsRejected(BAD_CREDENTIALS.format(cause=cause), _CREDENTIALS_PAUSE) from None
        self._token = str(answer.get("tenant_access_token", ""))
        self._token_until = time.time() + float(answer.get("expire") or 0) - _RENEW_EARLY


def _failure(response: httpx.Response) -> PlainError:
    answer, reset = json_of(response), response.headers.get("x-ogw-ratelimit-reset", "")
    return failure(response.status_code, answer.get("code"), str(answer.get("msg", "")), reset)


def _checked(response: httpx.Response) -> Json:
    if (answer := json_of(response)).get("code") != 0:
        raise _failure(response)
    return answer


def _data(response: httpx.Response) -> Json:
    return dict(_checked(response).get("data") or {})
