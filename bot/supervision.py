"""Telling systemd that the service is ready, alive, and stopping (the sd_notify protocol)."""

import asyncio
import logging
import os
import socket

log = logging.getLogger(__name__)


async def keep_supervisor_informed() -> None:
    """Run until cancelled. The beat comes from the event loop, so a stuck loop gets the service restarted."""
    # Taken out of the environment, or a child process could speak for the service.
    address = os.environ.pop("NOTIFY_SOCKET", "")
    period = _beat_seconds(os.environ.pop("WATCHDOG_USEC", ""), os.environ.pop("WATCHDOG_PID", ""))
    _notify(address, "READY=1")
    try:
        while address and period:
            await asyncio.sleep(period)
            _notify(address, "WATCHDOG=1")
        await asyncio.Event().wait()
    finally:
        _notify(address, "STOPPING=1")


def _beat_seconds(microseconds: str, watched_process: str) -> float:
    if not microseconds.isdecimal() or watched_process not in ("", str(os.getpid())):
        return 0
    return int(microseconds) / 2_000_000


def _notify(address: str, state: str) -> None:
    if os.name != "posix" or not address.startswith(("/", "@")):
        return
    try:
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as line:
            line.setblocking(False)
            line.sendto(state.encode(), "\0" + address[1:] if address.startswith("@") else address)
    except OSError as error:
        log.warning("Could not tell systemd %s: %s", state, error)
