"""What is particular to Feishu, through the real process."""

import asyncio
import re

import pytest

from tests.e2e.homehand import until
from tests.standins.feishu import FeishuStandin
from tests.standins.model import Reply


@pytest.fixture
async def feishu(bot):
    async with FeishuStandin() as standin:
        bot.configure(telegram=None, feishu=standin.table)
        yield standin
        await bot.stop()
    print(standin.transcript())
    assert standin.refusals == []
    assert not re.search(f"{standin.secret}|ticket|t-standin|\\[Lark\\]", bot.output)


def lines(bot):
    path = bot.home / "log.txt"
    return path.read_text().split() if path.exists() else []


async def test_a_handled_message_does_not_act_again_and_a_late_one_asks(bot, feishu):
    await bot.start()
    said = feishu.say("/sh echo once >> log.txt")
    await feishu.expect("exit code 0")
    await bot.crash_and_restart()
    await feishu.acked(feishu.redeliver(said))
    feishu.say("/sh echo late >> log.txt", age=3000)
    prompt = await feishu.expect("over 10 minutes old")
    assert lines(bot) == ["once"]
    await feishu.acked(feishu.press(prompt, "Allow"))
    await feishu.expect("exit code 0")
    assert lines(bot) == ["once", "late"]
    await feishu.until(lambda: not prompt.buttons)
    assert "Allowed" in prompt.text
    assert len(feishu.toasts) == 1


async def test_a_streamed_reply_with_six_tables_arrives_as_text(bot, feishu, model):
    tables = "\n\n".join(f"| name | size |\n|---|---|\n| file{n} | {n} |" for n in range(6))
    model.script(Reply(tables, hold_halfway=(rest := asyncio.Event())))
    await bot.start()
    feishu.say("list them")
    draft = await feishu.expect("file0")
    assert draft.streaming
    rest.set()
    assert (await feishu.expect("file5")).text == tables
    assert draft.deleted
    await feishu.until(lambda: not feishu.chats.reactions)
    assert all("11310" in refusal for refusal in feishu.refusals)
    feishu.refusals.clear()


async def test_a_stranger_costs_nothing_and_a_spent_quota_loses_nothing(bot, feishu):
    await bot.start()
    await feishu.acked(feishu.send_document(b"x", "x.txt", user=feishu.stranger))
    assert feishu.api_calls == ["bot"]
    feishu.fail(99991403, status=429)
    feishu.say("/help")
    await until(lambda: "quota is spent" in bot.output)
    feishu.heal()
    feishu.say("/status")
    await feishu.expect("Model:")
    assert "/solo" in feishu.sent[0].text


async def test_a_guest_is_no_owner_on_a_card_forwarded_to_a_group(bot, feishu):
    await bot.start(feishu={"allowed_chats": ["oc_group"]})
    feishu.say("/sh echo done >> log.txt", age=700)
    prompt = await feishu.expect("Asking because")
    await feishu.acked(feishu.press(prompt, "Allow", user="ou_guest", chat="oc_group"))
    assert feishu.toasts == ["Only an owner can use /allow."]
    assert lines(bot) == []


async def test_one_scan_leads_to_an_answer(bot, feishu):
    bot.configure(feishu=None)
    bot.configure(feishu={"api_url": feishu.url})
    await bot.launch("bind", "feishu")
    bot.process.stdin.close()
    await until(lambda: "is an owner" in bot.output)
    await bot.stop()
    await bot.launch("serve")
    feishu.say("/status")
    await feishu.expect("Model:")
