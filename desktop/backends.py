"""Choosing the back end for this computer."""

from __future__ import annotations

import os
import sys

from config.language import Phrase
from desktop.displays import is_wayland
from desktop.logins import Login
from desktop.protocol import Backend, DesktopUnavailable, SystemUnsupported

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
    "There is no desktop to use, because this user is not logged in to one; "
    "I will find it after the next login.",
    "没有可用的桌面，因为这个用户还没有登录图形桌面；登录之后我会自动找到它。",
)
_NOT_OURS = Phrase(
    "There is no desktop to use: the display belongs to another user.",
    "没有可用的桌面：这个显示器属于另一个用户。",
)
_OTHER_SYSTEMS = {"win32": "Windows", "cygwin": "Windows", "darwin": "macOS"}


def connect(login: Login) -> Backend:
    if system := _OTHER_SYSTEMS.get(sys.platform):
        raise SystemUnsupported(_OTHER_SYSTEM.format(system=system))
    login.follow()
    if is_wayland(os.environ):
        raise DesktopUnavailable(WAYLAND)
    display = os.environ.get("DISPLAY")
    if not display:
        raise DesktopUnavailable(_NOT_OURS if login.met_another_users else _NO_DISPLAY)

    from desktop.x11.backend import X11Backend

    return X11Backend(display)
