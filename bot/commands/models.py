"""/model and /usage."""

import unicodedata
from urllib.parse import urlsplit

from agent.models import choice
from agent.models.fallback import Member
from bot.commands import usage
from bot.commands.entry import Entry
from bot.commands.turn import Turn
from bot.display import one_line
from channels.messages import Button, Outgoing, Piece
from config.language import Phrase

_NO_MODEL = Phrase(
    "No model is set up. To add one, run `homehand setup`.", "还没有配置模型，请运行 `homehand setup` 添加。"
)
_FAILING = Phrase("    ⚠️ Its last call failed. {cause}", "    ⚠️ 上次调用失败。{cause}")
_HOW = Phrase("/model NUMBER switches.", "/model 编号 可以切换。")
_ONLY_ONE = Phrase(
    "To have more to choose from, add them to the settings as [[fallback]].",
    "在设置中用 [[fallback]] 添加更多模型后即可切换。",
)
_NO_SUCH = Phrase("That is not one of these:", "没有这个模型，可选的有：")
_SEVERAL = Phrase("That fits more than one, so give its number:", "有多个模型符合，请使用编号：")
_SWITCHED = Phrase("{name} answers from now on.", "从现在起由 {name} 回答。")
_WHILE_BUSY = Phrase(
    "{switched} What is running keeps its model.", "{switched}正在运行的任务仍用原来的模型。"
)
_TO_RESUME = Phrase(
    "{switched} /resume gives it the halted task.", "{switched}/resume 可以让它继续中止的任务。"
)


async def model(turn: Turn) -> None:
    computer = turn.parts.computer
    if not (members := computer.models.choices):
        return turn.send(_NO_MODEL)
    if not (typed := unicodedata.normalize("NFKC", turn.argument).strip(" #.。\n\"'“”").lower()):
        return _list(turn)
    if len(meant := _meant(typed, members)) != 1:
        return _list(turn, _SEVERAL if meant else _NO_SUCH)
    chosen = choice.Choice(meant[0].id, instead_of=members[0].id)
    choice.save(turn.writes, chosen)
    meant[0].revive()
    computer.follow(chosen)
    switched = _SWITCHED.format(name=meant[0].name)
    if turn.pressed:
        turn.acknowledge(switched)
    if any(runner.job.kind != "hand" for runner in turn.runs.active):
        return turn.send(_WHILE_BUSY.format(switched=switched))
    resumable = any(job.model_failed for job in turn.runs.halted_jobs.get(turn.message.chat.key, ()))
    return turn.send(_TO_RESUME.format(switched=switched) if resumable else switched)


def _meant(typed: str, members: tuple[Member, ...]) -> list[Member]:
    if typed.isdecimal():  # never a part of a name: 4 is not gpt-4
        return [member for number, member in enumerate(members, 1) if str(number) == typed]
    exactly = [member for member in members if typed in (member.id, member.name.lower())]
    return exactly or [member for member in members if typed in member.name.lower()]


def _list(turn: Turn, heading: Phrase | None = None) -> None:
    models, language = turn.parts.computer.models, turn.language
    lines, buttons = [heading[language]] if heading else [], []
    for number, member in enumerate(models.choices, 1):
        host = urlsplit(member.model.settings.base_url).hostname
        where = f" · {host}" if turn.message.chat.private else ""
        lines.append(f"{number}. {member.name}{where}{' ✓' * (member is models.lead)}")
        if member.failure:
            lines.append(_FAILING.format(cause=member.failure)[language])
        # By id: by the time it is pressed, the numbers may have changed.
        buttons.append(
            (Button(label=one_line(f"{number}. {member.name}", 40), command=f"/model {member.id}"),)
        )
    lines.append((_HOW if buttons[1:] else _ONLY_ONE)[language])
    pressable = buttons[1:] and turn.parts.links[turn.message.chat.channel].channel.abilities.buttons
    turn.send(Outgoing(pieces=(Piece(text="\n".join(lines)),), buttons=tuple(buttons) if pressable else ()))


COMMANDS = {
    "model": Entry(Phrase("List or switch models", "查看或切换模型"), model, guests=False, buttons=True),
    "usage": Entry(Phrase("Tokens, cost and limits", "查看用量、费用和上限"), usage.usage, guests=False),
}
