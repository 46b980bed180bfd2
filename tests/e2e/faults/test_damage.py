"""A damaged database is rebuilt and kept, and the owner is told."""

import asyncio
import contextlib
import sqlite3

from tests.e2e.faults.altered import alter
from tests.standins.model import Reply


def overwrite_page_of(database, table):
    with contextlib.closing(sqlite3.connect(database)) as connection:
        [(page,)] = connection.execute("SELECT rootpage FROM sqlite_master WHERE name = ?", [table])
    with database.open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xff" * 4096)


async def test_damage_that_is_met_while_serving_costs_only_what_cannot_be_read(bot, telegram, model):
    model.script(Reply(hold=asyncio.Event()))
    model.policy = "Hello."
    await bot.start()
    update = telegram.say("/sh echo once >> log")
    await telegram.expect("exit code 0")
    telegram.say("think it over")
    await model.requested(1)
    await bot.stop()
    overwrite_page_of(bot.folder / "service.db", "transcripts")
    await bot.start()
    notice = await telegram.expect("My database was damaged")
    assert "could not be read" in notice.text
    [kept] = bot.folder.glob("backups/damaged-*/service.db")
    assert (str(kept.parent) in notice.text, b"\xff" * 4096 in kept.read_bytes()) == (True, True)
    assert "• think it over" in notice.text
    telegram.redeliver(update)
    await bot.ask("/activity", "echo once")
    await bot.ask("hello", "Hello.")
    assert "think it over" not in model.requests[-1].text
    assert (bot.home / "log").read_text() == "once\n"


async def test_damage_that_no_query_meets_is_found_so_that_backups_work_again(bot, telegram, model):
    model.policy = "Hello."
    await bot.start()
    await bot.ask("I keep a walrus", "Hello.")
    await bot.stop()
    overwrite_page_of(bot.folder / "service.db", "sqlite_autoindex_context_limits_1")
    code, _, told = await bot.run("backup")
    assert (code, "it rebuilds service.db" in told, "move" in told) == (1, True, False)
    alter(bot, housekeeping_every=0.1)
    await bot.start()
    await telegram.expect("Everything in it could be read")
    await bot.ask("what do I keep?", "Hello.")
    assert "I keep a walrus" in model.requests[-1].text
    assert (await bot.run("backup"))[0] == 0


async def test_with_nothing_readable_a_message_that_may_have_been_handled_is_not_acted_on(bot, telegram):
    bot.configure()
    (bot.folder / "service.db").write_text("not a database" * 100)
    telegram.say("/sh echo once >> log", age=30)
    await bot.start()
    await telegram.expect("My database was damaged")
    await telegram.expect("cannot tell whether I have done it")
    await bot.ask("/sh echo once >> log", "exit code 0", age=30)
    assert (bot.home / "log").read_text() == "once\n"
