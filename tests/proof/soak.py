"""The soak: one process through many messages and desktop steps, with what it uses after each round."""

import argparse
import asyncio
import itertools
import re
import statistics
import sys
import time
from dataclasses import dataclass

import psutil

from agent.transcript import IN_MEMORY
from config.database import read_only
from tests.e2e.homehand import until
from tests.proof.world import conditions, scratch, world_in
from tests.standins.desktop import VirtualDesktop
from tests.standins.model import call
from tests.standins.policies import act, finish, key, typed

STEPS_A_TASK = 20
# Far below the defaults, so that the soak reaches each of them.
MEGABYTES = {"records": 20, "snapshots": 0.2, "undo": 1}
PAST_MEGABYTES = 5
_LIMITS = {
    "records": {"max_megabytes": MEGABYTES["records"]},
    "context": {"snapshot_megabytes": MEGABYTES["snapshots"]},
    "undo": {"max_megabytes": MEGABYTES["undo"]},
    "session": {"max_megabytes": PAST_MEGABYTES},
}
# How much more the last quarter may use than the second. The first fills caches and sessions.
_FLAT = {"memory": 1.1, "files": 1.1, "threads": 1.2, "reply": 1.5, "cpu": 1.5, "step": 1.5}
_UNDER_WAY = ("jobs", "effects", "approvals", "outbox", "transcripts WHERE conversation GLOB '*/*'")
_FILLER = "It is in the second drawer, with the other papers. " * 4


@dataclass
class Round:
    memory: float  # MiB
    files: int
    threads: int
    reply: float  # median ms from a message to its reply
    cpu: float  # ms a message
    step: float  # median ms from the model's reply to its next request
    database: float  # MB, like the rest
    past: float  # the text of raw events and of the messages that no model will be sent again
    records: float
    snapshots: float
    undo: float


class Soak:
    def __init__(self, world):
        self._world = world
        self._numbers = itertools.count()
        self._steps_left, self._asked_at, self._word, self._arrived = 0, [], "", False
        world.model.policy = self._answer

    def _answer(self, asked):
        self._world.model.requests.clear()
        if not asked.tool_names:
            return "They talked about papers."
        if "act" not in asked.tool_names:
            wanted = re.search(r"look (\d+)", asked.last_text)
            tag = re.findall(r"(?:ask|look|ran) (\d+)", asked.last_text)[-1]
            return call("shell", command=f"echo ran {tag}") if wanted else f"{_FILLER}reply {tag}."
        self._asked_at.append(asked.at)
        if not self._steps_left:
            # The last word replaces the others, so it shows that keys and text both arrive.
            self._arrived = f'= "{self._word}"' in asked.last_text
            return finish("typed it all")
        self._steps_left -= 1
        self._word = f"word{next(self._numbers)} "
        return act(typed(self._word)) if self._steps_left else act(key("ctrl+a"), typed(self._word))

    async def round(self, messages, steps):
        process = psutil.Process(self._world.bot.process.pid)
        cpu = sum(process.cpu_times()[:2])
        replies = [await self._message() for _ in range(messages)]
        cpu = sum(process.cpu_times()[:2]) - cpu
        step_times = [each for _ in range(steps // STEPS_A_TASK) for each in await self._desktop_task()]
        await until(lambda: not self.left_over())
        folder = self._world.bot.folder
        return Round(
            memory=process.memory_info().rss / 2**20,
            files=process.num_fds(),
            threads=process.num_threads(),
            reply=statistics.median(replies) * 1000,
            cpu=cpu / messages * 1000,
            step=statistics.median(step_times or [0]) * 1000,
            database=(folder / "service.db").stat().st_size / 1e6,
            past=_past_megabytes(folder / "service.db"),
            **{name: _megabytes(folder / name) for name in MEGABYTES},
        )

    async def _message(self):
        """Of a hundred, one changes a file, four have a command run and four are /status."""
        number = next(self._numbers)
        seat = self._world.seats[number % len(self._world.seats)]
        text, expected = f"ask {number}", f"reply {number}."
        if number % 100 == 0:
            text, expected = (
                "/sh head -c 50000 /dev/urandom > data",
                "exit",
            )
        elif number % 25 == 1:
            text = f"look {number}"
        elif number % 25 == 2:
            text, expected = "/status", "Model:"
        elif number % 1000 == 3:
            text, expected = "/new", "New session"
        return await self._ask(seat, text, expected)

    async def _desktop_task(self):
        self._steps_left, self._asked_at = STEPS_A_TASK, []
        await self._ask(self._world.seats[0], "/solo type some words", "typed it all", timeout=300)
        assert not self._steps_left and self._arrived, "What was typed is not in the window"
        return [later - earlier for earlier, later in itertools.pairwise(self._asked_at)]

    async def _ask(self, seat, text, expected, timeout=60):
        began = time.monotonic()
        seat.say(text)
        while (
            "Asking because"
            in (
                sent := await seat.standin.expect(re.compile(f"{expected}|Asking because"), timeout=timeout)
            ).text
        ):
            seat.say("/allow " + re.search(r"/allow (\w+)", sent.text + str(sent.buttons))[1])
        if len(seat.standin.sent) > 200:  # or the stand-in would grow slower, and not the bot
            del seat.standin.sent[:100]
        return sent.at - began

    def left_over(self):
        with read_only(self._world.bot.folder / "service.db") as database:
            return [table for table in _UNDER_WAY if database.execute(f"SELECT 1 FROM {table}").fetchone()]


def _megabytes(folder):
    """Of the undo store, the content that its limit counts."""
    files = folder.rglob("content*" if folder.name == "undo" else "*")
    return sum(path.stat().st_size for path in files if path.is_file()) / 1e6


def _past_megabytes(path):
    open_sessions = "SELECT session FROM chats"
    with read_only(path) as database:
        said = database.execute("SELECT total(length(text)) FROM events").fetchone()[0]
        spent = database.execute(
            "SELECT total(length(message)) FROM (SELECT *,"
            " rank() OVER (PARTITION BY conversation ORDER BY position DESC) AS age FROM transcripts)"
            f" WHERE age > ? OR conversation NOT IN ({open_sessions})",
            (IN_MEMORY,),
        ).fetchone()[0]
    return (said + spent) / 1e6


def faults_in(rounds):
    quarter = len(rounds) // 4
    early, late = rounds[quarter : 2 * quarter], rounds[-quarter:]
    found = []
    for name, most in _FLAT.items():
        before, after = (statistics.median(getattr(each, name) for each in part) for part in (early, late))
        if after > before * most:
            found.append(f"{name} grew from {before:.4g} to {after:.4g}")
    for name, limit in (MEGABYTES | {"past": PAST_MEGABYTES * 1.2}).items():  # it is pruned once a minute
        if (largest := max(getattr(each, name) for each in rounds)) > limit:
            found.append(f"{name} took {largest:.3g} MB, and the limit is {limit}")
        elif not largest:
            found.append(f"{name} stayed empty, so its limit was not tried")
    return found


async def soak(folder, *, messages, steps, rounds):
    with VirtualDesktop(folder, accessibility=True) as desktop:
        desktop.launch("mousepad", "--disable-server")
        desktop.wait_for_window("Mousepad")
        async with world_in(folder) as world:
            bot, soaking, measured = world.bot, Soak(world), []
            bot.env = dict(desktop.env)
            bot.configure(desktop={"ocr": False}, **_LIMITS)
            await bot.launch("serve")
            await until(lambda: bot.output.count("is connected") == 3, timeout=60)
            print("| Round |", " | ".join(Round.__annotations__), "|")
            for number in range(1, rounds + 1):
                measured.append(await soaking.round(messages // rounds, steps // rounds))
                print(
                    f"| {number} |",
                    " | ".join(f"{v:.4g}" for v in vars(measured[-1]).values()),
                    "|",
                    flush=True,
                )
            return measured, [line for line in bot.output.splitlines() if " INFO " not in line]


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.proof.soak", description=__doc__)
    parser.add_argument("--messages", type=int, default=20_000)
    parser.add_argument("--steps", type=int, default=2000, help=f"In tasks of {STEPS_A_TASK}.")
    parser.add_argument("--rounds", type=int, default=20)
    parser.add_argument("--keep", metavar="FOLDER", help="Leave the home folder in a new one.")
    given, began = parser.parse_args(), time.monotonic()
    if given.rounds < 4:
        parser.error("it takes 4 rounds to compare two quarters")
    if given.messages < given.rounds or given.steps % (given.rounds * STEPS_A_TASK):
        parser.error(f"each round needs a message, and a multiple of {STEPS_A_TASK} steps")
    with scratch(given.keep) as folder:
        rounds, logged = asyncio.run(
            soak(folder, messages=given.messages, steps=given.steps, rounds=given.rounds)
        )
    print("\n".join((faults := faults_in(rounds) + logged[:20]) or ["All flat, and within the limits."]))
    print(f"{time.monotonic() - began:.0f} s. {conditions()}")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
