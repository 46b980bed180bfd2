"""The ground that the figures stand on: hardware, the disk, and a network with only loopback."""

import fcntl
import os
import platform
import re
import shutil
import socket
import statistics
import struct
import subprocess
import time
from pathlib import Path

import psutil

_SIOCSIFFLAGS, _IFF_UP = 0x8914, 0x1


def hardware() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.+)", cpuinfo.read_text()) if cpuinfo.exists() else None
    return (
        f"{named[1] if named else platform.machine()}, {os.cpu_count()} cores, "
        f"{psutil.virtual_memory().total / 2**30:.0f} GiB, {platform.system()}, "
        f"Python {platform.python_version()}"
    )


def filesystem(folder: Path) -> str:
    mounts = [mount for mount in psutil.disk_partitions(all=True) if folder.is_relative_to(mount.mountpoint)]
    # Of two mounts on one point, the later covers the earlier.
    return max(reversed(mounts), key=lambda mount: len(mount.mountpoint)).fstype


def fsync_seconds(folder: Path) -> float:
    """The median cost of appending a page and syncing it, which is what a commit does."""
    samples = []
    with (folder / "fsync-probe").open("wb", buffering=0) as file:
        for _ in range(50):
            started = time.perf_counter()
            file.write(os.urandom(4096))
            os.fsync(file.fileno())
            samples.append(time.perf_counter() - started)
    return statistics.median(samples)


def isolating_command() -> list[str] | None:
    """The prefix that runs a command in a network namespace of its own, if this machine allows one."""
    if not shutil.which("unshare"):
        return None
    prefix = ["unshare", "-n" if os.geteuid() == 0 else "-rn"]
    return prefix if subprocess.run([*prefix, "true"], capture_output=True).returncode == 0 else None


def has_only_loopback() -> bool:
    # Kernels put tunnel devices into every namespace, but they are down.
    return all(name == "lo" or not stats.isup for name, stats in psutil.net_if_stats().items())


def bring_up_loopback() -> None:
    """In a new namespace it starts out down."""
    if not psutil.net_if_stats()["lo"].isup:
        with socket.socket() as control:
            fcntl.ioctl(control, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))
