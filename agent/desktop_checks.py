"""Trying the desktop's eyes and hands for `homehand doctor`, without touching anything."""

from desktop.desktop import Desktop
from desktop.protocol import SystemUnsupported

__all__ = ["SystemUnsupported", "check_capture", "check_input"]


async def check_capture() -> tuple[int, int]:
    """The screen's size. The picture is thrown away."""
    desktop = Desktop({})
    try:
        frame = await desktop.look()
        return frame.width, frame.height
    finally:
        await desktop.close()


async def check_input() -> None:
    desktop = Desktop({})
    try:
        await desktop.check_input()
    finally:
        await desktop.close()
