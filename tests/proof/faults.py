"""The seeded fault run: requests on all three platforms, under kills, outages, 429s and model errors."""

import argparse
import asyncio
import contextlib
import json
import random
import sqlite3
import sys
import time
from collections import Counter

from config.database import read_only
from tests.e2e import warm_start
from tests.e2e.faults.altered import alter
from tests.e2e.homehand import until
from tests.proof import counting
from tests.proof.owners import EFFECTS, KINDS, Model, Owner, Request
from tests.proof.world import conditions, scratch, world_in

SAFEGUARDS = ("commit", "dedupe", "journal", "approvals")
_DURING_THE_START = 0.15  # of the kills


class FaultRun:
    def __init__(self, world, seed, patience, rest):
        self._world, self._patience, self._rest = world, patience, rest
        # The plan depends on the seed alone. Timing decides in which order the others are drawn from.
        self._plan, self._chance = random.Random(seed), random.Random(seed + 1)
        self.owners = [Owner(seat, world.bot.home, self._chance, patience) for seat in world.seats]
        self.requests = {}  # and the owner of each
        self.faults = Counter()
        self.in_wechats_gap = 0
        self._outages = {}
        self._output = (world.bot.home.parent / "output.txt").open("ab")
        (world.bot.home / EFFECTS).mkdir()
        world.model.policy = self._model = Model(world.model, self._chance, fault_share=0.04)

    async def run(self, messages, kills):
        living = [asyncio.create_task(owner.live()) for owner in self.owners]
        try:
            for life in range(kills):
                wave = messages * (life + 1) // kills - len(self.requests)
                await self._live_and_die(wave)
                if life % 20 == 19:
                    print(f"{life + 1} kills, {len(self.requests)} requests", file=sys.stderr)
            await self._start()
            await self._until(lambda: not any(owner.open for owner in self.owners))
            self._redeliver(share=1, latest=20)
            await self._until(self._is_listening)
            deadline = time.monotonic() + max(self._patience, 20)
            await self._until(lambda: not self.unfinished() or time.monotonic() > deadline)
        finally:
            for task in living:
                task.cancel()
            await asyncio.gather(*self._outages.values())
            self._output.close()
        for task in living:
            with contextlib.suppress(asyncio.CancelledError):
                await task
        self.faults["model errors"] = self._model.faults

    async def _live_and_die(self, wave):
        plan, platforms = self._plan, self._world.platforms
        early, seconds = plan.random() < _DURING_THE_START, plan.random()
        await self._start()
        if not early:
            await self._until(lambda: sum(owner.open for owner in self.owners) <= len(self.owners) // 2)
            await self._until(self._is_listening)
            await asyncio.sleep(self._rest)
        if plan.random() < 0.2:
            self._begin_outage(plan.choice([*platforms]), plan.uniform(0.2, 3))
        if plan.random() < 0.3:
            self._throttle(plan.choice([*platforms]), plan.randint(1, 3))
        self._redeliver(share=0.06, latest=5)
        # The kill falls while the wave is arriving, or while it is being worked on.
        dying = asyncio.create_task(self._kill_after(seconds * (1.5 if early else 1)))
        for _ in range(wave):
            self._send_one()
            await asyncio.sleep(plan.random() * 0.03)
        await dying

    async def _kill_after(self, seconds):
        await asyncio.sleep(seconds)
        await self._world.bot.kill()
        self.faults["kills"] += 1
        await self._after_death()

    def _send_one(self):
        plan = self._plan
        owner, [kind] = plan.choice(self.owners), plan.choices([*KINDS], [*KINDS.values()])
        request = Request(f"m{len(self.requests):05}", kind, hurried=kind == "ask" and plan.random() < 0.5)
        self.requests[request.tag] = (request, owner)
        owner.give(request)

    async def _start(self):
        bot = self._world.bot
        bot.telegram.updates.forget_polls()
        bot.process = await warm_start.start([bot.program, "serve"], bot.env, self._output)

    async def _until(self, condition):
        """A process that ends by itself is counted, and started again."""
        bot = self._world.bot
        while await until(lambda: condition() or bot.process.returncode, timeout=60 + 20 * self._patience):
            if bot.process.returncode is None:
                return
            self.faults["crashes"] += 1
            await self._after_death()
            await self._start()

    def _is_listening(self):
        telegram, feishu, wechat = self._world.platforms.values()
        return telegram.updates.open_poll and feishu.sockets.clients and wechat.open_polls

    def unfinished(self):
        """While there is any, a repeat could still be on its way."""
        telegram, feishu, wechat = self._world.platforms.values()
        undelivered = wechat.waiting or telegram.updates.unconfirmed or feishu.sockets.unacknowledged
        tables = ("outbox", "jobs WHERE halted_at IS NULL", "inbox WHERE message IS NOT NULL")
        in_tables = [table.split()[0] for table in tables if self._rows(f"1 FROM {table}")]
        return in_tables + ["platforms"] * bool(undelivered)

    def _stored_ids(self):
        return {row.rpartition(":")[2] for row in self._rows("id FROM inbox")}

    def _rows(self, query):
        with contextlib.suppress(sqlite3.Error), read_only(self._world.bot.folder / "service.db") as database:
            return [row[0] for row in database.execute(f"SELECT {query}")]
        return []

    async def _after_death(self):
        """Only the batch that WeChat handed over last can have been in hand. Its senders write again."""
        wechat = self._world.platforms["wechat"]
        await until(lambda: not wechat.open_polls)
        in_hand, wechat.last_batch = wechat.last_batch, []
        stored = self._stored_ids()
        for message in {each["message_id"]: each for each in in_hand}.values():
            if str(message["message_id"]) not in stored:
                self.in_wechats_gap += 1
                owner = next(each for each in self.owners if each.seat.user == message["from_user_id"])
                owner.said.remove(message)
                wechat.waiting = [each for each in wechat.waiting if each is not message]
                owner.say(message["item_list"][0]["text_item"]["text"])

    def _begin_outage(self, name, seconds):
        async def outage(standin):
            await standin.go_down()
            await asyncio.sleep(seconds)
            await standin.come_up()

        if name not in self._outages or self._outages[name].done():
            self.faults["outages"] += 1
            self._outages[name] = asyncio.create_task(outage(self._world.platforms[name]))

    def _throttle(self, name, times):
        standin = self._world.platforms[name]
        self.faults["429s"] += times
        if name == "telegram":
            standin.fail(429, retry_after=1, times=times, methods=["sendMessage", "editMessageText"])
        elif name == "feishu":
            standin.fail(99991400, "send", "edit_card", status=429, retry_after=1, times=times)
        else:
            standin.fail("sendmessage", 429, times)

    def _redeliver(self, share, latest):
        """Only what the bot has stored, or a redelivery would make good a loss before it is counted."""
        stored = self._stored_ids()
        for owner in self.owners:
            for message in owner.said[-latest:]:
                if self._chance.random() < share and owner.seat.id_of(message) in stored:
                    self.faults["redeliveries"] += 1
                    owner.seat.standin.redeliver(message)


async def fault_run(folder, *, messages, kills, seed, owners_each=4, patience=120, rest=0, **alterations):
    async with world_in(folder, owners_each) as world:
        if alterations:
            alter(world.bot, **alterations)
        run = FaultRun(world, seed, patience, rest)
        await run.run(messages, kills)
        for name, standin in world.platforms.items():
            (folder / f"{name}.txt").write_text(standin.transcript())
        return counting.count(run, world)


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.proof.faults", description=__doc__)
    parser.add_argument("--messages", type=int, default=2000)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--rest", type=float, default=0, help="Seconds from connecting to the next wave.")
    parser.add_argument("--without", choices=SAFEGUARDS, help="Take a safeguard out, to see it counted.")
    parser.add_argument("--keep", metavar="FOLDER", help="Leave the chats and the home folder in a new one.")
    given, began = parser.parse_args(), time.monotonic()
    if not 1 <= given.kills <= given.messages:
        parser.error("--kills is from 1 to --messages")
    alterations = {f"{given.without}_taken_out": True} if given.without else {}
    with scratch(given.keep) as folder:
        sizes = {"messages": given.messages, "kills": given.kills, "seed": given.seed, "rest": given.rest}
        counts = asyncio.run(fault_run(folder, **sizes, **alterations))
    print(json.dumps(vars(counts), indent=2))
    print(f"{time.monotonic() - began:.0f} s. {conditions()}")
    sys.exit(bool(counts.broken_promises))


if __name__ == "__main__":
    main()
