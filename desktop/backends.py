"""Choosing the back end for this computer."""

from __future__ import annotations

import os
import sys

from config.language import Phrase
from desktop.protocol import Backend, DesktopUnavailable

WAYLAND = Phrase(
    "This desktop runs Wayland, which I cannot control yet; "
    'log out and choose an "Xorg" or "X11" session on the login screen.',
    "这个桌面运行的是 Wayland，我暂时还不能控制；请注销后在登录界面选择“Xorg”或“X11”会话。",
)
_OTHER_SYSTEM = Phrase(
    "Desktop control is not supported on {system} yet, only on Linux with X11.",
    "暂时还不支持控制 {system} 的桌面，目前只支持 Linux 的 X11。",
)
_NO_DISPLAY = Phrase(
    "There is no desktop to use, because Homehand was started outside one (DISPLAY is not set).",
    "没有可用的桌面，因为 Homehand 不是在图形桌面里启动的（没有设置 DISPLAY）。",
)
_OTHER_SYSTEMS = {"win32": "Windows", "cygwin": "Windows", "darwin": "macOS"}


def connect() -> Backend:
    if system := _OTHER_SYSTEMS.get(sys.platform):
        raise DesktopUnavailable(_OTHER_SYSTEM.format(system=system))
    # Wayland sessions set DISPLAY too, but through it only a few old programs can be seen.
    session = os.environ.get("XDG_SESSION_TYPE")
    if session == "wayland" or (session != "x11" and os.environ.get("WAYLAND_DISPLAY")):
        raise DesktopUnavailable(WAYLAND)
    display = os.environ.get("DISPLAY")
    if not display:
        raise DesktopUnavailable(_NO_DISPLAY)

    from desktop.x11.backend import X11Backend

    return X11Backend(display)
