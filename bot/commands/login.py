"""/login: a WeChat login from the phone."""

import asyncio
import importlib
from functools import partial

from bot.commands.turn import Turn
from config.language import Phrase

_PRIVATE_ONLY = Phrase(
    "Send /login in a private chat: whoever scans its code controls this computer.",
    "请在私聊中发送 /login：扫码的人将可以控制这台电脑。",
)
_USAGE = Phrase(
    "/login sends a WeChat QR code. If WeChat then shows digits, send them like this: /login 123456",
    "/login 会发送微信二维码。如果微信随后显示数字，请这样发送：/login 123456",
)
_CHECKING = Phrase("Checking the digits…", "正在核对数字……")
_NOT_WAITING = Phrase(
    "No login is waiting for digits. /login sends a new WeChat code.",
    "没有正在等待数字的登录。发送 /login 获取新的微信二维码。",
)


async def login(turn: Turn) -> None:
    await asyncio.to_thread(importlib.import_module, "bot.relogin")  # it loads WeChat's libraries
    from bot import relogin
    from channels.wechat.login import digits_in

    if not turn.message.chat.private:
        turn.send(_PRIVATE_ONLY)
    elif turn.argument.strip(" .。\n").lower() in ("", "wechat", "微信"):
        turn.writes.after_commit(partial(relogin.start_login, turn.parts, turn.message.chat))
    elif not (digits := digits_in(turn.argument)):
        turn.send(_USAGE)
    else:
        turn.send(_CHECKING if relogin.give_digits(turn.parts, digits) else _NOT_WAITING)
