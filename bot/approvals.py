"""Questions to the owner, as stored records that outlive a restart."""

import asyncio
import contextlib
import re
import secrets
import time
from dataclasses import dataclass, field

from agent.actions import Action
from agent.gate.verdict import Verdict
from agent.run import Answer
from bot.display import duration, one_line, visible
from bot.outbox import Outbox
from bot.runs.jobs import Job
from bot.sessions import Sessions
from channels.messages import Button, Chat, Outgoing, Piece
from config.database import Batch, Database, Schema
from config.language import Language, Phrase
from config.secrets import Secrets
from config.settings import Settings

SCHEMA = Schema(
    "approvals",
    [
        """CREATE TABLE approvals (
            id TEXT PRIMARY KEY,
            job TEXT NOT NULL,
            step TEXT NOT NULL,  -- the one step that may use it
            chat TEXT NOT NULL,
            title_en TEXT NOT NULL,
            title_zh TEXT NOT NULL,
            detail TEXT NOT NULL,
            target TEXT NOT NULL,
            why TEXT NOT NULL,
            asked_at REAL NOT NULL,
            expires_at REAL NOT NULL,
            answerers TEXT NOT NULL DEFAULT 'owners',
            state TEXT NOT NULL DEFAULT 'pending',
            answered_by TEXT NOT NULL DEFAULT '',
            reason TEXT NOT NULL DEFAULT ''
        )"""
    ],
)

# Shaped so that no word, and no number, at the start of a reason is taken for an id.
ID_SHAPE = re.compile(r"[a-z]\d[a-z]\d")
_LETTERS, _DIGITS = "abcdefghjkmnpqrstuvwxyz", "23456789"
_SHOWN_CHARACTERS = 3000
_FIRST_REPEAT_GAP = 60
_CLOCK_CHECK_SECONDS = 30  # timers stand still while the computer sleeps; expiry does not

_ASKING = Phrase("Asking because {why}.", "询问原因：{why}。")
_HOW = Phrase(
    "/allow {id} or /reject {id} · expires in {time}", "/allow {id} 允许，/reject {id} 拒绝 · {time}后过期"
)
_STILL_WAITING = Phrase("Still waiting for your answer:", "仍在等待你的答复：")
_IN_FULL = Phrase(
    "… {count:,} more characters: the attached file has it all.", "……还有 {count:,} 个字符，完整内容见附件。"
)
_ALLOW, _REJECT = Phrase("✅ Allow", "✅ 允许"), Phrase("❌ Reject", "❌ 拒绝")
_OUTCOMES = {
    "allowed": Phrase("✅ Allowed", "✅ 已允许"),
    "rejected": Phrase("❌ Rejected", "❌ 已拒绝"),
    "expired": Phrase("⌛ Expired", "⌛ 已过期"),
    "withdrawn": Phrase("⏹ No longer needed", "⏹ 已撤回"),
}


@dataclass
class Approval:
    id: str
    job: str
    step: str
    chat: Chat
    title: Phrase
    detail: str  # with secrets masked, since a cut could leave half of one
    target: str
    why: str
    asked_at: float
    expires_at: float
    state: str = "pending"
    reason: str = ""
    answer_stored: asyncio.Event = field(default_factory=asyncio.Event)
    repeat_at: float = 0
    repeat_gap: float = _FIRST_REPEAT_GAP

    @property
    def slot(self) -> str:
        return f"approval:{self.job}:{self.id}"

    def summary(self, language: Language) -> str:
        return f"{self.id} · {self.title[language]}: {one_line(self.detail, 60)}".removesuffix(": ")


class Approvals:
    def __init__(
        self, database: Database, outbox: Outbox, sessions: Sessions, settings: Settings, known: Secrets
    ) -> None:
        self._database = database
        self._outbox = outbox
        self._sessions = sessions
        self._secrets = known
        self.settings = settings
        self._records: dict[str, Approval] = {}

    async def restore(self) -> None:
        for row in await self._database.rows("SELECT * FROM approvals ORDER BY asked_at"):
            columns = (
                "id",
                "job",
                "step",
                "detail",
                "target",
                "why",
                "asked_at",
                "expires_at",
                "state",
                "reason",
            )
            approval = self._records[row["id"]] = Approval(
                chat=Chat.model_validate_json(row["chat"]),
                title=Phrase(row["title_en"], row["title_zh"]),
                **{column: row[column] for column in columns},
            )
            if approval.state != "pending":
                approval.answer_stored.set()

    def pending(self) -> list[Approval]:
        now = time.time()
        return [
            record
            for record in self._records.values()
            if record.state == "pending" and record.expires_at > now
        ]

    def any_rejected(self, job: Job) -> bool:
        return any(record.job == job.id and record.state == "rejected" for record in self._records.values())

    def find(self, job: Job, step: str, action: Action) -> Approval | None:
        """The question from before a restart, if it was about exactly this and can still be used."""
        wanted = (job.id, step, action.title, self._secrets.mask(action.detail), action.target)
        for record in self._records.values():
            same = (record.job, record.step, record.title, record.detail, record.target) == wanted
            if same and (record.state != "allowed" or record.expires_at > time.time()):
                return record
        return None

    async def open(self, writes: Batch, job: Job, step: str, action: Action, verdict: Verdict) -> Approval:
        """Stage a new question. A job has one open at a time."""
        chat, now, detail = job.message.chat, time.time(), self._secrets.mask(action.detail)
        if len(shown := visible(detail)) > _SHOWN_CHARACTERS:
            whole = shown.encode()
            self._outbox.add(
                writes, chat, await self._outbox.with_media("action.txt", whole, picture=False, pressing=True)
            )
        for record in [r for r in self._records.values() if r.job == job.id and r.state == "pending"]:
            self._close(writes, record, "withdrawn")
        why = verdict.reason[self._sessions.language(chat)]
        record = Approval(
            self._new_id(),
            job.id,
            step,
            chat,
            action.title,
            detail,
            action.target,
            why,
            now,
            now + self.settings.approvals.expire_minutes * 60,
        )
        self._records[record.id] = record
        writes.add(
            "INSERT INTO approvals"
            " (id, job, step, chat, title_en, title_zh, detail, target, why, asked_at, expires_at)"
            " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            *(record.id, job.id, step, chat.model_dump_json(), record.title.en, record.title.zh),
            *(detail, action.target, why, now, record.expires_at),
        )
        self.prompt(writes, record)
        return record

    async def wait(self, writes: Batch, record: Approval) -> Answer:
        while record.state == "pending" and (left := record.expires_at - time.time()) > 0:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(record.answer_stored.wait(), min(left, _CLOCK_CHECK_SECONDS))
        if record.state == "pending":
            self._close(writes, record, "expired")
            return Answer("expired")
        await record.answer_stored.wait()
        return Answer(record.state, record.reason)

    def answer(self, writes: Batch, record: Approval, allowed: bool, by: str, reason: str = "") -> None:
        record.state, record.reason = "allowed" if allowed else "rejected", reason
        writes.add(
            "UPDATE approvals SET state = ?, answered_by = ?, reason = ? WHERE id = ?",
            record.state,
            by,
            reason,
            record.id,
        )
        self._show_outcome(writes, record, record.state)
        writes.after_commit(record.answer_stored.set)

    def forget_job(self, writes: Batch, job: Job) -> None:
        for record in [record for record in self._records.values() if record.job == job.id]:
            self._close(writes, record, "withdrawn")

    def repeat_pending(self, writes: Batch, channel: str, asked_before: float) -> None:
        """After an outage: Telegram forgets a button press in 150 s. Ever more rarely, if the line flaps."""
        now = time.time()
        for record in self.pending():
            if record.chat.channel == channel and record.asked_at < asked_before and record.repeat_at <= now:
                record.repeat_at, record.repeat_gap = now + record.repeat_gap, record.repeat_gap * 2
                self.prompt(writes, record, _STILL_WAITING)

    def prompt(self, writes: Batch, record: Approval, lead: Phrase | None = None) -> None:
        language = self._sessions.language(record.chat)
        how = _HOW.format(id=record.id, time=duration(record.expires_at - time.time()))
        message = Outgoing.of(
            f"{lead[language]}\n\n🔐 " if lead else "🔐 ",
            *_described(record, language),
            f"\n{_ASKING.format(why=visible(record.why))[language]}\n{how[language]}",
            buttons=(
                Button(label=_ALLOW[language], command=f"/allow {record.id}"),
                Button(label=_REJECT[language], command=f"/reject {record.id}"),
            ),
        )
        self._outbox.add(writes, record.chat, message, slot=record.slot)

    def _close(self, writes: Batch, record: Approval, outcome: str) -> None:
        del self._records[record.id]
        writes.add("DELETE FROM approvals WHERE id = ?", record.id)
        if record.state == "pending":
            self._show_outcome(writes, record, outcome)

    def _show_outcome(self, writes: Batch, record: Approval, outcome: str) -> None:
        language = self._sessions.language(record.chat)
        message = Outgoing.of(f"{_OUTCOMES[outcome][language]} · ", *_described(record, language))
        self._outbox.add(writes, record.chat, message, slot=record.slot, mode="amend")

    def _new_id(self) -> str:
        while (candidate := "".join(map(secrets.choice, (_LETTERS, _DIGITS) * 2))) in self._records:
            pass
        return candidate


def _described(record: Approval, language: Language) -> list[Piece | str]:
    pieces: list[Piece | str] = [Piece(text=visible(record.title[language]), style="bold")]
    if shown := visible(record.detail):
        pieces += ["\n", Piece(text=shown[:_SHOWN_CHARACTERS], style="block")]
    if len(shown) > _SHOWN_CHARACTERS:
        pieces.append(f"\n{_IN_FULL.format(count=len(shown) - _SHOWN_CHARACTERS)[language]}")
    return pieces
