"""Crashes and outages lose nothing and repeat nothing."""

import asyncio
import re

from tests.e2e.homehand import is_running, until
from tests.standins.model import Reply, call


async def test_killed_during_a_model_call_it_answers_after_the_restart(bot, telegram, model):
    model.script(Reply(hold=asyncio.Event()), "Here it is.")
    await bot.start()
    telegram.say("a question")
    await model.requested(1)
    await bot.crash_and_restart()
    await telegram.expect("Here it is.")
    assert model.requests[1].messages == model.requests[0].messages


async def test_killed_while_an_approval_waits_allow_still_works(bot, telegram, model):
    model.script(call("shell", command="echo once >> log.txt"), "Written.")
    await bot.start()
    telegram.say("write it")
    _, approval = await bot.prompt()
    await bot.crash_and_restart()
    assert approval in (await telegram.expect("Still waiting")).text
    await bot.ask("/allow", "Written.")
    assert (bot.home / "log.txt").read_text() == "once\n"
    assert len(model.requests) == 2


async def test_messages_and_answers_sent_while_it_was_down_are_handled(bot, telegram, model):
    (bot.home / "old").touch()
    model.script("Good morning.")
    await bot.start()
    telegram.say("/sh rm old")
    await bot.prompt()
    await bot.stop()
    telegram.say("/allow")
    telegram.say("good morning", age=3600)
    await bot.start()
    await telegram.expect("Good morning.")
    await telegram.expect("exit code 0")
    assert not (bot.home / "old").exists()
    assert "Still waiting" not in telegram.transcript()


async def test_an_effect_in_flight_is_reported_and_not_repeated(bot, telegram, model):
    model.script(call("shell", command="echo $$ >> pid; exec sleep 600"), "I am not sure it finished.")
    await bot.start()
    telegram.say("do it")
    await bot.prompt()
    telegram.say("/allow")
    await until((bot.home / "pid").exists)
    await bot.crash_and_restart()
    assert "echo $$" in (await telegram.expect("may have happened")).text
    await telegram.expect("not sure")
    assert "not repeated" in model.requests[1].last_text
    [pid] = (bot.home / "pid").read_text().split()
    await until(lambda: not is_running(int(pid)))


async def test_a_finished_effect_is_not_repeated(bot, telegram, model):
    model.script(call("shell", command="echo once >> log.txt"), Reply(hold=asyncio.Event()), "Written.")
    await bot.start()
    telegram.say("do it")
    await bot.prompt()
    telegram.say("/allow")
    await model.requested(2)
    await bot.crash_and_restart()
    await telegram.expect("Written.")
    assert (bot.home / "log.txt").read_text() == "once\n"
    assert "may have happened" not in telegram.transcript()


async def test_a_redelivered_update_is_handled_once_also_after_a_restart(bot, telegram):
    await bot.start()
    update = telegram.say("/sh echo once >> log.txt")
    await telegram.expect("exit code 0")
    await bot.crash_and_restart()
    telegram.redeliver(update)
    await bot.ask("/sh cat log.txt", "once")
    assert (bot.home / "log.txt").read_text() == "once\n"


async def test_after_20_seconds_of_500s_the_reply_arrives_once(bot, telegram, model):
    thinking = asyncio.Event()
    model.script(Reply("The answer.", hold=thinking))
    await bot.start()
    telegram.say("a question")
    await model.requested(1)
    telegram.fail(500)
    thinking.set()
    await asyncio.sleep(20)
    assert telegram.sent == []
    telegram.heal()
    await telegram.expect("The answer.")
    assert re.search(r"Last outage: .* for [23]\d s", await bot.barrier())
    assert len(telegram.sent) == 2


async def test_unsent_replies_and_files_outlive_a_crash_in_their_order(bot, telegram):
    (bot.home / "report.txt").write_text("as it was")
    await bot.start()
    telegram.fail(502, methods=["sendMessage", "sendDocument"])
    for command in ("/sh echo first", "/get report.txt", "/sh echo changed > report.txt; echo last"):
        telegram.say(command)
    await until(lambda: (bot.home / "report.txt").read_text() == "changed\n")
    await asyncio.sleep(1)
    await bot.kill()
    telegram.heal()
    await bot.start()
    await telegram.expect("last")
    assert [sent.data or sent.text.split()[0] for sent in telegram.sent] == ["first", b"as it was", "last"]
    await until(lambda: not any((bot.folder / "service.outbox").iterdir()))


async def test_a_long_reply_goes_on_from_the_part_that_failed(bot, telegram, model):
    words = [f"word{number}" for number in range(1500)]
    model.script("\n".join(words))
    await bot.start()
    telegram.fail(500, methods="sendMessage", when=lambda params: "word700" in params["text"])
    await bot.ask("go", "word0")
    await until(lambda: telegram.count("sendMessage") > 1)
    await bot.kill()
    telegram.heal()
    await bot.start()
    await telegram.expect("word1499")
    assert " ".join(sent.text for sent in telegram.sent).split() == words


async def test_a_backlog_of_commands_keeps_its_order(bot, telegram):
    for number in range(120):
        telegram.say(f"/sh echo {number}")
    await bot.start()
    await telegram.expect("119", timeout=60)
    assert [int(sent.text.split()[0]) for sent in telegram.sent] == list(range(120))


async def test_a_pending_prompt_is_repeated_after_an_outage(bot, telegram):
    (bot.home / "old").touch()
    await bot.start()
    telegram.say("/sh rm old")
    await bot.prompt()
    await telegram.go_down()
    await until(lambda: "is disconnected" in bot.output)
    await telegram.come_up()
    telegram.press(await telegram.expect("Still waiting"), "Allow")
    await telegram.expect("exit code 0")


async def test_a_second_instance_refuses_to_start(bot, telegram):
    await bot.start()
    code, _, error = await bot.run("serve")
    assert (code, "already running" in error) == (1, True)
    await bot.barrier()
    assert telegram.conflicts == 0


async def test_work_of_someone_taken_off_the_whitelist_is_not_resumed(bot, telegram, model):
    model.script(Reply(hold=asyncio.Event()))
    await bot.start(telegram={"allowed_users": [1, 2]})
    telegram.say("think", user=2)
    await model.requested(1)
    await bot.kill()
    await bot.start(telegram={"allowed_users": [1]})
    assert "Nothing is running" in await bot.barrier()
    assert len(model.requests) == 1
