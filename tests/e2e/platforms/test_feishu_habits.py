"""Feishu delivers late and out of order, reviews content, and has a monthly quota."""

import asyncio
import json

from tests.e2e.homehand import until
from tests.standins.feishu import chat_of
from tests.standins.model import Reply, call


async def test_a_late_allow_does_not_answer_a_question_asked_since(bot, feishu, model):
    model.script(call("shell", command="touch first"), call("shell", command="touch second"))
    await bot.start(telegram=None)
    feishu.say("do it")
    feishu.press(await feishu.expect("Asking because"), "Allow")
    await feishu.expect("touch second")
    feishu.say("/allow", age=15)
    await feishu.expect("Which one?")
    assert not (bot.home / "second").exists()


async def test_a_stop_applies_to_what_was_written_before_it(bot, feishu, model):
    model.script(Reply(hold=asyncio.Event()))
    await bot.start(telegram=None)
    feishu.say("a new task")
    await model.requested(1)
    feishu.say("/stop", age=3900)
    await feishu.expect("so that goes on")
    feishu.say("/stop")
    await feishu.expect("Stopped.")
    feishu.say("/sh touch made", age=300)
    await feishu.expect("it was not done: /sh touch made")
    assert not (bot.home / "made").exists()


async def test_what_the_content_review_refuses_arrives_without_the_address(bot, feishu, model):
    feishu.fail(230028, when=lambda request: "a@example.com" in json.dumps(request.body, default=str))
    model.script("It is a@example.com.", call("shell", command="echo a@example.com > kept"), "Written.")
    await bot.start(telegram=None)
    feishu.say("what is the address?")
    await feishu.expect("It is xxxxxxxxxxxxx.")
    await feishu.expect("content review")
    feishu.say("write it down")
    feishu.press(await feishu.expect("echo xxxxxxxxxxxxx > kept"), "Allow")
    await feishu.expect("Written.")
    assert (bot.home / "kept").read_text() == "a@example.com\n"


async def test_a_streamed_answer_that_the_quota_cuts_off_counts_as_held(bot, feishu, model):
    halfway = asyncio.Event()
    model.script(Reply("word " * 200, hold_halfway=halfway))
    await bot.start()
    feishu.say("write")
    await feishu.expect("word")
    feishu.fail(99991403)
    halfway.set()
    await until(lambda: "Holding messages" in bot.output)
    await asyncio.sleep(0.5)
    assert "held for Feishu: 1 (this month's" in await bot.barrier()


async def test_an_owner_known_by_chat_hears_of_wechats_logout_in_their_language(bot, feishu, wechat, model):
    model.script("好")
    await bot.start(telegram=None, feishu={"allowed_users": [], "allowed_chats": [chat_of(feishu.owner)]})
    feishu.say("你好，请问现在几点")
    await feishu.expect("好")
    wechat.log_out()
    await feishu.expect("微信")
    await bot.stop()
    wechat.refusals.clear()
