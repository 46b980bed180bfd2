"""Start time and memory with Telegram alone, and with all three platforms on."""

import argparse
import asyncio
import statistics
import tempfile
import time
from pathlib import Path

import psutil

from tests.bench import machine
from tests.bench.measure import MESSAGES
from tests.e2e.homehand import Homehand, until
from tests.standins.feishu import FeishuStandin
from tests.standins.model import ModelStandin
from tests.standins.telegram import TelegramStandin
from tests.standins.wechat import WeChatStandin

ROWS = ("Start to Telegram's first poll, s", "Start to a reply on each, s", "Memory, MiB")


async def measure(folder: Path, all_three: bool) -> tuple[float, float, float]:
    async with (
        TelegramStandin() as telegram,
        FeishuStandin() as feishu,
        WeChatStandin() as wechat,
        ModelStandin() as model,
    ):
        model.policy = "An answer."
        bot = Homehand(folder, telegram, model)
        chats = [telegram, feishu, wechat] if all_three else [telegram]
        bot.configure(**({"feishu": feishu.table, "wechat": wechat.table} if all_three else {}))
        for chat in chats:
            chat.say("A question")
        started = time.monotonic()
        await bot.launch("serve")
        try:
            await asyncio.gather(*(chat.expect("An answer.") for chat in chats))
            replied = time.monotonic() - started
            polled = next(call.at for call in telegram.calls if call.method == "getUpdates") - started
            await until(lambda: bot.output.count("is connected") == len(chats))
            for number in range(MESSAGES):
                chats[number % len(chats)].say("A question")
                await chats[number % len(chats)].expect("An answer.")
            return polled, replied, psutil.Process(bot.process.pid).memory_info().rss / 2**20
        finally:
            await bot.stop()


async def median_of(rounds: int, all_three: bool) -> list[float]:
    samples = []
    for _ in range(rounds + 1):
        with tempfile.TemporaryDirectory() as folder:
            samples.append(await measure(Path(folder), all_three))
    # The first round only warms the caches.
    return [statistics.median(column) for column in zip(*samples[1:], strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tests.bench.platforms", description=__doc__)
    parser.add_argument("--rounds", type=int, default=5, choices=range(1, 100), metavar="N")
    rounds = parser.parse_args().rounds
    alone, together = (asyncio.run(median_of(rounds, all_three)) for all_three in (False, True))
    print("| | Telegram alone | All three |\n|---|---|---|")
    for title, one, three in zip(ROWS, alone, together, strict=True):
        print(f"| {title} | {one:.3g} | {three:.3g} |")
    print(f"\nMedians of {rounds} rounds. {machine.hardware()}.")


if __name__ == "__main__":
    main()
