"""All three platforms in one process, coming and going while it serves."""

import asyncio
import re
import tomllib

import pytest

from tests.e2e.homehand import is_running, until
from tests.standins.model import Reply, call


def stored(bot):
    return tomllib.loads((bot.folder / "config.toml").read_text())


async def answers(chat):
    chat.say("/status")
    return (await chat.expect("Model:", timeout=60)).text


async def test_one_that_is_down_disturbs_no_other(bot, telegram, feishu, wechat):
    await bot.start()
    await until(lambda: bot.output.count("is connected") == 3, timeout=60)
    chats = {"Telegram": telegram, "Feishu": feishu, "WeChat": wechat}
    for name, failing in chats.items():
        before = bot.output.count("is disconnected")
        await failing.go_down()
        await until(lambda before=before: bot.output.count("is disconnected") > before)
        for other in (chat for chat in chats.values() if chat is not failing):
            assert f"{name}: down for" in await answers(other)
        await failing.come_up()
        assert f"{name}: connected" in await answers(failing)
    assert await bot.stop() == 0


async def test_wrong_credentials_on_two_leave_the_third_serving(bot, telegram, feishu, wechat):
    bot.configure(telegram={"token": "1:wrong-token"}, feishu={"app_secret": "wrong-secret"})
    await bot.launch("serve")
    await until(lambda: bot.output.count("is disconnected") >= 2, timeout=60)
    status = await answers(wechat)
    assert re.search(r"Telegram: down .* token.*\nFeishu: down .*secret", status, re.IGNORECASE)
    await bot.stop()
    telegram.refusals.clear()
    feishu.refusals.clear()


async def test_a_question_from_one_is_answered_and_its_task_stopped_from_another(
    bot, telegram, wechat, model
):
    model.script(call("shell", command="touch made"), Reply(hold=asyncio.Event()))
    await bot.start()
    wechat.say("make it")
    approval = re.search(r"/allow (\w+)", (await wechat.expect("Asking because")).text)[1]
    await bot.ask("/allow", "Which one?")
    await bot.ask(f"/allow {approval}", "Allowed.")
    await model.requested(2)
    await bot.ask("/stop", "Stopped.")
    await wechat.expect("from another chat")
    assert (bot.home / "made").exists()


async def test_unbind_stops_polling_and_work_and_deletes_the_credentials(bot, telegram, wechat):
    await bot.start()
    wechat.say("/sh echo $$ > pid; exec sleep 600")
    pid = int(await until(lambda: (bot.home / "pid").exists() and (bot.home / "pid").read_text()))
    code, output, _ = await bot.run("unbind", "wechat")
    assert (code, "unbound" in output) == (0, True)
    await until(lambda: wechat.calls["msg/notifystop"] and not wechat.open_polls and not is_running(pid))
    assert "WeChat: off" in await bot.barrier()
    assert {"token", "account_id"}.isdisjoint(stored(bot)["wechat"])
    assert "is not bound" in (await bot.run("unbind", "wechat"))[1]


async def test_a_running_service_follows_the_settings_and_survives_a_wrong_edit(bot, telegram, wechat):
    table = bot.settings.pop("wechat")
    await bot.start()
    bot.configure(wechat=table, telegram={"allowed_users": [2]})
    assert "WeChat: connected" in await answers(wechat)
    telegram.say("/help", user=1)
    assert "not whitelisted: 1" in (await bot.ask("/status", "Model:", user=2)).text
    wechat.say(f"/sh echo {wechat.secret}")
    await wechat.expect("***")

    bot.configure(telegram={"alowed_users": [1]})
    await until(lambda: "not in force" in bot.output)
    assert re.search("not in force: .*alowed_users", await answers(wechat))
    assert bot.output.count("telegram is connected") == 1


async def test_bind_offers_a_code_that_the_running_service_takes(bot, telegram):
    await bot.start()
    binding = await bot.beside("bind", "telegram")
    while not (link := re.search(rb"\?start=(\w+)", await asyncio.wait_for(binding.stdout.readline(), 30))):
        assert binding.returncode is None
    await bot.ask(f"/start {link[1].decode()}", "you are its owner", user=2)
    assert await asyncio.wait_for(binding.wait(), 20) == 0
    assert stored(bot)["telegram"]["allowed_users"] == [1, 2]


@pytest.mark.parametrize("name", ["telegram", "wechat"])
async def test_work_for_a_platform_that_is_off_waits_until_it_is_on(bot, telegram, wechat, model, name):
    chat, other = (telegram, wechat) if name == "telegram" else (wechat, telegram)
    model.script(Reply(hold=asyncio.Event()), "At last.")
    await bot.start()
    chat.say("a question")
    await model.requested(1)
    await bot.kill()
    await bot.start(**{name: {"enabled": False}})
    await answers(other)
    assert len(model.requests) == 1
    bot.configure(**{name: {"enabled": True}})
    await chat.expect("At last.")


async def test_an_answer_from_elsewhere_is_acted_on_while_the_tasks_platform_is_down(
    bot, telegram, wechat, model
):
    model.script(call("shell", command="touch made"), "Made.")
    await bot.start()
    wechat.say("make it")
    approval = re.search(r"/allow (\w+)", (await wechat.expect("Asking because")).text)[1]
    await wechat.go_down()
    await bot.crash_and_restart()
    await bot.ask(f"/allow {approval}", "Allowed.")
    await until((bot.home / "made").exists)
    await wechat.come_up()
    await wechat.expect("Made.")


async def test_nothing_more_goes_to_someone_taken_off_the_whitelist(bot, telegram):
    await bot.start(telegram={"allowed_users": [1, 2]})
    telegram.fail(500, methods=["sendMessage"])
    telegram.say("/help", user=2)
    await until(lambda: "is delayed" in bot.output)
    bot.configure(telegram={"allowed_users": [1]})
    await asyncio.sleep(4)
    telegram.heal()
    assert "not delivered" not in await bot.barrier()
    assert {sent.chat for sent in telegram.sent} == {1}
