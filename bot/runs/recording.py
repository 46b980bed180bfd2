"""What a run adds to its task's record."""

import time
from dataclasses import replace

from agent import events
from agent.actions import Action
from agent.gate.asking import Refusal
from agent.gate.verdict import Verdict
from agent.messages import Assistant, Message, Usage
from agent.records import shelf
from agent.records.entries import Entry, Status
from agent.run import Answer
from agent.tracing.spans import Origin, Span
from bot.commands.parsing import command_in
from bot.display import sender_of
from bot.parts import Parts
from bot.runs.jobs import Job
from config.language import Phrase

_RESUMED = Phrase("Taken up again.", "已继续。")
_MAY_HAVE_HAPPENED = Phrase("A restart interrupted this step: {title}", "这一步被重启打断：{title}")
_NOT_KEPT = "…"


class Recording:
    def __init__(self, parts: Parts, job: Job) -> None:
        self._parts = parts
        self._job = job
        self._keeper = parts.computer.records
        self._name = shelf.name_for(job.task, job.message.sent_at, scheduled=job.kind == "scheduled")
        self._sent: set[int] = set()  # what its prompts have held so far
        command = command_in(job.message) if job.kind == "hand" else None
        # What is typed by hand is often a password, which nothing could mask.
        self._typed_by_hand = bool(command and command.name == "type")
        self._has_begun = False
        self._is_discarded = False

    def begin(self, resumed: bool) -> None:
        job, message = self._job, self._job.message
        if self._has_begun:
            return
        self._has_begun = True
        if job.kind == "work" and job.handover:
            self._add(Entry("notice", text=job.handover.assignment.task))
        elif not job.handover:
            text = f"/type {_NOT_KEPT}" if self._typed_by_hand else self._keeper.request_as or message.text
            files = ", ".join(attachment.name for attachment in message.attachments)
            note = self._said(_RESUMED) if resumed else files
            self._add(Entry("request", sender_of(message), text, note, chat=message.chat.key))

    def discard(self) -> None:
        self._is_discarded = True
        self._keeper.discard(self._name)

    def steered(self, by: Job) -> None:
        self._add(Entry("request", sender_of(by.message), by.message.text))

    def end(self, status: Status, text: str) -> None:
        self.begin(resumed=False)  # if it was stopped while it waited for its turn
        self._add(Entry("end", text="" if self._typed_by_hand else text, outcome=status))

    def event(self, event: events.Event) -> None:
        match event:
            case events.Acting(title, detail):
                self._add(Entry("action", self._said(title), self._kept(detail)))
            case events.Observed(_, screenshot):
                self.screen(screenshot)
            case events.DesktopStarted(task):
                self._add(Entry("desktop", text=task))
            case events.Notice(text):
                self._add(Entry("notice", text=self._said(text)))
            case events.Shared(name, content, picture):
                is_shown = picture and content.startswith((b"\xff\xd8", b"\x89PNG"))
                self._add(Entry("file", name), content if is_shown else None)
            case events.SendingParts(name):
                self._add(Entry("file", name))
            case events.MayHaveHappened(title, detail):
                notice = self._said(_MAY_HAVE_HAPPENED.format(title=title))
                self._add(Entry("notice", text=f"{notice}\n{self._kept(detail)}"))

    def screen(self, picture: bytes) -> None:
        self._add(Entry("screen"), picture)

    def question(self, words: str) -> None:
        self._add(Entry("question", text=words))

    def approval(self, action: Action, verdict: Verdict, answer: Answer | None, asked_at: float) -> None:
        """With no answer, the run was stopped first."""
        lines = [self._said(phrase) for phrase in (verdict.reason, action.evidence.summary) if phrase]
        if answer and answer.by:
            extent = "" if answer.extent == "once" else f" ({answer.extent})"
            lines.append(f"→ {answer.by}{extent}: {answer.reason}".removesuffix(": "))
        entry = Entry("approval", self._said(action.title), self._kept(action.detail), "\n".join(lines))
        outcome = answer.state if answer else "withdrawn"
        self._add(replace(entry, outcome=outcome, at=asked_at, seconds=max(time.time() - asked_at, 0)))

    def span(self, _: Origin, span: Span) -> None:
        if span.kind == "agent":
            return
        entry = self._model_call(span) if span.kind == "generation" else _tool_call(span)
        self._add(replace(entry, at=span.started / 1e9, seconds=max(span.ended - span.started, 0) / 1e9))

    def _model_call(self, span: Span) -> Entry:
        reply, usage = (
            span.output if isinstance(span.output, Assistant) else Assistant(),
            span.usage or Usage(),
        )
        return Entry(
            "model",
            span.name,
            reply.text,
            span.cause or ", ".join(call.name for call in reply.calls),
            outcome=_outcome_of(span),
            input_tokens=usage.input,
            cached_tokens=usage.cached,
            output_tokens=usage.output,
            cost=span.cost,
            prompt=self._prompt_of(span) if self._keeper.settings().prompts else "",
        )

    def _prompt_of(self, span: Span) -> str:
        """Only what is new, or a record would grow with the square of its steps."""
        messages = () if isinstance(span.input, str) else span.input
        blocks = [f"[system]\n{span.prompt}", *map(_in_words, messages)]
        new = [block for block in blocks[:-1] if hash(block) not in self._sent] + blocks[-1:]
        self._sent.update(map(hash, blocks))
        known = len(blocks) - len(new)
        return "\n\n".join([f"[{known} earlier messages, as before]"] * bool(known) + new)

    def _kept(self, detail: str) -> str:
        return _NOT_KEPT if self._typed_by_hand else detail

    def _said(self, phrase: Phrase) -> str:
        return phrase[self._parts.sessions.language(self._job.message.chat)]

    def _add(self, entry: Entry, picture: bytes | None = None) -> None:
        if self._job.kind == "work":
            entry = replace(entry, worker=self._job.worker_id)
        if not self._is_discarded:
            self._keeper.add(self._name, entry, picture)


def _tool_call(span: Span) -> Entry:
    return Entry("tool", span.name, str(span.input), span.cause or str(span.output), _outcome_of(span))


def _outcome_of(span: Span) -> str:
    known = {Refusal.__name__: "refused", "CancelledError": "stopped"}
    return known.get(span.failure, "failed") if span.failure or span.fell_short else ""


def _in_words(message: Message) -> str:
    if isinstance(message, Assistant):
        more = [f"{call.name}({call.arguments})" for call in message.calls]
    else:
        more = ["(a picture)"] * len(message.pictures)
    return "\n".join(filter(None, [f"[{message.role}]", message.text, *more]))
