"""From a platform's settings to its adapter. A platform's libraries load only if it is used."""

import tempfile
from pathlib import Path

from channels import notebook
from channels.protocol import Channel
from config.database import Database
from config.proxy import proxy_for
from config.settings import FeishuSettings, PlatformSettings, TelegramSettings, WeChatSettings


def open_channel(table: PlatformSettings, general_proxy: str | None, database: Database) -> Channel:
    proxy = proxy_for(table.api_url, table.proxy, general_proxy)
    if isinstance(table, TelegramSettings):
        from channels.telegram.channel import TelegramChannel

        return TelegramChannel(table, proxy)
    if isinstance(table, FeishuSettings):
        from channels.feishu.channel import FeishuChannel

        return FeishuChannel(table, proxy, notebook.Notebook(database, "feishu"))
    assert isinstance(table, WeChatSettings)
    from channels.wechat.channel import WeChatChannel

    return WeChatChannel(table, proxy, notebook.Notebook(database, "wechat"))


async def identify(table: PlatformSettings, general_proxy: str | None) -> str:
    """The bot's name, or PlainError. It leaves the service's own records alone."""
    with tempfile.TemporaryDirectory() as folder:
        async with Database.open(Path(folder) / "scratch.db", [notebook.SCHEMA]) as database:
            channel = open_channel(table, general_proxy, database)
            try:
                return await channel.identify()
            finally:
                await channel.close()
