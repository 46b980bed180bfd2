"""HTTP and SOCKS5 proxies that lead only to the loopback ports they were given."""

import asyncio
import base64
import contextlib
import ipaddress
from asyncio import StreamReader, StreamWriter
from collections.abc import Mapping
from typing import Self
from urllib.parse import urlsplit

from tests.standins.serving import LOOPBACK

Streams = tuple[StreamReader, StreamWriter]


class _Proxy:
    """`routes` maps a host name to a loopback port. No name is resolved, and the asked port is unused."""

    def __init__(self, routes: Mapping[str, int], credentials: tuple[str, str] | None = None) -> None:
        self.routes = routes
        self.credentials = credentials
        self.port = 0
        self.seen: list[str] = []
        self._connections: set[asyncio.Task[None]] = set()

    async def __aenter__(self) -> Self:
        self._server = await asyncio.start_server(self._accept, LOOPBACK, 0)
        self.port = self._server.sockets[0].getsockname()[1]
        return self

    async def __aexit__(self, *_: object) -> None:
        self._server.close()
        for connection in self._connections:
            connection.cancel()
        await asyncio.gather(*self._connections, return_exceptions=True)

    async def _negotiate(self, reader: StreamReader, writer: StreamWriter) -> Streams | None:
        """Speak the proxy's protocol up to the open tunnel, or refuse and return None."""
        raise NotImplementedError

    async def _connect(self, host: str) -> Streams | None:
        self.seen.append(host)
        if host in self.routes:
            with contextlib.suppress(OSError):
                return await asyncio.open_connection(LOOPBACK, self.routes[host])
        return None

    def _accept(self, reader: StreamReader, writer: StreamWriter) -> None:
        connection = asyncio.create_task(self._serve(reader, writer))
        self._connections.add(connection)
        connection.add_done_callback(self._connections.discard)

    async def _serve(self, reader: StreamReader, writer: StreamWriter) -> None:
        with contextlib.closing(writer), contextlib.suppress(ConnectionError, asyncio.IncompleteReadError):
            if target := await self._negotiate(reader, writer):
                await asyncio.gather(_pipe(reader, target[1]), _pipe(target[0], writer))


async def _pipe(source: StreamReader, sink: StreamWriter) -> None:
    with contextlib.closing(sink), contextlib.suppress(ConnectionError):
        while data := await source.read(65536):
            sink.write(data)
            await sink.drain()


class HttpProxy(_Proxy):
    async def _negotiate(self, reader: StreamReader, writer: StreamWriter) -> Streams | None:
        request_line, *lines = (await reader.readuntil(b"\r\n\r\n")).decode("latin-1").strip().split("\r\n")
        method, address, version = request_line.split(" ")
        headers = {name.lower(): value.strip() for name, _, value in (line.partition(":") for line in lines)}
        url = urlsplit(f"//{address}" if method == "CONNECT" else address)

        if self.credentials and headers.get("proxy-authorization") != _basic(*self.credentials):
            return _refuse(writer, "407 Proxy Authentication Required\r\nProxy-Authenticate: Basic")
        if not url.hostname:
            return _refuse(writer, "400 Bad Request")
        if not (target := await self._connect(url.hostname)):
            return _refuse(writer, "502 Bad Gateway")
        if method == "CONNECT":
            writer.write(b"HTTP/1.1 200 Connection established\r\n\r\n")
            return target
        # One request a connection, because the next one could be meant for another host.
        kept = [line for line in lines if not line.lower().startswith(("proxy-", "connection:"))]
        path = url._replace(scheme="", netloc="").geturl() or "/"
        head = [f"{method} {path} {version}", *kept, "Connection: close", "", ""]
        target[1].write("\r\n".join(head).encode("latin-1"))
        return target


def _basic(user: str, password: str) -> str:
    return "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()


def _refuse(writer: StreamWriter, status: str) -> None:
    writer.write(f"HTTP/1.1 {status}\r\nContent-Length: 0\r\nConnection: close\r\n\r\n".encode())


class SocksProxy(_Proxy):
    """SOCKS5 (RFC 1928) with optional user name and password (RFC 1929)."""

    VERSION = 5
    NO_LOGIN, PASSWORD_LOGIN, NO_ACCEPTABLE_LOGIN = 0, 2, 255
    CONNECT = 1
    IPV4, DOMAIN = 1, 3
    SUCCEEDED, HOST_UNREACHABLE = 0, 4

    async def _negotiate(self, reader: StreamReader, writer: StreamWriter) -> Streams | None:
        if not await self._log_in(reader, writer):
            return None
        _, command, _, address_type = await reader.readexactly(4)
        if address_type == self.DOMAIN:
            host = (await _read_counted(reader)).decode()
        else:
            host = str(ipaddress.ip_address(await reader.readexactly(4 if address_type == self.IPV4 else 16)))
        await reader.readexactly(2)  # The port.
        target = await self._connect(host) if command == self.CONNECT else None
        outcome = self.SUCCEEDED if target else self.HOST_UNREACHABLE
        writer.write(bytes([self.VERSION, outcome, 0, self.IPV4]) + bytes(6))
        return target

    async def _log_in(self, reader: StreamReader, writer: StreamWriter) -> bool:
        if await reader.readexactly(1) != bytes([self.VERSION]):
            return False
        method = self.PASSWORD_LOGIN if self.credentials else self.NO_LOGIN
        if method not in await _read_counted(reader):
            writer.write(bytes([self.VERSION, self.NO_ACCEPTABLE_LOGIN]))
            return False
        writer.write(bytes([self.VERSION, method]))
        if not self.credentials:
            return True
        login_version = await reader.readexactly(1)
        offered = ((await _read_counted(reader)).decode(), (await _read_counted(reader)).decode())
        accepted = offered == tuple(self.credentials)
        writer.write(login_version + (b"\x00" if accepted else b"\x01"))
        return accepted


async def _read_counted(reader: StreamReader) -> bytes:
    (length,) = await reader.readexactly(1)
    return await reader.readexactly(length)
