"""One set of certificates for the adapters that use httpx."""

import ssl
from functools import cache

import httpx


@cache
def certificates() -> ssl.SSLContext:
    return httpx.create_ssl_context()


def context_for(address: str) -> ssl.SSLContext:
    """Loading the certificates takes longer than the rest of a client, so only TLS pays for it."""
    return certificates() if address.startswith("https:") else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
