"""/stop, timeouts and exits leave nothing running."""

import asyncio

import psutil
import pytest

from tests.e2e.homehand import is_running, until
from tests.standins.model import Failure, Reply, ToolCall, call

# A child, one that ignores SIGTERM, and one that has left its process group and its parent.
TREE = (
    "sh -c 'sleep 600 & echo $! >> pids; wait' &"
    "(trap '' TERM; echo $BASHPID >> pids; exec sleep 600) &"
    "(setsid sh -c 'echo $$ >> pids; exec sleep 600' &); wait"
)


async def pids_of_tree(bot):
    path = bot.home / "pids"
    await until(lambda: path.exists() and len(path.read_text().split()) == 3)
    return [int(pid) for pid in path.read_text().split()]


@pytest.mark.parametrize("how", ["stop", "timeout", "exit"])
async def test_the_whole_process_tree_ends(bot, telegram, how):
    await bot.start(shell={"timeout_seconds": 3 if how == "timeout" else 600})
    telegram.say(f"/sh {TREE}")
    pids = await pids_of_tree(bot)
    assert all(map(is_running, pids))
    if how == "stop":
        await bot.ask("/stop", "Stopped.")
    elif how == "timeout":
        await telegram.expect("timed out after 3 s")
    else:
        assert await bot.stop() == 0
    await until(lambda: not any(map(is_running, pids)), timeout=5)


async def test_stop_in_the_middle_of_a_tool_leaves_a_history_that_the_model_takes(bot, telegram, model):
    slow = ToolCall("shell", {"command": "sleep 600"})
    model.script(Reply(calls=(slow, ToolCall("list_files"))), "Still here.")
    await bot.start()
    progress = await bot.ask("wait", "sleep 600")
    await bot.ask("/stop", "Stopped.")
    await bot.crash_and_restart()
    await bot.ask("hello", "Still here.")
    assert model.requests[1].last_text.count("owner stopped the task") == 2
    assert progress.buttons == []


async def test_stop_reaches_model_calls_approvals_and_waiting_messages_in_every_chat(bot, telegram, model):
    model.script(call("shell", command="touch made"), Reply(hold=asyncio.Event()))
    await bot.start(telegram={"allowed_users": [1, 2]})
    telegram.say("make it")
    prompt, approval = await bot.prompt()
    telegram.say("think", user=2)
    await model.requested(2)
    await bot.ask("and more", "Got it", user=2)
    await bot.ask("/stop@standin_bot", "Stopped 3")
    await telegram.expect("Stopped by an owner", chat=2)
    await bot.ask(f"/allow {approval}", "not pending")
    assert prompt.buttons == []
    await bot.crash_and_restart()
    await bot.ask("/stop", "Nothing is running")
    assert len(model.requests) == 2
    assert not (bot.home / "made").exists()


async def test_a_stop_sent_while_it_was_down_comes_before_the_run_goes_on(bot, telegram, model):
    model.script(Reply(hold=asyncio.Event()))
    await bot.start()
    telegram.say("think")
    await model.requested(1)
    await bot.kill()
    telegram.say("/stop")
    await bot.start()
    await telegram.expect("Stopped.")
    await asyncio.sleep(2)
    assert len(model.requests) == 1


async def test_a_slow_command_holds_up_no_other(bot, telegram):
    await bot.start()
    telegram.say("/sh sleep 600")
    await bot.ask("/sh echo quick", "quick")
    assert "sleep 600" in await bot.barrier()


async def test_a_program_left_in_the_background_lives_on_and_endless_output_is_bounded(bot):
    await bot.start()
    await bot.ask("/sh (sleep 1; echo late; touch survived) & echo started", "started\n[exit code 0]")
    await until((bot.home / "survived").exists)
    await bot.ask("/sh yes | head -c 50000000", "49,976,000 bytes left out")


async def test_a_stop_sent_while_it_was_down_ends_what_outlived_the_crash(bot, telegram):
    await bot.start()
    telegram.say(f"/sh {TREE}")
    pids = await pids_of_tree(bot)
    await bot.kill()
    telegram.say("/stop")
    await bot.start()
    await telegram.expect("may have happened")
    await telegram.expect("Stopped.")
    await until(lambda: not any(map(is_running, pids)))


async def test_stop_ends_what_a_halted_task_left_in_the_background(bot, telegram, model):
    model.script(call("shell", command=f"({TREE}) >/dev/null &"), Failure(401, "bad key"))
    await bot.start()
    telegram.say("go")
    await bot.prompt()
    await bot.ask("/allow", "API key")
    pids = await pids_of_tree(bot)
    await bot.ask("/stop", "Stopped.")
    await until(lambda: not any(map(is_running, pids)))


async def test_with_no_room_on_the_disk_the_owner_is_told_and_stop_works(bot, telegram):
    await bot.start()
    telegram.say(f"/sh {TREE}")
    pids = await pids_of_tree(bot)
    process = psutil.Process(bot.process.pid)
    process.rlimit(psutil.RLIMIT_FSIZE, (4096, psutil.RLIM_INFINITY))
    await bot.ask("/help", "Is the disk full?")
    await bot.ask("/stop", "Stopped everything")
    await until(lambda: not any(map(is_running, pids)))
    process.rlimit(psutil.RLIMIT_FSIZE, (psutil.RLIM_INFINITY,) * 2)
    await telegram.expect("/solo TASK")
