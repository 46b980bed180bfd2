import asyncio

import pytest

from agent.speech import transcription
from agent.speech.transcription import check_voice, transcribe
from config.language import PlainError
from config.settings import VoiceSettings
from tests.e2e.homehand import until
from tests.standins.model import Reply, call
from tests.standins.speech import Failure, SpeechStandin, opus_clip

CLIP = opus_clip()
M4A = b"\0\0\0\x18ftypM4A " + bytes(100)


@pytest.fixture
async def speech(monkeypatch):
    monkeypatch.setattr(transcription, "_RETRY_PAUSES", (0, 0))
    async with SpeechStandin() as standin:
        yield standin
    assert standin.refusals == []


def speak(chat, clip=CLIP, name="voice.ogg", **fields):
    chat.say(kind="voice", attachments=(chat.attach(clip, name, voice=True, **fields),))


@pytest.mark.parametrize(
    ("changes", "protocol"),
    [
        ({}, "openai"),
        ({"provider": "qwen", "name": ""}, "qwen"),
        ({"name": SpeechStandin.qwen_name}, "qwen"),
    ],
)
async def test_both_protocols(speech, changes, protocol):
    speech.script("", Failure(503, "busy"), " 你好 ")
    await check_voice(VoiceSettings(**speech.table | changes), None)
    assert await transcribe(VoiceSettings(**speech.table | changes, language="zh"), None, CLIP) == "你好"
    assert [(u.protocol, u.language) for u in speech.uploads] == [(protocol, None), *[(protocol, "zh")] * 2]
    assert speech.uploads[-1].audio == CLIP


@pytest.mark.parametrize(
    ("changes", "failure", "cause"),
    [
        ({"api_key": "sk-some-other-key"}, None, "rejected the API key"),
        ({"name": "Qwen3-ASR-1.7B"}, None, "no model Qwen3-ASR-1.7B"),
        ({}, Failure(400, "Access denied", "Arrearage"), "balance is empty"),
        ({}, Failure(429, "slow down"), "rate limit"),
        ({}, Failure(502, "oops"), "HTTP 502"),
        ({}, Failure(403, f"{SpeechStandin.key} may not."), r"refused the request: \*\*\* may not.$"),
        ({}, Failure(200, "a page, say"), "gives no transcript"),
    ],
)
async def test_a_providers_failure_is_one_sentence(speech, changes, failure, cause):
    speech.script(*[failure] * 3)
    with pytest.raises(PlainError, match=cause):
        await check_voice(VoiceSettings(**speech.table | changes), None)


async def test_a_provider_that_hangs_or_is_down(speech):
    speech.hold = asyncio.Event()
    with pytest.raises(PlainError, match="timed out"):
        await check_voice(VoiceSettings(**speech.table, timeout_seconds=0.1), None)
    await speech.go_down()
    with pytest.raises(PlainError, match="cannot be reached"):
        await check_voice(VoiceSettings(**speech.table), None)


REFUSED = {
    "short by its label": (CLIP, {"seconds": 0.6}, "under a second", False),
    "short": (opus_clip(0.6), {"seconds": 1}, "under a second", True),
    "long by its label": (CLIP, {"seconds": 6}, "limit is 5 seconds", False),
    "long": (opus_clip(6), {}, "limit is 5 seconds", True),
    "large": (CLIP, {"size": 2_000_000}, "the limit is 1 MB", False),
    "silent": (opus_clip(loudness=0), {"seconds": 2}, "is silent", True),
    "a hum": (opus_clip(loudness=0.002), {}, "is silent", True),
    "a tap": (opus_clip(sounding=0.02), {}, "is silent", True),
    "silk": (
        b"#!SILK_V3",
        {"name": "voice.silk", "seconds": 3},
        "cannot decode, so please send it as text",
        False,
    ),
    "no audio": (b"<html>", {}, "cannot decode", True),
    "empty": (b"", {"seconds": 2}, "cannot decode", True),
}


@pytest.mark.parametrize(("clip", "fields", "cause", "downloaded"), REFUSED.values(), ids=REFUSED)
async def test_what_is_not_uploaded(serve, chat, model, speech, clip, fields, cause, downloaded):
    async with serve(voice=speech.table | {"max_seconds": 5}) as service:
        speak(chat, clip, **fields)
        await chat.expect(cause)
        await service.settled()
    assert (len(chat.shown), speech.uploads, model.requests) == (1, [], [])
    assert bool(chat.downloads) == downloaded


async def test_no_table_and_no_words_cost_no_model_call(serve, chat, model, speech):
    speech.script(" 。")
    async with serve() as service:
        speak(chat)
        await chat.expect("need a [voice] table")
        chat.say(kind="voice")
        await chat.expect("no words")
        await service.settled()
    async with serve(voice=speech.table) as service:
        speak(chat)
        await chat.expect("no words")
        await service.settled()
    assert (len(chat.shown), model.requests) == (3, [])


async def test_with_no_model_notes_are_echoed_in_order(serve, chat, speech):
    speech.script("a whisper", "another format", "just the limit")
    async with serve(model=None, voice=speech.table | {"max_seconds": 5}) as service:
        speak(chat, opus_clip(loudness=0.003, sounding=0.4))
        speak(chat, M4A, seconds=2)
        speak(chat, opus_clip(5), seconds=5)
        await chat.expect("just the limit")
        await service.settled()
    assert [shown.text for shown in chat.shown] == ["🎤 a whisper", "🎤 another format", "🎤 just the limit"]
    assert speech.uploads[1].audio == M4A


async def test_the_platforms_own_transcript_needs_no_table_and_is_no_command(serve, chat, model):
    model.script("Heard.")
    async with serve():
        chat.say("/new", kind="voice")
        await chat.expect("Heard.")
    assert [shown.text for shown in chat.shown] == ["🎤 /new", "Heard."]
    assert "may be misheard]\n/new" in model.requests[0].last_text


async def test_the_next_step_waits_for_a_note_that_steers(serve, chat, model, speech):
    speech.hold, step = asyncio.Event(), asyncio.Event()
    speech.script("only the photos")
    model.script(Reply(calls=call("list_files").calls, hold=step), "Only those.")
    async with serve(voice=speech.table):
        chat.say("tidy up")
        await model.requested(1)
        speak(chat)
        await speech.uploaded(1)
        step.set()
        await asyncio.sleep(1)
        assert len(model.requests) == 1
        speech.hold.set()
        await chat.expect("Only those.")
    assert [shown.text[:9] for shown in chat.shown[:2]] == ["🎤 only th", "👌 Got it."]
    assert "only the photos" in model.requests[1].last_text


async def test_a_note_still_being_heard_when_its_task_ends_is_uploaded_once(serve, chat, model, speech):
    speech.hold, answer = asyncio.Event(), asyncio.Event()
    speech.script("and another thing")
    model.script(Reply("First.", hold=answer), "Second.")
    async with serve(voice=speech.table):
        chat.say("one thing")
        await model.requested(1)
        speak(chat)
        await speech.uploaded(1)
        answer.set()
        await chat.expect("First.")
        speech.hold.set()
        await chat.expect("Second.")
    assert [shown.text for shown in chat.shown] == ["First.", "🎤 and another thing", "Second."]
    assert len(speech.uploads) == 1


async def test_stop_reaches_notes_being_heard(serve, chat, speech):
    speech.hold = asyncio.Event()
    async with serve(voice=speech.table) as service:
        speak(chat)
        speak(chat)
        await speech.uploaded(1)
        chat.say("/stop")
        await chat.expect("Stopped 2")
        await until(lambda: not service.runs.waiting.hearings)
    assert (len(chat.shown), len(speech.uploads)) == (1, 1)


async def test_a_restart_loses_no_note_and_hears_none_twice(serve, chat, model, speech):
    speech.script("first words")
    model.script(Reply("Never.", hold=asyncio.Event()), "Both heard.")
    async with serve(voice=speech.table):
        speak(chat)
        await model.requested(1)
        speech.hold = asyncio.Event()
        speak(chat)
        await speech.uploaded(2)
    speech.hold = None
    speech.script("second words")
    async with serve(voice=speech.table):
        await chat.expect("Both heard.")
    assert [shown.text for shown in chat.shown if "🎤" in shown.text] == ["🎤 first words", "🎤 second words"]
    assert "first words" in model.requests[1].last_text
    assert "second words" in model.requests[1].last_text
