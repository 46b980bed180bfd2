import os
from pathlib import Path

import pytest

from channels.messages import Media, Outgoing, Piece
from channels.protocol import ChatClosed, Refused, Unreachable
from channels.wechat import files
from tests.standins.wechat import WeChatStandin
from tests.standins.wechat_adapter import Adapter


@pytest.fixture
async def wechat():
    async with WeChatStandin() as standin:
        yield standin
    assert [refusal for refusal in standin.refusals if ": -2 " not in refusal] == []


@pytest.fixture
async def adapter(wechat, tmp_path):
    async with Adapter.open(wechat, tmp_path) as opened:
        await opened.greeted()
        yield opened


@pytest.fixture
def with_media(tmp_path):
    def build(kind, name, content, caption=""):
        (tmp_path / "copy").write_bytes(content)
        media = Media(kind=kind, name=name, path=str(tmp_path / "copy"))
        return Outgoing(media=media, pieces=(Piece(text=caption),) if caption else ())

    return build


async def test_nothing_is_tried_before_a_user_has_written(wechat, adapter, with_media):
    for message in ("hello?", with_media("file", "a.txt", b"a")):
        with pytest.raises(ChatClosed, match="until the user has written"):
            await adapter.send(message, user="silent@im.wechat")
    assert wechat.calls["sendmessage"] == wechat.calls["getuploadurl"] == 0


async def test_the_eleventh_message_waits_for_the_users_next(wechat, adapter):
    wechat.names_sent_messages = False
    ids = [(await adapter.send(f"number {number}"))[0] for number in range(10)]
    assert len(set(filter(None, ids))) == 10
    with pytest.raises(ChatClosed):
        await adapter.send("one more")
    wechat.say("go on")
    await adapter.next()
    await adapter.send("one more")
    assert [sent.text for sent in wechat.sent[9:]] == ["number 9", "one more"]


async def test_a_day_of_silence_closes_the_chat(wechat, adapter):
    wechat.say("good night", age=24 * 3600 + 1)
    await adapter.next()
    with pytest.raises(ChatClosed):
        await adapter.send("the daily report")
    assert wechat.sent == []


@pytest.mark.parametrize(
    ("answer", "error"),
    [
        ({"ret": -2, "errmsg": "rate limited"}, ChatClosed),
        ({"ret": 0, "errcode": -2}, ChatClosed),
        ({"ret": -14}, ChatClosed),
        ({"ret": -3, "errmsg": f"bad {WeChatStandin.token}"}, Refused),
        ({"errcode": -1}, Unreachable),
        (502, Unreachable),
        (429, Unreachable),
        (302, Unreachable),
        ("", Unreachable),
        ("[]", Unreachable),
    ],
)
async def test_no_failure_passes_for_success(wechat, adapter, answer, error):
    wechat.fail("sendmessage", answer)
    with pytest.raises(error) as failure:
        await adapter.send("news")
    assert wechat.token not in str(failure.value)
    assert wechat.calls["sendmessage"] == 1


@pytest.mark.parametrize("full_urls", [True, False])
async def test_media_arrives_whole_with_its_caption_after_it(wechat, adapter, with_media, full_urls):
    wechat.files.full_urls = full_urls
    picture, video = os.urandom(32), os.urandom(2_000_001)
    assert len(await adapter.send(with_media("picture", "screen.png", picture, "The screen"))) == 2
    await adapter.send(with_media("file", "clip.MP4", video))
    await adapter.send(with_media("file", "空.txt", b""))
    assert [(sent.kind, sent.text, sent.data, sent.filename) for sent in wechat.sent] == [
        ("photo", "", picture, None),
        ("text", "The screen", b"", None),
        ("video", "", video, None),
        ("document", "", b"", "空.txt"),
    ]


async def test_a_refused_picture_goes_as_a_file(wechat, adapter, with_media):
    wechat.fail("upload", 400)
    await adapter.send(with_media("picture", "odd.png", b"odd"))
    assert [(sent.kind, sent.filename, sent.data) for sent in wechat.sent] == [
        ("document", "odd.png", b"odd")
    ]


async def test_uploads_that_go_wrong(wechat, adapter, with_media, monkeypatch):
    message = with_media("file", "a.bin", bytes(100))
    for answer in (500, "no receipt in the headers"):
        wechat.fail("upload", answer)
        with pytest.raises(Unreachable):
            await adapter.send(message)
    monkeypatch.setattr(files, "MAX_UPLOAD", 99)
    with pytest.raises(Refused, match="over the limit"):
        await adapter.send(message)
    Path(message.media.path).unlink()
    with pytest.raises(Refused, match="gone"):
        await adapter.send(message)
    assert wechat.sent == []


async def test_typing_starts_and_ends_on_one_ticket(wechat, adapter):
    wechat.say("work")
    chat = (await adapter.next()).chat
    await adapter.channel.end_typing(chat)
    for _ in range(2):
        await adapter.channel.show_typing(chat)
    await adapter.channel.end_typing(chat)
    assert [status for _, status in wechat.typing] == [1, 1, 2]
    assert wechat.calls["getconfig"] == 1
    wechat.fail("sendtyping", {"ret": -3})
    with pytest.raises(Refused):
        await adapter.channel.show_typing(chat)
    await adapter.channel.show_typing(chat)
    assert wechat.calls["getconfig"] == 2
