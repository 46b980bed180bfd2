import asyncio

from bot.background import Background


async def test_work_started_after_the_end_never_runs():
    background, ran = Background(), []

    async def work():
        ran.append(True)

    await background.close()
    await asyncio.wait([background.start(work())])
    assert ran == []
