"""The model stand-in, driven by the real openai SDK."""

import asyncio
import base64
import io
import json
import re
import sys
import tomllib
from pathlib import Path

import openai
import pytest
from PIL import Image

from tests.standins.model import Failure, ModelStandin, Reply, ToolCall, call

HELLO = {"role": "user", "content": "hello"}


def png():
    file = io.BytesIO()
    Image.new("RGB", (8, 8), "red").save(file, "PNG")
    return file.getvalue()


def picture(data=None, role="user", kind="png"):
    url = f"data:image/{kind};base64,{base64.b64encode(data or png()).decode()}"
    return {"role": role, "content": [{"type": "image_url", "image_url": {"url": url}}]}


def tool(name="shell", **schema):
    return {"type": "function", "function": {"name": name, "parameters": {"type": "object", **schema}}}


def called(arguments="{}"):
    function = {"name": "shell", "arguments": arguments}
    return {"role": "assistant", "tool_calls": [{"id": "a", "type": "function", "function": function}]}


def result(call_id="a"):
    return {"role": "tool", "tool_call_id": call_id, "content": "done"}


def client_for(url, key):
    http = openai.DefaultAsyncHttpxClient(trust_env=False, verify=False)
    return openai.AsyncOpenAI(base_url=url, api_key=key, max_retries=0, http_client=http)


async def ask(standin, *messages, key=None, **options):
    """The assistant's message as a dict or, when streaming, the chunks."""
    options = {"model": standin.name, "messages": messages or [HELLO]} | options
    async with client_for(standin.url, key or standin.key) as client:
        answer = await client.chat.completions.create(**options)
        if options.get("stream"):
            return [chunk async for chunk in answer]
        return answer.choices[0].message.to_dict()


@pytest.fixture
async def model():
    async with ModelStandin() as model:
        yield model


REFUSED = {
    "Unrecognized request argument": {"extra_body": {"colour": "red"}},
    "cannot both be set": {"max_tokens": 1, "max_completion_tokens": 1},
    "only allowed with 'stream'": {"stream_options": {"include_usage": True}},
    "role: 'robot'": {"messages": [{"role": "robot", "content": "x"}]},
    "unsupported properties": {"messages": [HELLO | {"sender": 1}]},
    "expected a string or parts": {"messages": [{"role": "user", "content": None}]},
    "needs 'content' or 'tool_calls'": {"messages": [HELLO, {"role": "assistant", "content": ""}, HELLO]},
    "must be a response to": {"messages": [HELLO, result()]},
    "must be followed by tool messages": {"messages": [HELLO, called(), HELLO, result()]},
    "have no response: a": {"messages": [HELLO, called()]},
    "must be valid JSON": {"messages": [HELLO, called('{"command": '), result()]},
    "string arguments": {"messages": [HELLO, called({}), result()]},
    "only allowed for role 'user'": {"messages": [HELLO, called(), result() | picture(role="tool")]},
    "not represent a valid image": {"messages": [picture(b"not a picture")]},
    "PNG, not image/jpeg": {"messages": [picture(kind="jpeg")]},
    "1 to 128 tools": {"tools": []},
    "Invalid tool name": {"tools": [tool("files.read")]},
    "Duplicate tool name": {"tools": [tool(), tool()]},
    "missing items": {"tools": [tool(properties={"paths": {"type": "array"}})]},
    "are not defined": {"tools": [tool(required=["command"])]},
    "not in $defs": {"tools": [tool(properties={"a": {"$ref": "#/$defs/Gone"}})]},
}


@pytest.mark.parametrize("reason", REFUSED)
async def test_refuses_and_keeps_the_script(model, reason):
    model.script("kept")
    with pytest.raises(openai.BadRequestError):
        await ask(model, **REFUSED[reason])
    (refusal,) = model.refusals
    assert reason in refusal
    assert (await ask(model))["content"] == "kept"


async def test_key_and_model_name(model):
    with pytest.raises(openai.AuthenticationError):
        await ask(model, key="wrong")
    with pytest.raises(openai.NotFoundError):
        await ask(model, model="other")
    async with client_for(model.url, model.key) as client:
        assert [listed.id async for listed in client.models.list()] == [model.name]


async def test_script_then_policy_then_refusal(model):
    async def echo(request):
        return request.last_text

    model.script("first")
    model.policy = echo
    assert (await ask(model))["content"] == "first"
    assert (await ask(model, HELLO, called(), result()))["content"] == "done"
    model.policy = None
    with pytest.raises(openai.BadRequestError, match="script ran out"):
        await ask(model)


async def test_an_assertion_in_a_scripted_reply_fails_the_test():
    def picky(request):
        assert "goodbye" in request.text

    with pytest.raises(AssertionError, match="goodbye"):
        async with ModelStandin() as model:
            model.script(picky)
            with pytest.raises(openai.InternalServerError):
                await ask(model)


@pytest.mark.parametrize(("style", "indexes"), [("proper", {0, 1}), ("zero", {0}), ("none", {None})])
async def test_streams_calls_in_fragments(style, indexes):
    async with ModelStandin(parallel_index=style) as model:
        model.script(Reply("On it", [ToolCall("shell", {"command": "ls"}), ToolCall("shell", '{"broken')]))
        *chunks, usage = await ask(model, stream=True, stream_options={"include_usage": True})
    deltas = [chunk.choices[0].delta for chunk in chunks]
    pieces = [piece for delta in deltas for piece in delta.tool_calls or []]
    assert "".join(delta.content or "" for delta in deltas) == "On it"
    assert "".join(piece.function.arguments for piece in pieces) == '{"command": "ls"}{"broken'
    assert len(pieces) == 8
    assert {piece.index for piece in pieces} == indexes
    assert chunks[-1].choices[0].finish_reason == "tool_calls"
    assert usage.choices == []
    assert usage.usage.total_tokens


@pytest.mark.parametrize("reasoning", [None, ""])
async def test_thinking_must_come_back_as_issued(reasoning):
    async with ModelStandin(thinking=True) as model:
        model.script(Reply(calls=[ToolCall("shell")], reasoning=reasoning), "fine")
        issued = await ask(model, tools=[tool()])
        answer = result(issued["tool_calls"][0]["id"])
        for wrong in (None, "something else"):
            with pytest.raises(openai.BadRequestError, match="reasoning_content"):
                await ask(model, HELLO, issued | {"reasoning_content": wrong}, answer, tools=[tool()])
        assert (await ask(model, HELLO, issued, answer, tools=[tool()]))["content"] == "fine"


async def test_extra_fields_of_a_call_must_come_back(model):
    model.script(Reply(calls=[ToolCall("shell", {}, {"extra_content": {"signature": "s"}})]), "fine")
    issued = await ask(model)
    answer = result(issued["tool_calls"][0]["id"])
    await ask(model, HELLO, issued, answer)
    del issued["tool_calls"][0]["extra_content"]
    with pytest.raises(openai.BadRequestError, match="extra_content"):
        await ask(model, HELLO, issued, answer)


async def test_text_only_model_with_one_limit_field():
    async with ModelStandin(images=False, limit_field="max_completion_tokens") as model:
        model.script("fine")
        with pytest.raises(openai.BadRequestError, match="image_url"):
            await ask(model, picture())
        with pytest.raises(openai.BadRequestError, match="'max_tokens' is not supported"):
            await ask(model, max_tokens=5)
        assert (await ask(model, max_completion_tokens=5))["content"] == "fine"


async def test_failures(model):
    model.script(
        Failure(429, "Slow down", headers={"Retry-After": "7"}),
        Failure(502, "Upstream died", mid_stream=True),
        Reply("never finished", cut=True),
    )
    with pytest.raises(openai.RateLimitError) as limited:
        await ask(model)
    assert limited.value.response.headers["retry-after"] == "7"
    with pytest.raises(openai.APIError, match="Upstream died") as broken:
        await ask(model, stream=True)
    assert not isinstance(broken.value, openai.APIStatusError)
    with pytest.raises(openai.APIConnectionError):
        await ask(model, stream=True)
    assert not model.refusals


async def test_a_held_reply_waits_for_its_event(model):
    release = asyncio.Event()
    model.script(Reply("late", hold=release), call("shell", name="x"))
    held = asyncio.create_task(ask(model))
    assert (await model.requested(1)).text == "hello"
    assert (await ask(model))["tool_calls"][0]["function"]["arguments"] == '{"name": "x"}'
    assert not held.done()
    release.set()
    assert (await held)["content"] == "late"


async def test_relay_from_the_command_line(tmp_path):
    # Left by an earlier run: it must not answer this one.
    (tmp_path / "001-request.txt").write_text("old")
    (tmp_path / "001-reply.txt").write_text("old")
    command = (sys.executable, "-m", "tests.standins.model_relay", tmp_path)
    relay = await asyncio.create_subprocess_exec(
        *command, cwd=Path(__file__).parents[2], stdout=asyncio.subprocess.PIPE
    )
    try:
        settings = tomllib.loads((await relay.stdout.readuntil(b"\n\n")).decode())["model"]
        async with client_for(settings["base_url"], settings["api_key"]) as client, asyncio.timeout(20):
            asking = asyncio.create_task(
                client.chat.completions.create(
                    model=settings["name"], messages=[HELLO, picture()], tools=[tool()]
                )
            )
            while not (tmp_path / "002-request.txt").exists():
                await asyncio.sleep(0.02)
            (tmp_path / "002-reply.txt").write_text('Looking.\nCALL shell {"command": "ls"}\n')
            message = (await asking).choices[0].message
    finally:
        relay.terminate()
        await relay.wait()
    assert re.search(
        r"(?s)tool: shell.*hello.*002-picture-1\.png", (tmp_path / "002-request.txt").read_text()
    )
    assert (tmp_path / "002-picture-1.png").read_bytes() == png()
    assert message.content == "Looking."
    assert json.loads(message.tool_calls[0].function.arguments) == {"command": "ls"}
