import contextlib

import pytest

from tests.standins.feishu import FeishuStandin
from tests.standins.wechat import WeChatStandin


@contextlib.asynccontextmanager
async def _serving(kind, name, bot):
    async with kind() as standin:
        bot.settings[name] = standin.table
        yield standin
        await bot.stop()
    print(standin.transcript())
    assert standin.secret not in bot.output
    assert standin.refusals == []


@pytest.fixture
async def feishu(bot):
    async with _serving(FeishuStandin, "feishu", bot) as standin:
        yield standin


@pytest.fixture
async def wechat(bot):
    async with _serving(WeChatStandin, "wechat", bot) as standin:
        yield standin


@pytest.fixture(params=["telegram", "feishu", "wechat"])
def chat(request, bot):
    """Each platform in turn, and it alone."""
    if request.param != "telegram":
        del bot.settings["telegram"]
    return request.getfixturevalue(request.param)
