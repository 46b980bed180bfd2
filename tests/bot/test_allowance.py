import time

import pytest

from bot.delivery.allowance import SCHEMA, Allowances
from channels.messages import Chat, Incoming
from channels.protocol import Quota
from config.database import Database

CHAT, QUOTA = Chat(channel="wechat", id="owner"), Quota(messages=10, seconds=86_400)


@pytest.fixture
async def database(tmp_path):
    async with Database.open(tmp_path / "service.db", [SCHEMA]) as opened:
        yield opened


def renewing(database, allowances):
    writes = database.batch()
    allowances.renew(writes, Incoming(id="1", chat=CHAT, sender="owner", sent_at=time.time()))
    return writes


async def send(database, allowances, count):
    writes = database.batch()
    for _ in range(count):
        allowances.spend(writes, CHAT)
    await writes.commit()


async def test_there_is_no_new_room_until_the_message_has_had_its_effect(database):
    allowances = Allowances(database)
    await renewing(database, allowances).commit()
    await send(database, allowances, 10)
    routing = renewing(database, allowances)
    assert allowances.of(CHAT).left(QUOTA) == 0
    await routing.commit()
    assert allowances.of(CHAT).left(QUOTA) == 10
    await (restarted := Allowances(database)).restore()
    assert restarted.of(CHAT).left(QUOTA) == 10


async def test_what_is_sent_meanwhile_counts_against_the_new_room(database):
    allowances = Allowances(database)
    await renewing(database, allowances).commit()
    await send(database, allowances, 5)
    routing = renewing(database, allowances)
    await send(database, allowances, 2)
    await routing.commit()
    assert allowances.of(CHAT).left(QUOTA) == 8
