"""The proxies, driven by the HTTP client that python-telegram-bot uses."""

import asyncio

import httpx
import pytest

from tests.standins.proxy import HttpProxy, SocksProxy
from tests.standins.telegram import TelegramStandin

both_kinds = pytest.mark.parametrize("kind", [HttpProxy, SocksProxy])


@pytest.fixture
async def telegram():
    async with TelegramStandin() as telegram:
        yield telegram


def client_for(proxy, login=""):
    scheme = "http" if isinstance(proxy, HttpProxy) else "socks5"
    return httpx.AsyncClient(proxy=f"{scheme}://{login}127.0.0.1:{proxy.port}", trust_env=False)


async def gets_through(client, url):
    try:
        return (await client.post(url)).is_success
    except httpx.ProxyError:
        return False


@both_kinds
async def test_leads_only_to_its_routes(telegram, kind):
    path = f"/bot{telegram.token}/getMe"
    async with kind({"telegram.test": telegram.port}) as proxy, client_for(proxy) as client:
        assert await gets_through(client, f"http://telegram.test{path}")
        assert await gets_through(client, f"http://telegram.test{path}")
        assert not await gets_through(client, f"{telegram.url}{path}")
    assert set(proxy.seen) == {"telegram.test", "127.0.0.1"}
    assert telegram.count("getMe") == 2


@both_kinds
@pytest.mark.parametrize(("login", "admitted"), [("ann:secret@", True), ("ann:wrong@", False), ("", False)])
async def test_credentials(telegram, kind, login, admitted):
    proxy = kind({"telegram.test": telegram.port}, credentials=("ann", "secret"))
    async with proxy, client_for(proxy, login) as client:
        assert await gets_through(client, f"http://telegram.test/bot{telegram.token}/getMe") is admitted


async def test_connect_opens_a_tunnel_that_ends_with_the_proxy(telegram):
    async with HttpProxy({"telegram.test": telegram.port}) as proxy:
        reader, writer = await asyncio.open_connection("127.0.0.1", proxy.port)
        writer.write(b"CONNECT telegram.test:443 HTTP/1.1\r\n\r\n")
        assert b" 200 " in await reader.readuntil(b"\r\n\r\n")
        writer.write(f"GET /bot{telegram.token}/getUpdates?timeout=30 HTTP/1.1\r\nHost: x\r\n\r\n".encode())
        await telegram.polled()
    assert await asyncio.wait_for(reader.read(), 5) == b""
    writer.close()
