"""The cookie that gets a client into an X server. Loads no X library."""

import socket
import struct
from collections.abc import Iterator, Mapping
from pathlib import Path

_COOKIE = b"MIT-MAGIC-COOKIE-1"
_ANY_HOST = 0xFFFF


def cookie_file(variables: Mapping[str, str]) -> Path:
    return Path(variables.get("XAUTHORITY") or Path.home() / ".Xauthority")


def find_cookie(variables: Mapping[str, str], display_number: str) -> tuple[bytes, bytes]:
    try:
        raw = cookie_file(variables).read_bytes()
    except OSError:
        return b"", b""  # Many servers admit their own user without a cookie.
    this_host = socket.gethostname().encode()
    for family, (host, number, scheme, cookie) in _authority_entries(raw):
        fits = (family == _ANY_HOST or host == this_host) and number in (b"", display_number.encode())
        if fits and scheme == _COOKIE:
            return scheme, cookie
    return b"", b""


def admits(server: socket.socket, scheme: bytes, cookie: bytes) -> bool:
    """Open the protocol, version 11.0. The first byte of the answer is 1 for success."""
    padded = b"".join(field + bytes(-len(field) % 4) for field in (scheme, cookie))
    server.sendall(struct.pack("<cxHHHHxx", b"l", 11, 0, len(scheme), len(cookie)) + padded)
    return server.recv(1) == b"\1"


def _authority_entries(raw: bytes) -> Iterator[tuple[int, list[bytes]]]:
    """Each entry is a two-byte family and four strings, each after its two-byte length."""
    while raw:
        family, raw = int.from_bytes(raw[:2]), raw[2:]
        fields = []
        for _ in range(4):
            end = 2 + int.from_bytes(raw[:2])
            fields.append(raw[2:end])
            raw = raw[end:]
        yield family, fields
