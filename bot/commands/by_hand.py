"""Commands that do one step on the computer, with no model."""

import re

from pydantic import ValidationError

from agent.operator.inputs import MAX_TEXT, Click, Key, Open, Scroll, Type
from agent.tools.base import Step
from agent.tools.sharing import Screenshot, SendFile
from agent.tools.shell import Shell
from bot.commands.parsing import Command
from config.language import Phrase, PlainError

USAGE = {
    "screen": Phrase("/screen", "/screen"),
    "click": Phrase(
        "/click X Y [right|middle|double], in pixels of /screen, such as /click 640 400",
        "/click X Y [right|middle|double]，坐标是 /screen 中的像素，例如 /click 640 400",
    ),
    "type": Phrase(f"/type TEXT, of up to {MAX_TEXT:,} characters", f"/type 文字，最多 {MAX_TEXT:,} 个字符"),
    "key": Phrase(
        "/key KEYS, such as /key ctrl+s or /key tab enter", "/key 按键，例如 /key ctrl+s 或 /key tab enter"
    ),
    "scroll": Phrase(
        "/scroll [up|down|left|right] [1-100], such as /scroll down 10",
        "/scroll [up|down|left|right] [1-100]，例如 /scroll down 10",
    ),
    "open": Phrase("/open APP, URL or PATH", "/open 应用、网址或路径"),
    "sh": Phrase("/sh COMMAND, such as /sh df -h", "/sh 命令，例如 /sh df -h"),
    "get": Phrase(
        "/get PATH [parts], such as /get ~/notes.txt; parts is for a file too large for one message",
        "/get 路径 [parts]，例如 /get ~/notes.txt；文件太大时加 parts 分卷发送",
    ),
}
HOW_TO = Phrase("Use it like this: {usage}", "用法：{usage}")

_CLICK = re.compile(r"\(?(\d{1,6})[\s,，x×]+(\d{1,6})\)?(?:\s+(left|right|middle|double))?\.?")
_SCROLL = re.compile(r"(up|down|left|right)?\s*([1-9]\d{0,2})?\.?")
_IN_PARTS = re.compile(r"(?<=\s)(parts|分卷)[.。]?\Z", re.IGNORECASE)
_DIRECTIONS = {"上": "up", "下": "down", "左": "left", "右": "right"}
_QUOTES = {'"': '"', "'": "'", "“": "”", "‘": "’", "`": "`"}


def step_for(command: Command) -> Step:
    """Raises PlainError with the usage if the argument does not fit."""
    try:
        if step := _build(command.name, command.argument):
            return step
    except ValidationError:
        pass
    raise PlainError(HOW_TO.format(usage=USAGE[command.name]))


def _build(name: str, argument: str) -> Step | None:
    words = argument.strip()
    match name:
        case "screen":
            return Screenshot()
        case "click" if click := _CLICK.fullmatch(words.lower()):
            how = {"count": 2} if click[3] == "double" else {"button": click[3] or "left"}
            return Click.model_validate({"x": int(click[1]), "y": int(click[2]), **how})
        case "scroll" if scroll := _SCROLL.fullmatch(words.lower().translate(str.maketrans(_DIRECTIONS))):
            return Scroll.model_validate({"direction": scroll[1] or "down", "amount": int(scroll[2] or 5)})
        case "type":
            return Type(text=argument)
        case "key":
            return Key(keys=words)
        case "open":
            return Open(target=_unquoted(words))
        case "sh":
            return Shell(command=_straightened(words))
        case "get":
            path, in_parts = _IN_PARTS.subn("", words)
            return SendFile(path=_unquoted(path.rstrip()), as_photo=False, in_parts=bool(in_parts))
    return None


def _unquoted(words: str) -> str:
    return words[1:-1] if len(words) > 1 and _QUOTES.get(words[0]) == words[-1] else words


def _straightened(command: str) -> str:
    """Phones curl quotes as they are typed. Beside straight ones, curly ones are meant."""
    if "'" in command or '"' in command or not re.search(r"[\s=][“‘]", command):
        return command
    straight = {"“": '"', "”": '"'} | ({"‘": "'", "’": "'"} if "‘" in command else {})
    return command.translate(str.maketrans(straight))
