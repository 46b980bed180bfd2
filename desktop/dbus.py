"""Finding the D-Bus buses and calling a method on one. Importing this loads dbus-fast."""

import asyncio
import os
from collections.abc import Mapping
from typing import Any

from dbus_fast import DBusError, Message, MessageFlag, MessageType
from dbus_fast.aio import MessageBus

DAEMON = ("org.freedesktop.DBus", "/org/freedesktop/DBus")
Address = tuple[str, str]
"""A bus name and an object's path."""


def session_address(env: Mapping[str, str]) -> str:
    """Empty if there is none."""
    runtime = env.get("XDG_RUNTIME_DIR")
    return env.get("DBUS_SESSION_BUS_ADDRESS") or (f"unix:path={runtime}/bus" if runtime else "")


def system_address(env: Mapping[str, str]) -> str:
    return env.get("DBUS_SYSTEM_BUS_ADDRESS") or "unix:path=/var/run/dbus/system_bus_socket"


async def call(
    bus: MessageBus, to: Address, method: str, signature: str = "", *arguments: Any, autostart: bool = True
) -> Any:
    """`method` includes its interface. Returns the answer's first value, if it has one. Raises DBusError."""
    interface, _, member = method.rpartition(".")
    flags = MessageFlag.NONE if autostart else MessageFlag.NO_AUTOSTART
    message = Message(*to, interface, member, flags=flags, signature=signature, body=list(arguments))
    asked = asyncio.create_task(bus.call(message))
    try:
        reply: Message | None = await asyncio.shield(asked)
    except asyncio.CancelledError:
        asked.add_done_callback(_close_descriptors)
        raise
    if reply is None:
        raise EOFError("the connection was closed")
    first = reply.body[0] if reply.body else None
    if reply.message_type is MessageType.ERROR:
        raise DBusError(reply.error_name or "", str(first or reply.error_name))
    return reply.unix_fds[reply.body[0]] if reply.signature == "h" else first


async def read_property(bus: MessageBus, of: Address, interface: str, name: str) -> Any:
    return (await call(bus, of, "org.freedesktop.DBus.Properties.Get", "ss", interface, name)).value


def plain(options: dict[str, Any]) -> dict[str, Any]:
    return {name: variant.value for name, variant in options.items()}


def _close_descriptors(asked: asyncio.Task[Message]) -> None:
    """Of an answer that nobody waits for any more. One from logind would keep the computer awake for good."""
    if not asked.cancelled() and not asked.exception() and (reply := asked.result()):
        for descriptor in reply.unix_fds:
            os.close(descriptor)
