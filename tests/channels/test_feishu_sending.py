"""Cards, text, media and streams, as the stand-in's reader sees them."""

import time

import pytest

from channels.messages import Button, Chat, Media, Outgoing, Piece
from channels.protocol import ChatClosed, Refused, Unreachable
from tests.standins.feishu_service import CHAT, markdown, picture

TABLES = "\n\n".join(f"| name | size |\n|---|---|\n| file{n} | {n} |" for n in range(6))
BUTTONS = (Button(label="Allow", command="/allow 7"), Button(label="Reject", command="/reject 7"))


@pytest.fixture
def with_media(tmp_path):
    def message(kind, content, caption="", **fields):
        (path := tmp_path / "spooled").write_bytes(content)
        media = Media(kind=kind, name="屏幕 1.png", path=str(path))
        return Outgoing(pieces=(Piece(text=caption),) if caption else (), media=media, **fields)

    return message


def is_card(call):
    return call.body.get("msg_type") == "interactive"


async def test_a_reply_takes_one_call_and_reaches_a_person_by_their_id(service, feishu):
    await service.send(markdown("It is **done**."), Chat(channel="feishu", id=feishu.owner))
    assert (feishu.sent[0].chat, feishu.sent[0].text, feishu.api_calls) == (CHAT.id, "It is done.", ["send"])


async def test_a_card_with_too_many_tables_goes_as_text(service, feishu):
    await service.send(markdown(TABLES))
    assert [(sent.form, sent.text) for sent in feishu.sent] == [("text", TABLES)]
    assert "11310" in feishu.refusals.pop()


async def test_a_refused_prompt_can_still_be_answered_and_amended(service, feishu):
    feishu.fail(230099, "send", when=is_card)
    prompt = Outgoing.of(Piece(text="rm **/*.tmp", style="block"), "\nType /allow 7", buttons=BUTTONS)
    message_id = await service.send(prompt)
    assert (feishu.sent[0].text, feishu.sent[0].tags) == ("rm **/*.tmp\nType /allow 7\nReject: /reject 7", [])
    await service.channel.edit(CHAT, message_id, Outgoing.of("Allowed"))
    assert feishu.sent[0].text == "Allowed"


async def test_a_card_is_edited_without_limit_and_loses_its_buttons(service, feishu):
    message_id = await service.send(Outgoing.of("Step 0", buttons=BUTTONS))
    assert feishu.sent[0].buttons == [("Allow", "/allow 7"), ("Reject", "/reject 7")]
    for step in range(1, 26):
        await service.channel.edit(CHAT, message_id, Outgoing.of(f"Step {step}"))
    assert (feishu.sent[0].text, feishu.sent[0].buttons) == ("Step 25", [])
    with pytest.raises(Refused):
        await service.channel.edit(CHAT, message_id, Outgoing.of("x" * 40_000))


@pytest.mark.parametrize("refuse_cards", [False, True])
async def test_sending_again_after_a_lost_answer_repeats_nothing(service, feishu, refuse_cards):
    if refuse_cards:
        feishu.fail(230099, "send", when=is_card)
    feishu.fail(None, "send", status=502, times=1, done_anyway=True)
    message = markdown("word " * 8000, key="k" * 200)
    with pytest.raises(Unreachable):
        await service.send(message)
    await service.send(message)
    assert len(feishu.sent) == 2
    assert " ".join(sent.text for sent in feishu.sent).split() == ["word"] * 8000


@pytest.mark.parametrize(
    ("code", "status", "kind", "words"),
    [
        (99991403, 429, ChatClosed, "quota is spent"),
        (230053, 400, ChatClosed, "stopped the bot"),
        (99991672, 400, ChatClosed, "lacks a permission"),
        (99991400, 400, Unreachable, "slow down"),
        (230020, 400, Unreachable, "slow down"),
        (99991663, 400, Unreachable, "99991663"),
        (None, 502, Unreachable, "HTTP 502"),
        (None, 200, Unreachable, "HTTP 200"),
        (230028, 400, Refused, "content review"),
    ],
)
async def test_failures_are_sorted_by_what_can_be_done(service, feishu, code, status, kind, words):
    feishu.fail(code, "send", status=status, retry_after=7)
    with pytest.raises(kind, match=words) as raised:
        await service.send(markdown("hello"))
    assert words != "slow down" or raised.value.retry_after == 7


async def test_the_token_is_kept_until_it_is_rejected(service, feishu):
    for text in ("one", "two"):
        await service.send(Outgoing.of(text))
    feishu.tokens.clear()
    await service.send(Outgoing.of("three"))
    assert (len(feishu.sent), feishu.count("token")) == (3, 2)


async def test_a_wrong_secret_holds_a_message_back(service):
    await service.restart(app_secret="anotherSecretThatOpensNothing")
    with pytest.raises(Unreachable, match="does not accept the app id and secret"):
        await service.send(Outgoing.of("hello"))


async def test_a_progress_picture_is_edited_in_place(service, feishu, with_media):
    message_id = await service.send(with_media("picture", picture("red"), "Step 1", silent=True))
    await service.channel.edit(CHAT, message_id, with_media("picture", picture("blue"), "Step 2"))
    assert [(s.kind, s.text, s.data) for s in feishu.sent] == [("photo", "Step 2", picture("blue"))]


async def test_a_picture_falls_back_and_keeps_its_caption(service, feishu, with_media):
    feishu.fail(230099, "send", when=is_card)
    await service.send(with_media("picture", picture(), "small"))
    await service.send(with_media("picture", picture(size=(12_001, 1)), "wide"))
    assert "234039" in feishu.refusals.pop()
    seen = [(sent.kind, sent.text) for sent in feishu.sent]
    assert seen == [("photo", ""), ("text", "small"), ("document", ""), ("text", "wide")]


async def test_a_file_keeps_its_name_and_an_empty_one_is_explained(service, feishu, with_media):
    await service.send(with_media("file", b"content", "Here it is"))
    assert [(s.filename, s.data, s.text) for s in feishu.sent] == [
        ("屏幕 1.png", b"content", ""),
        (None, b"", "Here it is"),
    ]
    with pytest.raises(Refused, match="empty"):
        await service.send(with_media("file", b""))


async def test_a_draft_streams_and_is_finished_after_a_restart(service, feishu):
    message_id = await service.send(markdown("One", draft=True))
    await service.channel.edit(CHAT, message_id, markdown("One, two", draft=True))
    (sent,) = feishu.sent
    assert sent.streaming
    time.sleep(0.01)
    await service.restart()
    await service.channel.edit(CHAT, message_id, markdown("One, two, **three**"))
    assert (sent.versions, sent.streaming) == (["One", "One, two", "One, two, three"], False)
    assert feishu.api_calls == ["create_card", "send", "stream_text", "set_card", "replace_card"]


async def test_a_draft_outlives_the_ten_minutes_of_its_stream(service, feishu, monkeypatch):
    message_id = await service.send(markdown("One", draft=True))
    next(iter(feishu.cardkit.cards.values())).opened_at -= 601
    monkeypatch.setattr("channels.feishu.streaming.STREAM_SECONDS", 0)
    feishu.fail(300309, "set_card")
    await service.channel.edit(CHAT, message_id, markdown("One, two", draft=True))
    await service.channel.edit(CHAT, message_id, markdown("Done"))
    assert feishu.sent[0].versions == ["One", "One, two", "Done"]


async def test_a_draft_whose_answer_was_lost_is_still_the_one_that_is_finished(service, feishu):
    feishu.fail(None, "send", status=502, times=1, done_anyway=True)
    with pytest.raises(Unreachable):
        await service.send(markdown("One", draft=True, key="k"))
    message_id = await service.send(markdown("One", draft=True, key="k"))
    await service.channel.edit(CHAT, message_id, markdown("Done"))
    assert [sent.text for sent in feishu.sent] == ["Done"]


@pytest.mark.parametrize("final", [TABLES, "word " * 8000], ids=["refused", "too long"])
async def test_a_draft_that_cannot_be_finished_is_recalled(service, feishu, final):
    message_id = await service.send(markdown("One", draft=True))
    for _ in range(2):
        await service.channel.edit(CHAT, message_id, markdown(final, draft=True))
    for text in (final, "what would fit, but nobody would see"):
        with pytest.raises(Refused):
            await service.channel.edit(CHAT, message_id, markdown(text))
    assert [sent.deleted for sent in feishu.sent] == [True]
    assert feishu.count("stream_text") == 1  # no quota goes on what cannot be shown
    feishu.refusals.clear()


@pytest.mark.parametrize(("refuse_cards", "versions"), [(False, ["1", "1 2", "3"]), (True, ["1", "3"])])
async def test_without_cardkit_a_draft_is_an_ordinary_message(service, feishu, refuse_cards, versions):
    feishu.fail(99991672, "create_card")
    if refuse_cards:
        feishu.fail(230099, "send", when=is_card)
    message_id = await service.send(markdown("1", draft=True))
    await service.channel.edit(CHAT, message_id, markdown("1 2", draft=True))
    await service.channel.edit(CHAT, message_id, markdown("3"))
    assert [sent.versions for sent in feishu.sent] == [versions]
