"""The `homehand` command in a world that is altered, or with one of its safeguards taken out."""

import asyncio
import ctypes
import json
import os
import re
import signal
import time
from pathlib import Path

_VARIABLE = "ALTERATIONS"


def alter(bot, **alterations):
    """For its next starts. Each keyword names a function below, and gives its argument."""
    bot.program, bot.env[_VARIABLE] = Path(__file__), json.dumps(alterations, default=str)


def clock_ahead_by(file):
    """By the seconds that the file holds at any moment."""
    from bot import lookout

    true_time = time.time
    time.time = lambda: true_time() + float(Path(file).read_text())
    lookout.LOOK_SECONDS = 0.1


def housekeeping_every(seconds):
    from bot import modes, service

    modes._FIRST_READING_SECONDS = modes._READING_SECONDS = seconds
    service._FIRST_HOUSEKEEPING_SECONDS = service._HOUSEKEEPING_SECONDS = seconds


def mounts_of(pid):
    from config import database

    database._RETRY_SECONDS = 0.2
    for kind in ("user", "mnt"):
        with Path(f"/proc/{pid}/ns/{kind}").open() as namespace:
            assert ctypes.CDLL(None).setns(namespace.fileno(), 0) == 0


def dedupe_taken_out(_):
    from bot.inbox import Inbox

    add = Inbox.add

    async def adding(self, messages, also):
        handled = "message IS NULL AND id NOT GLOB 'was *'"
        await self._database.write(f"UPDATE inbox SET id = 'was ' || arrival || ':' || id WHERE {handled}")
        await add(self, messages, also)

    Inbox.add = adding


def commit_taken_out(_):
    """The platform is acknowledged first, and the message stored a little later."""
    from bot.inbox import Inbox

    add, later = Inbox.add, []

    async def adding_later(self, messages, also):
        await asyncio.sleep(0.3)
        await add(self, messages, also)

    async def adding(self, messages, also):
        if any(message.chat.channel == "wechat" for message in messages):
            await add(self, messages, also)
        else:
            later.append(asyncio.create_task(adding_later(self, messages, also)))

    Inbox.add = adding


def journal_taken_out(_):
    from agent.gate import journal

    journal.begin = lambda *_: None


def approvals_taken_out(_):
    from agent.run import Answer
    from bot.runs.host import ChatHost

    async def allowing(*_):
        return Answer("allowed")

    ChatHost.ask = allowing


def deaf_to(words):
    from bot.reception import Reception

    Reception._is_for_us = lambda self, message: words not in message.text


def deaf_once_to(pattern):
    from bot.reception import Reception

    ignored = set()

    def is_for_us(self, message):
        if message.id in ignored or not re.search(pattern, message.text):
            return True
        ignored.add(message.id)
        return False

    Reception._is_for_us = is_for_us


def dying_once_with_wechat_in_hand(mark):
    from channels.wechat.poller import Poller

    store = Poller._store

    async def storing(self, arrivals, cursor):
        if arrivals and not Path(mark).exists():
            Path(mark).touch()
            os.kill(os.getpid(), signal.SIGKILL)
        await store(self, arrivals, cursor)

    Poller._store = storing


if __name__ == "__main__":
    from bot.cli import main

    for name, argument in json.loads(os.environ.pop(_VARIABLE)).items():
        globals()[name](argument)
    main()
