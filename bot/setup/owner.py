"""Showing the code that makes a person an owner, and waiting until someone has used it."""

import asyncio
import time

from bot import platforms
from bot.display import one_line
from bot.pairing import LIFETIME_SECONDS, Pairing
from bot.setup.console import tell
from bot.setup.qr import show_qr
from channels.protocol import Unreachable
from config.home import Home
from config.language import Phrase
from config.settings import PLATFORMS, Settings

_SCAN = Phrase(
    "Scan this with your phone's camera, or open the link, and tap Start.\n"
    "Whoever does so controls this computer. It works once, for {minutes} minutes.\n{link}",
    "用手机相机扫描二维码（或打开链接），然后点击 Start。\n"
    "扫码的人将可以控制这台电脑。只能使用一次，{minutes} 分钟内有效。\n{link}",
)
_SEND = Phrase(
    "In {platform}, send the bot this line in a private chat.\n"
    "Whoever does so controls this computer. It works once, for {minutes} minutes.\n\n    /start {code}\n",
    "在 {platform} 中私聊机器人，发送下面这一行。\n"
    "发送的人将可以控制这台电脑。只能使用一次，{minutes} 分钟内有效。\n\n    /start {code}\n",
)
_PAIRED = Phrase("{who} is now an owner. Homehand is serving.", "{who} 已成为主人。Homehand 正在运行。")
_EXPIRED = Phrase(
    "The code has expired. For a new one, run `homehand bind {name}`.",
    "配对码已过期。运行 `homehand bind {name}` 获取新的。",
)


async def offer_pairing(home: Home, settings: Settings, name: str) -> bool:
    """True once someone has become an owner. A service on this home folder must be running."""
    pairing, minutes = Pairing(home, name), LIFETIME_SECONDS // 60
    username = await _telegram_username(settings) if name == "telegram" else ""
    code, deadline = pairing.offer(), time.time() + LIFETIME_SECONDS
    try:
        if username:
            show_qr(address := f"https://t.me/{username}?start={code}")
            tell(_SCAN.format(minutes=minutes, link=address))
        else:
            tell(_SEND.format(platform=PLATFORMS[name], minutes=minutes, code=code))
        while not (owner := pairing.redeemed_by()) and time.time() < deadline:
            await asyncio.sleep(0.2)
    finally:
        pairing.withdraw()
    if owner:
        tell(_PAIRED.format(who=f"{one_line(owner[1])} (id {owner[0]})".lstrip()))
    else:
        tell(_EXPIRED.format(name=name))
    return owner is not None


async def _telegram_username(settings: Settings) -> str:
    assert settings.telegram
    told = None
    while True:
        try:
            return await platforms.identify(settings.telegram, settings.proxy)
        except Unreachable as error:
            if error.phrase != told:
                tell(told := error.phrase)
            await asyncio.sleep(2)
