"""The Telegram stand-in, driven by the real python-telegram-bot."""

import asyncio
import io
import json
import re
import time
from pathlib import Path

import pytest
from PIL import Image
from telegram import Bot, InlineKeyboardButton, InlineKeyboardMarkup, InputMediaPhoto, MessageEntity
from telegram.error import BadRequest, Conflict, Forbidden, InvalidToken, NetworkError, RetryAfter, TimedOut
from telegram.request import HTTPXRequest

from tests.standins.telegram import TelegramStandin
from tests.standins.telegram_limits import LARGEST_DOCUMENT, LARGEST_DOWNLOAD, LARGEST_PHOTO
from tests.standins.telegram_requests import PARAMETERS, TYPES

SPEC = Path(__file__).parents[3] / "shared" / "data" / "telegram-bot-api.json"


def bot_for(telegram, token=None):
    request = HTTPXRequest(connection_pool_size=8, httpx_kwargs={"trust_env": False, "verify": False})
    urls = {"base_url": f"{telegram.url}/bot", "base_file_url": f"{telegram.url}/file/bot"}
    return Bot(token or telegram.token, request=request, get_updates_request=request, **urls)


def png(width=200, height=100, colour="red"):
    file = io.BytesIO()
    Image.new("RGB", (width, height), colour).save(file, "PNG")
    return file.getvalue()


def buttons(data="yes", label="Allow"):
    return InlineKeyboardMarkup([[InlineKeyboardButton(label, callback_data=data)]])


def bold(offset, length):
    return MessageEntity("bold", offset, length)


def link(url):
    return [MessageEntity("text_link", 0, 1, url=url)]


@pytest.fixture
async def telegram():
    async with TelegramStandin() as telegram:
        yield telegram


@pytest.fixture
async def bot(telegram):
    async with bot_for(telegram) as bot:
        yield bot


@pytest.fixture
def spec():
    if not SPEC.exists():
        pytest.skip("the Bot API specification is not beside the checkout")
    return json.loads(SPEC.read_text(encoding="utf-8"))


REFUSED = {
    "message is too long": lambda bot: bot.send_message(1, "😀" * 2048 + "x"),
    "message text is empty": lambda bot: bot.send_message(1, " \n"),
    "caption is too long": lambda bot: bot.send_photo(1, png(), "x" * 1025),
    "ends after the end": lambda bot: bot.send_message(1, "abc", entities=[bold(1, 3)]),
    "cuts a UTF-16 symbol": lambda bot: bot.send_message(1, "😀", entities=[bold(0, 1)]),
    "ENTITIES_TOO_LONG": lambda bot: bot.send_message(
        1, "x" * 101, entities=[bold(n, 1) for n in range(101)]
    ),
    "'file:///a.txt' is invalid": lambda bot: bot.send_message(1, "x", entities=link("file:///a.txt")),
    "'#top' is invalid": lambda bot: bot.send_message(1, "x", entities=link("#top")),
    "Unsupported start tag": lambda bot: bot.send_message(1, "<h1>x</h1>", "HTML"),
    "Unmatched end tag": lambda bot: bot.send_message(1, "<b><i>x</b></i>", "HTML"),
    "find end of the entity": lambda bot: bot.send_message(1, "*x", "MarkdownV2"),
    "'.' is reserved": lambda bot: bot.send_message(1, "Done.", "MarkdownV2"),
    "BUTTON_DATA_INVALID": lambda bot: bot.send_message(1, "x", reply_markup=buttons("é" * 33)),
    "no parameter colour": lambda bot: bot.send_message(1, "x", api_kwargs={"colour": "red"}),
    "chat not found": lambda bot: bot.send_message(2, "x"),
    "thread not found": lambda bot: bot.send_message(1, "x", message_thread_id=9),
    "to be replied not found": lambda bot: bot.send_message(1, "x", reply_to_message_id=9),
    "message to edit not found": lambda bot: bot.edit_message_text("x", 1, 9),
    "can't be edited": lambda bot: bot.edit_message_text("x", 1, 1),
    "IMAGE_PROCESS_FAILED": lambda bot: bot.send_photo(1, png()[:-60]),
    "PHOTO_INVALID_DIMENSIONS": lambda bot: bot.send_photo(1, png(2100, 100)),
    "too big for a photo": lambda bot: bot.send_photo(1, png() + bytes(LARGEST_PHOTO)),
    "must be non-empty": lambda bot: bot.send_document(1, b"", filename="empty.txt"),
    "Too Large": lambda bot: bot.send_document(1, bytes(LARGEST_DOCUMENT + 1), read_timeout=60),
    "BOT_COMMAND_INVALID": lambda bot: bot.set_my_commands([("Help", "Show help")]),
    "DESCRIPTION_INVALID": lambda bot: bot.set_my_commands([("help", "")]),
    "invalid language code": lambda bot: bot.set_my_commands([("help", "x")], language_code="zh-hans"),
    "wrong parameter action": lambda bot: bot.send_chat_action(1, "thinking"),
    "query is too old": lambda bot: bot.answer_callback_query("unknown"),
}


@pytest.mark.parametrize("reason", REFUSED)
async def test_refuses(telegram, bot, reason):
    telegram.say("hello")
    with pytest.raises(NetworkError, match=f"(?i){re.escape(reason)}"):
        await REFUSED[reason](bot)
    assert len(telegram.refusals) == 1
    assert not telegram.sent


async def test_accepts_what_is_exactly_at_the_limits(telegram, bot):
    telegram.say("hello")
    entities = [bold(2 * n, 2) for n in range(100)]
    await bot.send_message(1, "😀" * 2048, entities=entities, reply_markup=buttons("é" * 32))
    await bot.send_photo(1, png(2000, 100), "x" * 1024)
    await bot.send_document(1, b"x", filename="报告 1.txt", disable_notification=True)
    document = await telegram.expect(kind="document")
    assert (document.data, document.filename, document.silent) == (b"x", "报告 1.txt", True)


@pytest.mark.parametrize(
    ("mode", "source"),
    [
        ("HTML", '😀 <b>a&lt;</b> <a href="https://a.test/">b</a> <code>c.</code>'),
        ("MarkdownV2", r"😀 *a\<* [b](https://a.test/) `c.`"),
    ],
)
async def test_parse_modes_give_text_and_entities(telegram, bot, mode, source):
    telegram.say("hello")
    message = await bot.send_message(1, source, mode)
    assert message.text == "😀 a< b c."
    spans = [(entity.type, text, entity.url) for entity, text in message.parse_entities().items()]
    assert spans == [("bold", "a<", None), ("text_link", "b", "https://a.test/"), ("code", "c.", None)]


async def test_wrong_token_and_unknown_method(telegram, bot):
    with pytest.raises(InvalidToken):
        await bot_for(telegram, "1:wrong").__aenter__()
    with pytest.raises(InvalidToken, match="method not found"):
        await bot.send_dice(1)


async def test_blocked_and_unstarted_chats_are_forbidden(telegram, bot):
    telegram.say("hello")
    telegram.say("hello", user=2, chat=-5)
    telegram.blocked.add(1)
    for chat, reason in ((1, "blocked"), (2, "initiate")):
        with pytest.raises(Forbidden, match=reason):
            await bot.send_message(chat, "x")


async def test_edits(telegram, bot):
    telegram.say("hello")
    message = await bot.send_message(1, "one", reply_markup=buttons())
    with pytest.raises(BadRequest, match="not modified"):
        await message.edit_text("one\n", reply_markup=buttons())
    await message.edit_text("two")
    sent = await telegram.expect("two")
    assert (sent.versions, sent.edits, sent.buttons) == (["one", "two"], 1, [])

    await message.edit_media(InputMediaPhoto(png(colour="blue"), "three"), reply_markup=buttons())
    assert (sent.kind, sent.text, sent.data) == ("photo", "three", png(colour="blue"))
    assert sent.buttons == [("Allow", "yes")]
    with pytest.raises(BadRequest, match="no text in the message"):
        await message.edit_text("four")


async def test_updates_repeat_until_a_higher_offset_confirms_them(telegram, bot):
    first, second = telegram.say("one"), telegram.say("two")
    assert len(await bot.get_updates()) == 2
    assert len(await bot.get_updates(first["update_id"])) == 2
    assert not await bot.get_updates(second["update_id"] + 1)
    assert not await bot.get_updates()
    telegram.redeliver(first)
    (again,) = await bot.get_updates(second["update_id"] + 1)
    assert again.update_id == first["update_id"]


async def test_allowed_updates_stick(telegram, bot):
    await bot.get_updates(allowed_updates=["callback_query"])
    await bot.get_updates(1)
    telegram.say("dropped")
    assert not await bot.get_updates(2)


async def test_the_older_of_two_polls_gets_a_conflict(telegram, bot):
    older = asyncio.create_task(bot.get_updates(timeout=20))
    await telegram.polled()
    newer = asyncio.create_task(bot.get_updates(timeout=20))
    with pytest.raises(Conflict):
        await older
    telegram.say("😀 /help @standin_bot /usr/bin")
    (update,) = await newer
    assert list(update.message.parse_entities().values()) == ["/help", "@standin_bot"]
    assert telegram.conflicts == 1


async def test_an_abandoned_poll_is_no_conflict(telegram, bot):
    abandoned = asyncio.create_task(bot.get_updates(timeout=20))
    await telegram.polled()
    abandoned.cancel()
    await asyncio.sleep(0.2)
    with pytest.raises(AssertionError):
        await telegram.polled(timeout=0)
    await bot.get_updates(1)
    assert telegram.conflicts == 0


async def test_a_webhook_blocks_polling(telegram, bot):
    telegram.webhook = "https://hook.test/"
    with pytest.raises(Conflict, match="webhook"):
        await bot.get_updates()
    await bot.delete_webhook()
    assert await bot.get_updates() == ()


async def test_downloads(telegram, bot):
    telegram.send_photo(png(), caption="look")
    telegram.send_document(b"x", "big.zip", size=LARGEST_DOWNLOAD + 1)
    photo, document = (update.message for update in await bot.get_updates())
    assert [size.width for size in photo.photo] == [90, 200]
    assert await (await photo.photo[-1].get_file()).download_as_bytearray() == png()
    with pytest.raises(BadRequest, match="too big"):
        await document.document.get_file()
    assert len(telegram.downloads) == 1


async def test_press_and_toast(telegram, bot):
    telegram.say("hello")
    await bot.send_message(1, "May I?", reply_markup=buttons("approval:7"))
    update = telegram.press(await telegram.expect("May I?"), "Allow", user=2)
    query = (await bot.get_updates(update["update_id"]))[0].callback_query
    await query.answer("Not yours")
    assert (query.data, query.from_user.id, telegram.toasts) == ("approval:7", 2, ["Not yours"])
    with pytest.raises(AssertionError, match=r"(?s)hello.*May I\?.*\[Allow\]"):
        await telegram.expect("May I?", timeout=0.01)


@pytest.mark.filterwarnings("ignore:.*retry_after")
async def test_a_fault_covers_only_what_it_names(telegram, bot):
    telegram.say("hello")
    telegram.fail(429, methods=["sendMessage"], times=1, retry_after=3, when=lambda sent: sent["text"] == "b")
    await bot.get_me()
    await bot.send_message(1, "a")
    with pytest.raises(RetryAfter, match="3"):
        await bot.send_message(1, "b")
    await bot.send_message(1, "b")
    assert [call.status for call in telegram.calls[-3:]] == [200, 429, 200]
    assert not telegram.refusals


async def test_a_fault_ends_an_open_poll(telegram, bot):
    poll = asyncio.create_task(bot.get_updates(timeout=20))
    await telegram.polled()
    telegram.fail(502)
    with pytest.raises(NetworkError, match="Bad Gateway"):
        await poll


async def test_a_hung_request_stays_hung_after_healing(telegram, bot):
    telegram.hang(["getMe"])
    hung = asyncio.create_task(bot.get_me(read_timeout=1))
    await telegram.changes.until(lambda: telegram.count("getMe") == 2, 5)
    telegram.heal()
    await bot.get_me()
    with pytest.raises(TimedOut):
        await hung


async def test_going_down_drops_polls_at_once_and_coming_up_keeps_the_port(telegram, bot):
    poll = asyncio.create_task(bot.get_updates(timeout=20))
    await telegram.polled()
    started = time.monotonic()
    await telegram.go_down()
    for request in (poll, bot.get_me()):
        with pytest.raises(NetworkError):
            await request
    assert time.monotonic() - started < 3
    await telegram.come_up()
    assert (await bot.get_me()).username == telegram.username


def test_parameters_agree_with_the_specification(spec):
    spec_types = {int: "Integer", bool: "Boolean", list: "Array of", str: "String"}
    for method, parameters in PARAMETERS.items():
        fields = {field["name"]: field for field in spec["methods"][method].get("fields", [])}
        assert parameters.keys() <= fields.keys(), method
        # Missing text has an error of its own.
        required = {name for name, field in fields.items() if field["required"]} - {"text"}
        assert all(parameters.get(name) for name in required), method
        for name in parameters:
            if TYPES.get(name) is not dict:
                expected = spec_types[TYPES.get(name, str)]
                assert any(kind.startswith(expected) for kind in fields[name]["types"]), (method, name)


async def test_updates_agree_with_the_specification(spec, telegram, bot):
    def check(value, kind):
        if kind.startswith("Array of "):
            for item in value:
                check(item, kind.removeprefix("Array of "))
        elif kind in ("Integer", "String", "Boolean"):
            assert type(value) is {"Integer": int, "String": str, "Boolean": bool}[kind]
        else:
            kind = kind.removeprefix("MaybeInaccessible")
            fields = {field["name"]: field for field in spec["types"][kind]["fields"]}
            assert {name for name, field in fields.items() if field["required"]} <= value.keys(), kind
            for name, item in value.items():
                check(item, fields[name]["types"][0])

    telegram.say("/help @standin_bot", chat=-5, message_thread_id=3)
    await bot.send_photo(
        -5, png(), "<b>x</b>", parse_mode="HTML", reply_markup=buttons(), message_thread_id=3
    )
    telegram.press(telegram.sent[0], "Allow")
    telegram.say("this", chat=-5, reply_to=telegram.sent[0])
    telegram.send_photo(png(), caption="/solo", album=1)
    telegram.send_document(b"x", "a.txt")
    assert len(telegram.updates.pending) == 5
    check(telegram.updates.pending, "Array of Update")
