"""Relay mode: requests go to a folder as readable files, and replies come back the same way."""

import asyncio
import itertools
import json
import re
from pathlib import Path

from tests.standins.model_rules import Json, decode_picture, parts_of
from tests.standins.model_script import Reply, Request, ToolCall

HOW_TO_REPLY = """\
A line such as
    CALL shell {"command": "ls"}
calls a tool, and there may be several. All other lines are what the model says."""

_CALL_LINE = re.compile(r"^CALL +(\S+) *(.*)$", re.MULTILINE)


def parse_reply(written: str) -> Reply:
    calls = [ToolCall(name, arguments.strip() or "{}") for name, arguments in _CALL_LINE.findall(written)]
    return Reply(_CALL_LINE.sub("", written).strip(), calls)


class RelayFolder:
    """Writes 001-request.txt and 001-picture-1.png, then waits for 001-reply.txt."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder = folder
        # Go on from an earlier run's numbers, or its replies would answer this run's requests.
        used = [int(path.name.partition("-")[0]) for path in folder.glob("[0-9]*-request.txt")]
        self._numbers = itertools.count(max(used, default=0) + 1)

    async def ask(self, request: Request) -> Reply:
        prefix = f"{next(self._numbers):03}"
        reply_file = self._folder / f"{prefix}-reply.txt"
        sections = [
            *(_describe_tool(tool["function"]) for tool in request.body.get("tools") or []),
            *self._describe_messages(request.messages, prefix),
            f"=== Write your reply to {reply_file.name}\n{HOW_TO_REPLY}\n",
        ]
        # Renamed into place, so that whoever sees the request sees all of it.
        draft = self._folder / f".{prefix}-draft"
        draft.write_text("\n\n".join(sections), encoding="utf-8")
        draft.replace(self._folder / f"{prefix}-request.txt")
        return parse_reply(await _read_when_written(reply_file))

    def _describe_messages(self, messages: list[Json], prefix: str) -> list[str]:
        picture_numbers = itertools.count(1)
        sections = []
        for message in messages:
            lines = [f"=== {message['role']}"]
            for part in parts_of(message):
                if part["type"] == "text":
                    lines.append(part["text"])
                    continue
                url = part["image_url"]["url"]
                extension = url[len("data:image/") : url.index(";")]
                name = f"{prefix}-picture-{next(picture_numbers)}.{extension}"
                (self._folder / name).write_bytes(decode_picture(url))
                lines.append(f"[picture: {name}]")
            for call in message.get("tool_calls") or []:
                lines.append(f"CALL {call['function']['name']} {call['function']['arguments']}")
            sections.append("\n".join(lines))
        return sections


def _describe_tool(function: Json) -> str:
    schema = json.dumps(function.get("parameters", {}), ensure_ascii=False)
    return f"=== offered tool: {function['name']}\n{function.get('description', '')}\n{schema}"


async def _read_when_written(path: Path) -> str:
    """The file's text, once it is there and has stopped growing."""
    previous = b""
    while True:
        await asyncio.sleep(0.1)
        current = path.read_bytes() if path.exists() else b""
        if current and current == previous:
            return current.decode()
        previous = current
