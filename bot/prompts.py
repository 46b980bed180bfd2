"""How a question to the owner reads."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING

from bot.display import duration, visible
from channels.messages import Button, Outgoing, Piece
from config.language import Language, Phrase

if TYPE_CHECKING:
    from bot.approvals import Approval

# Together with the sentences around them, they fit one Telegram message.
_DETAIL_CHARACTERS = 3000
_LISTING_CHARACTERS = 1500

_ASKING = Phrase("Asking because {why}.", "询问原因：{why}。")
_HOW = Phrase(
    "/allow {id} or /reject {id} · expires in {time}", "/allow {id} 允许，/reject {id} 拒绝 · {time}后过期"
)
_HOW_TO_EXTEND = Phrase(
    "/allow {id} task or /allow {id} always also allows {scope}",
    "/allow {id} task（本任务）或 /allow {id} always（始终）还会允许：{scope}",
)
_HOW_TO_GRANT = Phrase(
    "/allow {id} task lets this task do exactly this in every run:\n{scope}",
    "/allow {id} task 允许这个定时任务每次运行时都这样做：\n{scope}",
)
_IN_FULL = Phrase(
    "… {count:,} more characters: the attached file has it all.", "……还有 {count:,} 个字符，完整内容见附件。"
)
_ALLOW, _REJECT = Phrase("✅ Allow", "✅ 允许"), Phrase("❌ Reject", "❌ 拒绝")
_EXTENTS = {"task": Phrase("For this task", "本任务内允许"), "always": Phrase("Always", "始终允许")}
_OUTCOMES = {
    "once": Phrase("✅ Allowed", "✅ 已允许"),
    "task": Phrase("✅ Allowed for this task", "✅ 已在本任务内允许"),
    "always": Phrase("✅ Allowed always (/permissions)", "✅ 已始终允许（/permissions）"),
    "rejected": Phrase("❌ Rejected", "❌ 已拒绝"),
    "expired": Phrase("⌛ Expired", "⌛ 已过期"),
    "withdrawn": Phrase("⏹ No longer needed", "⏹ 已撤回"),
}


def asking(record: Approval, language: Language, lead: Phrase | None) -> Outgoing:
    allow = f"/allow {record.id}"
    left = record.expires_at - max(time.time(), record.asked_at)  # a clock that is set back prolongs none
    how = _HOW.format(id=record.id, time=duration(left))
    lines = [record.undoing, _ASKING.format(why=visible(record.why))[language], how[language]]
    answers = [{_ALLOW: allow, _REJECT: f"/reject {record.id}"}]
    if record.task_only:
        lines.append(_HOW_TO_GRANT.format(id=record.id, scope=record.scope)[language])
        answers.append({_EXTENTS["task"]: f"{allow} task"})
    elif record.scope:
        lines.append(_HOW_TO_EXTEND.format(id=record.id, scope=record.scope)[language])
        answers.append({label: f"{allow} {extent}" for extent, label in _EXTENTS.items()})
    opening = f"{lead[language]}\n\n🔐 " if lead else "🔐 "
    message = Outgoing.of(opening, *_described(record, language), "\n" + "\n".join(filter(None, lines)))
    buttons = (tuple(Button(label=k[language], command=v) for k, v in row.items()) for row in answers)
    return message.model_copy(update={"buttons": tuple(buttons)})


def in_words(record: Approval, language: Language) -> str:
    """For a terminal, which has its own way to answer."""
    lines = [Outgoing.of("🔐 ", *_described(record, language)).text, record.undoing]
    return "\n".join(filter(None, [*lines, _ASKING.format(why=visible(record.why))[language]]))


def closed(record: Approval, outcome: str, language: Language) -> Outgoing:
    return Outgoing.of(f"{_OUTCOMES[outcome][language]} · ", *_described(record, language))


def attachment(record: Approval) -> bytes | None:
    """All of it, if the message cannot hold that."""
    blocks = _blocks(record)
    if all(len(text) <= room for text, room in blocks):
        return None
    return "\n\n".join(text for text, _ in blocks if text).encode()


def _blocks(record: Approval) -> tuple[tuple[str, int], tuple[str, int]]:
    """Each with the room that it has."""
    detail = visible(record.detail)
    room = min(_LISTING_CHARACTERS, max(_DETAIL_CHARACTERS - len(detail), 0))
    return (detail, _DETAIL_CHARACTERS), (record.listing, room)


def _described(record: Approval, language: Language) -> list[Piece | str]:
    detail, listing = (_block(text, room, language) for text, room in _blocks(record))
    effect = [f"\n{record.effect}"] if record.effect else []
    return [Piece(text=visible(record.title[language]), style="bold"), *detail, *effect, *listing]


def _block(text: str, room: int, language: Language) -> list[Piece | str]:
    pieces: list[Piece | str] = ["\n", Piece(text=text[:room], style="block")] if text[:room] else []
    if len(text) > room:
        pieces.append(f"\n{_IN_FULL.format(count=len(text) - room)[language]}")
    return pieces
