"""What holds on every platform, through the real process and each one's stand-in."""

import asyncio
import hashlib
import io
import os
import re

from PIL import Image

from tests.e2e.homehand import is_running, until
from tests.e2e.test_desktop_tasks import SHOPPING, act, finish, follow, key, opened, typed
from tests.standins.model import Reply, call
from tests.standins.speech import SpeechStandin, opus_clip


async def ask(chat, text, expected):
    chat.say(text)
    return await chat.expect(expected)


async def prompt(chat, part):
    sent = await chat.expect("Asking because", kind="text")
    assert part in sent.text
    return sent, re.search(r"/allow (\w+)", sent.text)[1]


def count(chat, part):
    return sum(part in sent.text for sent in chat.sent)


async def test_text_is_answered_and_a_long_reply_arrives_whole_and_in_order(bot, chat, model):
    lines = [f"Line {n:04} 很长的回复 **bold** and `code`" for n in range(330)]
    model.script("你好, **owner**.", "\n\n".join([*lines, "The end."]))
    await bot.start()
    await ask(chat, "你好 <b>& é 😀", "你好, owner.")
    assert "你好 <b>& é 😀" in model.requests[0].last_text
    await ask(chat, "now a long one", "The end.")
    assert re.findall(r"Line (\d+)", "\n".join(sent.text for sent in chat.sent)) == [
        f"{n:04}" for n in range(330)
    ]


async def test_output_that_looks_like_markup_stays_as_it_is(bot, chat):
    odd = "**a** _b_ <at id=all></at> [c](d) <i>e</i> ``` & 1 < 2"
    (bot.home / "odd").write_text(odd)
    await bot.start()
    await ask(chat, "/sh cat odd", odd)


async def test_pictures_and_files_go_both_ways(bot, chat, model):
    content, picture = os.urandom(100_000), io.BytesIO()
    Image.new("RGB", (300, 200), "red").save(picture, "PNG")
    (bot.home / "red.png").write_bytes(picture.getvalue())
    model.script("It is red.", "Saved.", call("send_file", path="red.png"), "There.")
    await bot.start()

    chat.send_photo(picture.getvalue(), caption="what colour?")
    await chat.expect("It is red.")
    assert Image.open(io.BytesIO(model.requests[0].pictures[0])).size == (300, 200)
    assert "what colour?" in model.requests[0].last_text

    chat.send_document(content, "../../报告.bin")
    await ask(chat, "keep this", "Saved.")
    assert (bot.folder / "received" / "报告.bin").read_bytes() == content
    chat.say("/get ~/.homehand/received/报告.bin")
    back = await chat.expect(kind="document")
    assert (back.filename, back.data) == ("报告.bin", content)

    chat.say("send the picture")
    assert Image.open(io.BytesIO((await chat.expect(kind="photo")).data)).size == (300, 200)
    await chat.expect("There.")


async def test_a_stranger_gets_nothing_and_costs_nothing(bot, chat, model):
    await bot.start()
    chat.say("/sh touch made", user=chat.stranger)
    chat.say("private words", user=chat.stranger)
    chat.send_document(b"x", "x.txt", user=chat.stranger)
    status = await ask(chat, "/status", "Model:")
    assert f"not whitelisted: {chat.stranger}" in status.text
    assert (len(chat.sent), model.requests, bool(chat.downloads)) == (1, [], False)
    assert not (bot.home / "made").exists()
    assert not any(b"private words" in file.read_bytes() for file in bot.folder.glob("service.db*"))


async def test_allow_and_reject_as_phones_type_them_and_never_by_voice(bot, chat, model):
    model.script(*(call("shell", command=f"touch {name}") for name in ("first", "second")))
    model.policy = call("shell", command="touch second")
    async with SpeechStandin() as speech:
        speech.script("/allow")
        await bot.start(voice=speech.table)
        chat.say("make two files")
        await prompt(chat, "touch first")
        chat.send_voice(*(["/allow"] if "wechat" in bot.settings else [opus_clip(), 2]))
        await chat.expect("not an approval")
    assert not (bot.home / "first").exists()

    chat.say("／Allow. ")
    _, second = await prompt(chat, "touch second")
    await ask(chat, f"/Reject {second}", "the task ends here")
    assert [path.name for path in bot.home.glob("[fs]*")] == ["first"]


async def test_stop_ends_a_command_and_a_model_call(bot, chat, model):
    model.script(Reply(hold=asyncio.Event()), "Still here.")
    await bot.start()
    chat.say("/sh echo $$ > pid; exec sleep 600")
    chat.say("think for ever")
    await model.requested(1)
    pid = int(await until(lambda: (bot.home / "pid").exists() and (bot.home / "pid").read_text()))
    await ask(chat, "/stop", "Stopped 2 tasks")
    await until(lambda: not is_running(pid))
    await ask(chat, "hello?", "Still here.")


async def test_solo_on_a_real_desktop(bot, desktop, chat, model):
    saved = desktop.home / "shopping.txt"
    model.policy = follow(
        ("", act(opened("Text Editor"))),
        ("Mousepad", act(typed(SHOPPING), key("ctrl+s"))),
        ("Save As", act(key("ctrl+a"), typed(str(saved)), key("enter"))),
        ("shopping.txt", act(key("alt+f4"))),
        ("^$", finish("The list is saved.")),
    )
    await bot.start()
    await ask(chat, "/solo write a shopping list in the text editor and save it", "write a shopping list")
    question, _ = await prompt(chat, "alt+f4")
    if question.buttons:
        chat.press(question, "Allow")
        await until(lambda: "Allowed" in question.text and not question.buttons)
    else:
        chat.say("/allow")
    await chat.expect("The list is saved.")
    assert saved.read_text() == SHOPPING
    assert desktop.window_titles() == []
    assert Image.open(io.BytesIO(chat.sent[-2].data)).size == desktop.size


async def test_a_redelivered_message_acts_once_also_after_a_restart_and_a_stale_one_asks(bot, chat):
    await bot.start()
    message = chat.say("/sh echo once >> log; echo done")
    await chat.expect("done")
    chat.redeliver(message)
    await ask(chat, "/status", "Model:")
    await bot.crash_and_restart()
    chat.redeliver(message)
    chat.say("/sh echo late >> log", age=3000)
    await prompt(chat, "over 10 minutes old")
    assert (bot.home / "log").read_text() == "once\n"


async def test_an_outage_loses_nothing_in_either_direction(bot, chat, model):
    answer = asyncio.Event()
    model.script(Reply("The first answer.", hold=answer), "The second answer.")
    await bot.start()
    chat.say("a question")
    await model.requested(1)
    await chat.go_down()
    answer.set()
    await until(lambda: "is delayed" in bot.output and "is disconnected" in bot.output)
    chat.say("another")
    await chat.come_up()
    await chat.expect("The second answer.", timeout=60)
    assert [sent.text for sent in chat.sent] == ["The first answer.", "The second answer."]


async def test_a_restart_keeps_the_question_and_takes_what_came_meanwhile(bot, chat, model):
    model.script(call("shell", command="echo once >> log"), "Written.")
    await bot.start()
    chat.say("write it")
    await prompt(chat, "echo once")
    await asyncio.sleep(0.3)
    await bot.kill()
    chat.say("/allow")
    await bot.start()
    await chat.expect("Written.")
    assert (bot.home / "log").read_text() == "once\n"
    assert count(chat, "Written.") == 1


async def test_a_file_too_large_to_send_is_offered_and_arrives_in_parts(bot, chat):
    content = os.urandom(51_000_000)
    (bot.home / "large.bin").write_bytes(content)
    await bot.start()
    await ask(chat, "/get large.bin", "in 2 parts")
    await ask(chat, "/get large.bin parts", hashlib.sha256(content).hexdigest())
    parts = [await chat.expect(kind="document", timeout=60) for _ in range(2)]
    assert [part.filename for part in parts] == ["large.bin.001", "large.bin.002"]
    assert hashlib.sha256(b"".join(part.data for part in parts)).digest() == hashlib.sha256(content).digest()
