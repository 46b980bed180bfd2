import asyncio
import os

import pytest

from channels.protocol import ChatClosed, Refused, Unreachable
from channels.wechat import files, poller
from config.database import StorageError
from config.language import Phrase
from tests.standins.proxy import HttpProxy, SocksProxy
from tests.standins.wechat import WeChatStandin
from tests.standins.wechat_adapter import Adapter


@pytest.fixture
async def wechat():
    async with WeChatStandin() as standin:
        yield standin
    assert [refusal for refusal in standin.refusals if "stale" not in refusal] == []


@pytest.fixture
async def adapter(wechat, tmp_path):
    async with Adapter.open(wechat, tmp_path) as opened:
        yield opened


async def test_the_whole_backlog_comes_before_connected_and_no_poll_is_cut_short(wechat, adapter):
    wechat.batch_size = 2
    for number in range(5):
        wechat.say(f"message {number}", age=100)
    await adapter.start()
    await adapter.until("connected")
    assert adapter.events == ["batch", "batch", "batch", "connected"]
    assert [(await adapter.next()).text for _ in range(5)] == [f"message {n}" for n in range(5)]
    assert (wechat.calls["getupdates"], wechat.open_polls) == (4, 1)


async def test_the_cursor_and_the_chat_outlive_a_restart_but_not_a_new_login(wechat, adapter):
    await adapter.greeted()
    await adapter.stop()
    wechat.cursors.clear()
    await adapter.start()
    await wechat.changes.until(lambda: wechat.cursors, 20)
    assert wechat.cursors == [f"{wechat.account_id}:cursor-1"]
    await adapter.send("still here")

    class AnotherBot(WeChatStandin):
        token, account_id = "another-token", "another@im.bot"

    async with AnotherBot() as other:
        await adapter.start(**other.table)
        await other.polled()
        assert other.cursors == [""]
        with pytest.raises(ChatClosed):
            await adapter.send("to a chat of the old bot")
        await adapter.stop()


async def test_an_empty_polls_cursor_is_kept_and_a_quick_server_is_not_hammered(wechat, adapter):
    wechat.hold_seconds = 0.001
    await adapter.start()
    await adapter.until("cursor")
    assert "cursor-1" in await adapter.notes()
    await asyncio.sleep(0.4)
    assert wechat.calls["getupdates"] <= 5


async def test_nothing_of_a_stranger_is_kept(wechat, adapter):
    strange = wechat.say("let me in", user=wechat.stranger)
    await adapter.greeted()
    notes = await adapter.notes()
    assert "hello" in notes
    assert not any(word in notes for word in (wechat.stranger, "let me in", strange["context_token"]))


async def test_a_batch_waits_in_hand_while_the_disk_is_full(wechat, adapter):
    async def full_at_first():
        if len(adapter.causes) < 2:
            raise StorageError(Phrase("the disk is full", ""))

    adapter.before_commit = full_at_first
    assert (await adapter.greeted()).text == "hello"
    await adapter.until("connected")
    assert adapter.causes == ["the disk is full"] * 2


async def test_a_batch_in_hand_is_committed_however_often_the_poll_is_cancelled(wechat, adapter):
    async def cancel_twice():
        for _ in range(2):
            adapter.listening.cancel()
            await asyncio.sleep(0.02)

    adapter.before_commit = cancel_twice
    wechat.say("last words")
    await adapter.start()
    await asyncio.wait([adapter.listening])
    assert adapter.listening.cancelled()
    assert adapter.inbox.queue.get_nowait().message.text == "last words"


async def test_odd_messages_cost_the_others_nothing(wechat, adapter):
    for nonsense in (None, 7, {"from_user_id": ["x"]}, {}):
        wechat.redeliver(nonsense)
    wechat.say("an echo of our own", message_type=2)
    wechat.post("not an item")
    wechat.post({"type": 99})
    wechat.say("half an emoji \ud83d")
    wechat.say("no id", message_id=None, create_time_ms=None)
    wechat.say("no id either", message_id=None)
    wechat.say("once", message_id=2**63 + 101)
    wechat.say("once", message_id=str(2**63 + 101))
    wechat.say("the next id", message_id=2**63 + 102)
    await adapter.start()
    await adapter.until("batch")
    texts = [(await adapter.next()).text for _ in range(adapter.inbox.queue.qsize())]
    unreadable = ["[a kind of message that cannot be read here]"] * 2
    assert texts == [*unreadable, "half an emoji ?", "no id", "no id either", "once", "the next id"]


async def test_an_outage_is_reported_and_outlasted(wechat, adapter):
    await adapter.start()
    await adapter.until("connected")
    await wechat.go_down()
    await adapter.until("disconnected")
    wechat.say("sent meanwhile")
    wechat.fail("getupdates", "<html>a hotel's login page</html>")
    await wechat.come_up()
    await adapter.until("connected", times=2)
    assert adapter.events[-2:] == ["batch", "connected"]
    assert "cannot be reached" in adapter.causes[0]
    assert "not the API's" in adapter.causes[-1]


async def test_a_poll_that_hangs_is_given_up_and_is_no_outage(wechat, adapter, monkeypatch):
    monkeypatch.setattr(poller, "_HOLD_SECONDS", 0.1)
    monkeypatch.setattr(poller, "_GRACE_SECONDS", 0.2)
    wechat.fail("getupdates", None)
    assert (await adapter.greeted()).text == "hello"
    assert adapter.causes == []


async def test_a_failing_start_notice_does_not_make_it_deaf(wechat, adapter):
    wechat.fail("msg/notifystart", 500, times=100)
    assert (await adapter.greeted()).text == "hello"


async def test_a_stale_login_is_reported_once_and_nothing_more_is_asked(wechat, adapter):
    message = await adapter.greeted()
    await wechat.polled()
    wechat.log_out()
    await adapter.until("logged out")
    calls = wechat.calls.total()
    for attempt in (adapter.send("anyone?"), adapter.channel.show_typing(message.chat)):
        with pytest.raises(ChatClosed, match="bind wechat"):
            await attempt
    await asyncio.sleep(0.6)
    assert not adapter.listening.done()
    await adapter.stop()
    assert wechat.calls.total() == calls
    assert adapter.events[-2:] == ["disconnected", "logged out"]


async def test_identify_takes_nothing_and_only_a_listener_says_goodbye(wechat, adapter):
    wechat.say("for the service")
    assert await adapter.build().identify() == wechat.account_id
    wechat.fail("getconfig", {"ret": -2, "errmsg": "no such user"})
    assert await adapter.channel.identify() == wechat.account_id
    await adapter.stop()
    with pytest.raises(ChatClosed, match="no longer valid"):
        await adapter.build(token="some-other-token").identify()
    await adapter.stop()
    assert set(wechat.calls) == {"getconfig"}
    await adapter.start()
    assert (await adapter.next()).text == "for the service"
    await adapter.stop()
    assert wechat.calls["msg/notifystart"] == wechat.calls["msg/notifystop"] == 1


@pytest.mark.parametrize(("kind", "scheme"), [(HttpProxy, "http"), (SocksProxy, "socks5")])
async def test_proxies(wechat, adapter, kind, scheme):
    table = {"api_url": "http://api.invalid", "cdn_url": "http://files.invalid/c2c"}
    wechat.files.full_urls = False
    async with kind({"api.invalid": wechat.port, "files.invalid": wechat.port}, ("me", "p@ss")) as proxy:
        with pytest.raises(Unreachable) as refusal:
            await adapter.build(f"{scheme}://me:wrong-word@127.0.0.1:{proxy.port}", **table).identify()
        assert "wrong-word" not in str(refusal.value)
        await adapter.start(f"{scheme}://me:p%40ss@127.0.0.1:{proxy.port}", **table)
        wechat.send_document(b"through", "a.txt")
        assert await adapter.channel.download((await adapter.next()).attachments[0]) == b"through"
        await adapter.stop()
    assert set(proxy.seen) == {"api.invalid", "files.invalid"}


def test_the_cipher_agrees_with_tencents():
    key = bytes(range(16))
    assert files.encrypt(b"hello", key).hex() == "5d8749e2af7531b2bf6661e9e5daf012"
    assert files.decrypt(bytes.fromhex("5d8749e2af7531b2bf6661e9e5daf012"), key) == b"hello"


@pytest.mark.parametrize("full_urls", [True, False])
async def test_media_is_fetched_only_when_asked_for_with_every_form_of_key(wechat, adapter, full_urls):
    wechat.files.full_urls = full_urls
    contents = [os.urandom(size) for size in (1, 15, 16, 17, 0, 300_000)]
    for content, key in zip(contents[:4], ("aeskey", "raw", "hex", "none"), strict=True):
        wechat.send_photo(content, key=key)
    wechat.send_document(contents[4], "报告.PNG")
    wechat.send_video(contents[5])
    await adapter.start()
    attachments = [(await adapter.next()).attachments[0] for _ in contents]
    assert wechat.downloads == 0
    assert [await adapter.channel.download(attachment) for attachment in attachments] == contents
    kinds = [(attachment.name, attachment.picture) for attachment in attachments[3:]]
    assert kinds == [("photo.jpg", True), ("报告.PNG", True), ("video.mp4", False)]


async def test_downloads_that_go_wrong(wechat, adapter, monkeypatch):
    wechat.send_document(bytes(5000), "small.bin", size=10)
    await adapter.start()
    (attachment,) = (await adapter.next()).attachments
    for status, error in ((503, Unreachable), (404, Refused)):
        wechat.fail("download", status)
        with pytest.raises(error, match=str(status)):
            await adapter.channel.download(attachment)
    wechat.fail("download", "not ciphertext")
    with pytest.raises(Refused, match="decrypted"):
        await adapter.channel.download(attachment)
    monkeypatch.setattr(files, "MAX_DOWNLOAD", 1000)
    with pytest.raises(Refused, match="over the limit"):
        await adapter.channel.download(attachment)


async def test_voice_is_its_transcript_or_else_its_audio(wechat, adapter):
    wechat.send_voice("/allow")
    wechat.send_voice(None, seconds=2.5)
    await adapter.start()
    heard, unheard = await adapter.next(), await adapter.next()
    assert (heard.kind, heard.text, heard.attachments) == ("voice", "/allow", ())
    (audio,) = unheard.attachments
    assert (unheard.kind, unheard.text) == ("voice", "")
    assert (audio.name, audio.voice, audio.seconds) == ("voice.silk", True, 2.5)
    assert b"#!SILK" in await adapter.channel.download(audio)


async def test_quotes_that_hold_the_message(wechat, adapter):
    text, photo = wechat.say("the plan"), wechat.send_photo(b"pixels")
    wechat.say("do it", quoting=text, inline=True)
    wechat.say("print it", quoting=photo, inline=True)
    await adapter.start()
    *_, of_text, of_photo = [await adapter.next() for _ in range(4)]
    assert (of_text.text, of_text.quote, of_text.quote_id) == ("do it", "the plan", "")
    assert await adapter.channel.download(of_photo.attachments[0]) == b"pixels"


async def test_quotes_that_only_name_the_message_work_after_a_restart_and_within_one_chat(wechat, adapter):
    document = wechat.send_document(b"figures", "q3.csv")
    await adapter.start()
    await adapter.next()
    await adapter.send("Shall I?")
    await adapter.stop()
    wechat.say("yes", quoting=wechat.sent[0])
    wechat.say("sum it", quoting=document)
    wechat.say("what is this?", quoting=document, user="guest@im.wechat")
    await adapter.start()
    ours, theirs, foreign = [await adapter.channel.quoted(await adapter.next()) for _ in range(3)]
    assert ours == ("Shall I?", ())
    assert await adapter.channel.download(theirs[1][0]) == b"figures"
    assert foreign == ("[an earlier message, whose content is not known]", ())
