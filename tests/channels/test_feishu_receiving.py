"""Messages, files and presses, from the stand-in's frames to neutral messages."""

import copy
import dataclasses
import time

import pytest

from channels.messages import Button, Chat, Outgoing
from channels.protocol import Refused
from tests.standins.feishu import Delivery
from tests.standins.feishu_service import CHAT, markdown, picture

ASKING = Outgoing.of("Delete it?", buttons=(Button(label="Allow", command="/allow 7"),))
GROUP = Chat(channel="feishu", id="oc_group", private=False)


async def test_a_message_keeps_its_id_and_its_age_when_delivered_again(service, feishu):
    said = feishu.say("hello", age=3000)
    first, again = await service.heard(said), await service.heard(feishu.redeliver(said))
    assert first == again
    assert (first.id, first.chat, first.sender) == (said.message_id, CHAT, feishu.owner)
    assert time.time() - first.sent_at == pytest.approx(3000, abs=30)


async def test_groups_go_by_mention(service, feishu):
    people = {feishu.bot_id: "Stand-in"} | {f"ou_{n}": f"Person {n}" for n in range(2, 11)}
    for said, mentions, text, addressed in [
        ("@_user_1 /stop", people, "/stop", True),
        ("/stop @_user_1 ", people, "/stop", True),
        ("@_user_1", people, "@Stand-in", True),
        ("@_user_10 ask @_user_1 about @_user_2", people, "@Person 10 ask @Stand-in about @Person 2", True),
        ("@_user_1 /stop", {"ou_other": "Other bot"}, "@Other bot /stop", False),
        ("@_all lunch", None, "@all lunch", False),
        ("／status", None, "／status", True),
    ]:
        message = await service.heard(feishu.say(said, chat="oc_group", mentions=mentions))
        assert (message.text, message.addressed, message.chat) == (text, addressed, GROUP)


async def test_a_post_is_read_whole(service, feishu):
    rows = [
        [{"tag": "at", "user_id": "@_user_1"}, {"tag": "text", "text": " see "}],
        [{"tag": "a", "text": "this", "href": "https://example.com/a"}],
        [],
        [{"tag": "a", "text": "notes.md", "href": "http://notes.md/"}],
        [{"tag": "img", "image_key": "img_1"}],
        [{"tag": "code_block", "language": "BASH", "text": "ls\n"}],
    ]
    content = {"zh_cn": {"title": "", "content": rows}, "files": [{"file_key": "f", "file_name": "a.pdf"}]}
    message = await service.heard(feishu.post("post", content, mentions={feishu.bot_id: "Stand-in"}))
    assert message.text == "see \nthis (https://example.com/a)\n\nnotes.md\n```bash\nls\n```"
    assert [(file.name, file.picture) for file in message.attachments] == [
        ("photo.jpg", True),
        ("a.pdf", False),
    ]


async def test_what_cannot_be_read_becomes_a_note(service, feishu):
    for form, content, note in [
        ("sticker", {"file_key": "k"}, "[sticker]"),
        ("merge_forward", "Merged and Forwarded Message", "[forwarded messages"),
        ("location", {"name": "Home", "latitude": "1.5", "longitude": "2.5"}, "[location: Home 1.5, 2.5]"),
        ("hologram", {}, "[a kind of message that cannot be read here: hologram]"),
        ("image", {"wrong": 1}, "[a kind of message"),
        ("text", {"text": "half \ud83d"}, "half ?"),
    ]:
        assert (await service.heard(feishu.post(form, content))).text.startswith(note)


async def test_files_are_fetched_only_on_demand(service, feishu):
    photo = await service.heard(feishu.send_photo(picture(), caption="print this"))
    document = await service.heard(feishu.send_document(b'{"code": 99991663}', "报告.json"))
    video = await service.heard(feishu.send_video(b"frames", "clip.mp4"))
    voice = await service.heard(feishu.send_voice(b"OggS", 2.5))
    assert feishu.api_calls == ["bot"]
    files = [message.attachments[0] for message in (photo, document, video, voice)]
    contents = [await service.channel.download(file) for file in files]
    assert contents == [picture(), b'{"code": 99991663}', b"frames", b"OggS"]
    assert (photo.text, files[0].picture, files[1].name) == ("print this", True, "报告.json")
    assert (voice.kind, files[3].voice, files[3].seconds) == ("voice", True, 2.5)


async def test_a_download_stops_at_the_limit(service, feishu):
    service.channel.abilities = dataclasses.replace(service.channel.abilities, max_download=2**20)
    message = await service.heard(feishu.send_document(bytes(2**20 + 1), "big.bin"))
    with pytest.raises(Refused, match="over the limit of 1 MB"):
        await service.channel.download(message.attachments[0])


async def test_quotes_are_fetched_only_on_demand(service, feishu):
    photo = feishu.send_photo(picture(), caption="the receipt")
    about_photo = await service.heard(feishu.say("print it", reply_to=photo))
    await service.send(markdown("There are **two** printers."))
    about_card = await service.heard(feishu.say("which?", reply_to=feishu.sent[0]))
    assert feishu.count("get") == 0
    text, (file,) = await service.channel.quoted(about_photo)
    assert (text, await service.channel.download(file)) == ("the receipt", picture())
    assert await service.channel.quoted(about_card) == ("[card: There are **two** printers.]", ())
    feishu.fail(230011, "get")
    assert "cannot be read" in (await service.channel.quoted(about_card))[0]


async def test_a_thread_is_answered_in_that_thread_or_else_in_its_chat(service, feishu):
    root = feishu.mention("hello", thread_id="omt_1")
    first = await service.heard(root)
    second = await service.heard(feishu.mention("again", thread_id="omt_1", reply_to=root))
    assert (first.chat, second.quote_id) == (second.chat, "")
    await service.send(ASKING, first.chat)
    assert feishu.sent[0].thread == root.message_id
    assert (await service.heard(feishu.press(feishu.sent[0], "Allow"))).chat == first.chat
    feishu.fail(230011, "reply")
    await service.send(ASKING, first.chat)
    assert (feishu.sent[1].chat, feishu.sent[1].thread) == ("oc_group", None)


@pytest.mark.parametrize("frame_type", ["event", "card"])
async def test_a_press_is_its_command_and_its_answer_rides_in_the_ack(service, feishu, frame_type):
    await service.listen()
    await service.send(ASKING)
    pressed = feishu.press(feishu.sent[0], "Allow", frame_type=frame_type)
    (press,) = await feishu.until(lambda: service.messages)
    assert (press.kind, press.text, press.chat, press.sender) == ("press", "/allow 7", CHAT, feishu.owner)
    assert press.id == pressed.event["header"]["event_id"]
    assert press.sent_at == pytest.approx(time.time(), abs=30)
    await service.channel.answer_press(press.press_id, "Allowed")
    await feishu.acked(pressed)
    assert feishu.toasts == ["Allowed"]


async def test_a_press_counts_as_private_only_where_it_was_sent(service, feishu, monkeypatch):
    monkeypatch.setattr("channels.feishu.receiver.TOAST_SECONDS", 0)
    await service.heard(feishu.mention("hello"))
    for chat in (CHAT, Chat(channel="feishu", id=feishu.owner), GROUP):
        await service.send(ASKING, chat)
    in_private, to_a_person, in_group = feishu.sent
    altered = copy.deepcopy(in_group)
    altered.values[0][1]["private"] = in_private.values[0][1]["private"]
    await service.restart()
    for card, pressed_in, chat in [
        (in_private, None, CHAT),
        (to_a_person, None, CHAT),
        (in_group, None, GROUP),
        (in_private, "oc_group", GROUP),
        (to_a_person, "oc_group", GROUP),
        (altered, None, GROUP),
    ]:
        await service.heard(feishu.say("connected by now"))
        assert (await service.heard(feishu.press(card, "Allow", chat=pressed_in))).chat == chat
    with pytest.raises(Refused):
        await service.channel.answer_press(service.messages[-1].press_id, "too late")


async def test_a_press_in_the_older_form_is_read(service, feishu, monkeypatch):
    monkeypatch.setattr("channels.feishu.receiver.TOAST_SECONDS", 0)
    await service.send(ASKING)
    action = {"value": feishu.sent[0].values[0][1]}
    event = {"open_id": feishu.owner, "open_chat_id": CHAT.id, "token": "c-1", "action": action}
    press = await service.heard(feishu.sockets.deliver(Delivery(event, "card")))
    assert (press.id, press.text, press.chat) == ("c-1", "/allow 7", CHAT)


async def test_typing_is_one_reaction_that_a_restart_does_not_leave_behind(service, feishu):
    said = feishu.mention("hello")
    await service.heard(said)
    await service.heard(feishu.mention("me too", user=feishu.stranger))
    for _ in range(3):
        await service.channel.show_typing(GROUP)
    assert list(feishu.chats.reactions.values()) == [said.message_id]
    await service.restart()
    for _ in range(2):
        await service.channel.end_typing(GROUP)
    assert (feishu.chats.reactions, feishu.api_calls) == ({}, ["bot", "react", "unreact"])
