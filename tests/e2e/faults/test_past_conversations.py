"""The limit on what `service.db` keeps of the past."""

import sqlite3
from contextlib import closing

import pytest

from tests.e2e.faults.altered import alter
from tests.e2e.homehand import until
from tests.standins.model import Failure, call

PAGE = "x" * 10_000


@pytest.fixture(autouse=True)
def quick_housekeeping(bot):
    alter(bot, housekeeping_every=0.1)


def stored(bot, sql, *values):
    with closing(sqlite3.connect(bot.folder / "service.db")) as database, database:
        return database.execute(sql, values).fetchall()


def count(bot, rows):
    return stored(bot, f"SELECT count(*) FROM {rows}")[0][0]


async def test_ended_sessions_go_first_and_what_was_said_can_still_be_found(bot, telegram, model):
    (bot.home / "long.txt").write_text(PAGE)
    await bot.start(session={"max_megabytes": 0.03})
    for number in range(8):
        model.script(call("shell", command="cat long.txt"), f"Read {number}.")
        await bot.ask("/new", "New session")
        await bot.ask(f"read about walrus{number}", f"Read {number}.")
    await until(lambda: not count(bot, "transcripts WHERE message LIKE '%walrus0%'"))
    await until(lambda: count(bot, "sessions") < 8)
    await bot.ask("/memory chats walrus0", "read about walrus0")

    await bot.stop()
    await bot.start()
    model.script("Still here.")
    await bot.ask("and now?", "Still here.")
    assert "walrus7" in model.requests[-1].text
    assert not any("have deleted" in sent.text for sent in telegram.sent)


async def test_raw_events_go_last_oldest_first_and_the_owner_is_told(bot, telegram, model):
    await bot.start()
    await bot.ask("/memory add The walrus is called Tusk", "")
    for number in range(10):
        model.script(f"Answer {number}. {PAGE[:3000]}")
        await bot.ask(f"question{number}", f"Answer {number}.")
    assert count(bot, "events") == 20
    bot.configure(session={"max_megabytes": 0.02})
    await telegram.expect("passed their 0.02 MB")
    left = [text for (text,) in stored(bot, "SELECT text FROM events ORDER BY position")]
    assert 15_000 < sum(map(len, left)) < 20_000
    assert left[-2] == "question9"
    assert count(bot, "transcripts") == 20  # the session is open
    await bot.ask("/memory search walrus", "Tusk")


async def test_a_halted_task_keeps_its_session_and_an_open_one_its_newest_thousand(bot, telegram, model):
    await bot.start()
    model.script(Failure(401, "Bad key"))
    await bot.ask("find the walrus", "rejected the API key")
    await bot.ask("/new", "New session")
    await bot.stop()
    [(session,)] = stored(bot, "SELECT session FROM chats")
    stored(
        bot,
        "WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 1499)"
        " INSERT INTO transcripts SELECT ?, i, json_object('role', 'user', 'text', 'old') FROM n",
        session,
    )
    await bot.start(session={"max_megabytes": 0.0005})
    await until(lambda: count(bot, f"transcripts WHERE conversation = '{session}'") <= 1003)
    assert count(bot, f"transcripts WHERE conversation = '{session}' AND position >= 500") == 1000
    model.script("Found it.")
    await bot.ask("/resume", "Found it.")
    assert "find the walrus" in model.requests[-1].text
