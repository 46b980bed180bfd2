"""Which proxy, if any, a request goes through."""

import ipaddress
import urllib.request
from urllib.parse import urlsplit

from config.language import Phrase, PlainError

_SCHEMES = {"http": "http", "https": "https", "socks": "socks5", "socks5": "socks5", "socks5h": "socks5h"}
_BAD_ENVIRONMENT = Phrase(
    "The proxy in the environment ({variable}) {problem}.",
    "环境变量 {variable} 中的代理地址有误：{problem}。",
)


def normalise_proxy(address: str) -> str:
    """The form that the HTTP clients accept, from the forms that proxy tools print."""
    parts = urlsplit(address if "://" in address else f"http://{address}")
    try:
        usable = parts.scheme in _SCHEMES and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise ValueError("must look like http://HOST:PORT or socks5://HOST:PORT")
    return f"{_SCHEMES[parts.scheme]}://{parts.netloc}"


def proxy_for(url: str, own: str | None, general: str | None) -> str | None:
    """A table's own proxy always applies ("" is none). The general or the system's skips loopback."""
    if own is not None:
        return own or None
    target = urlsplit(url)
    if _is_loopback(target.hostname or ""):
        return None
    if general is not None:
        return general or None
    system = urllib.request.getproxies()
    kind = target.scheme if system.get(target.scheme) else "all"
    if not system.get(kind) or urllib.request.proxy_bypass(target.netloc):
        return None
    try:
        return normalise_proxy(system[kind].strip())
    except ValueError as error:
        raise PlainError(_BAD_ENVIRONMENT.format(variable=f"{kind.upper()}_PROXY", problem=error)) from None


def _is_loopback(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
    return address.is_loopback or address.is_unspecified
