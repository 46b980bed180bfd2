"""Showing the QR code whose scan makes a person the owner."""

import asyncio

from bot.display import one_line
from bot.link import Link
from bot.pairing import LIFETIME_SECONDS, Pairing
from bot.setup.console import tell
from bot.setup.qr import show_qr
from channels.messages import Incoming
from channels.protocol import Unreachable
from channels.telegram.channel import TelegramChannel
from config.home import Home
from config.language import Phrase
from config.settings_file import load_settings, update_settings

_SCAN = Phrase(
    "Scan this with your phone's camera, or open the link, and tap Start.\n"
    "Whoever does so controls this computer. It works once, for {minutes} minutes.\n{link}",
    "用手机相机扫描二维码（或打开链接），然后点击 Start。\n"
    "扫码的人将可以控制这台电脑。只能使用一次，{minutes} 分钟内有效。\n{link}",
)
_PAIRED = Phrase(
    "{name} (id {id}) is now an owner. Homehand is serving.",
    "{name}（ID {id}）已成为主人。Homehand 正在运行。",
)
_EXPIRED = Phrase(
    "The code has expired. For a new one, press Ctrl+C and run `homehand bind telegram`.",
    "二维码已过期。请按 Ctrl+C，再运行 `homehand bind telegram` 获取新的。",
)


async def offer_pairing(home: Home, channel: TelegramChannel, link: Link) -> None:
    def store_owner(message: Incoming) -> None:
        telegram = load_settings(home.settings_file).telegram
        owners = dict.fromkeys([*(telegram.allowed_users if telegram else ()), message.sender])
        update_settings(home.settings_file, {"telegram": {"allowed_users": [int(owner) for owner in owners]}})
        tell(_PAIRED.format(name=one_line(message.sender_name), id=message.sender))

    username = await _username(channel)
    link.pairing = pairing = Pairing(store_owner)
    address = f"https://t.me/{username}?start={pairing.code}"
    show_qr(address)
    tell(_SCAN.format(minutes=LIFETIME_SECONDS // 60, link=address))
    await asyncio.sleep(LIFETIME_SECONDS)
    if not pairing.used:
        tell(_EXPIRED)


async def _username(channel: TelegramChannel) -> str:
    while True:
        try:
            return await channel.identify()
        except Unreachable:  # the poller is logging why
            await asyncio.sleep(2)
