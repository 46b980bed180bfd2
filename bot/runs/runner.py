"""Carrying one job to its end, and saying how it ended."""

import asyncio
import logging
from collections.abc import Callable

from agent.actions import Expired, OutOfSteps, Rejected
from agent.gate.gate import Interrupted
from agent.models.metering import LimitReached, on_behalf_of
from agent.models.protocol import ModelError
from agent.records.entries import Status
from agent.run import Run
from agent.workers.crew import Crew
from bot.background import first_of
from bot.display import one_line, sender_of
from bot.parts import Parts
from bot.runs import crashes, progress
from bot.runs.doing import Doing, load_tools
from bot.runs.forgetting import forget
from bot.runs.hearing import start_hearing
from bot.runs.host import ChatHost
from bot.runs.jobs import Job
from bot.runs.waiting import Waiting
from channels.messages import Outgoing, Piece
from config.database import Batch, Damaged, StorageError
from config.language import Phrase, PlainError

__all__ = ["Runner", "forget", "load_tools"]

log = logging.getLogger(__name__)

_BROKE = Phrase(
    "Something went wrong inside Homehand, and the task was not finished: {error}",
    "Homehand 内部出错，任务没有完成：{error}",
)
_NO_ROOM = Phrase(
    "The task has halted, as I could not store its progress. /resume goes on. {cause}",
    "任务已中止，因为无法保存进度。/resume 可继续。{cause}",
)
_OF_WORKER = Phrase("{outcome} · {worker}\n{cause}", "{outcome} · {worker}\n{cause}")


class Runner:
    def __init__(
        self,
        parts: Parts,
        job: Job,
        waiting: Waiting,
        *,
        on_corner: Callable[[], None],
        resumed: bool,
        asked_at: float,
        crew: Callable[[Run], Crew] | None = None,
    ) -> None:
        self._parts = parts
        self._waiting = waiting
        self._chat = job.message.chat
        self._link = parts.links[self._chat.channel]
        self.job = job
        self.host = ChatHost(parts, job, waiting, on_corner, lambda jobs: self._doing.read_steering(jobs))
        self.released = asyncio.Event()  # from waiting for its platform's backlog
        self.resumed = resumed
        self.ended = False
        self._run = Run(
            job.id,
            self.host,
            parts.computer,
            self.host.writes,
            self._link.channel.abilities.max_upload,
            streams=self._link.channel.abilities.streams and job.kind not in ("work", "scheduled"),
            guest=job.guest,
            asked_at=asked_at,
            refused=parts.approvals.any_rejected(job),
            resumed=resumed,
            chat=self._chat.key,
            request=parts.computer.secrets.mask(job.message.text),
            asker=sender_of(job.message),
            language=parts.sessions.language(self._chat),
            conversation=job.session,
            in_group=not self._chat.private,
        )
        self._run.crew = crew(self._run) if crew else None
        self._doing: Doing = Doing(parts, job, waiting, self.host, self._run)
        if job.handover:
            job.handover.bind(self._run)

    @property
    def gathering(self) -> bool:
        return self._doing.gathering

    @property
    def refused(self) -> bool:
        return self._run.refused

    async def run(self, ahead: "Runner | None") -> None:
        """Stages the ending in `host.writes`, for the caller to commit. If cancelled, it stages none."""
        if self._run.streams:
            await self.host.drafts.close_from_before_restart()
        if not self._link.caught_up.is_set():
            await first_of(self._link.caught_up.wait(), self.released.wait())
        for job in (self.job, *self._waiting.jobs):  # the others: voice notes that waited out a restart
            if job.session == self.job.session:
                start_hearing(self._parts, self._waiting, job)
        if ahead:
            await ahead.host.out_of_the_way.wait()
        self._doing.overtook_command = bool(ahead and not ahead.ended and ahead._doing.is_command)
        if self.job.on_desktop:  # in case it does not get the desktop back
            self.host.give_way_soon()
        self._run.check_age()
        if self.job.kind not in ("work", "scheduled"):  # the chat is free meanwhile
            self._parts.background.start(self.host.typing.keep_typing())
        writes, recording = self.host.writes, self.host.recording
        recording.begin(self.resumed)
        try:
            async with on_behalf_of(self._run, recording.span):
                ending = await self._doing.do()
            recording.end("done" if ending.success else "failed", ending.text)
            outcome = progress.DONE if ending.success else progress.FAILED
            self.wind_up(writes, outcome, "" if self.job.kind == "work" else ending.text)
        except Interrupted as error:
            recording.end("failed", error.phrase[self._run.language])
            self.wind_up(writes, progress.FAILED, str(error))
        except Exception as error:
            if not isinstance(error, PlainError):
                log.exception("A run failed")
            cause = error.phrase if isinstance(error, PlainError) else _BROKE.format(error=repr(error)[:300])
            self.host.drafts.close(writes)
            await self.host.leave_desktop(writes)
            recording.end(_status_after(error), cause[self._run.language])
            if isinstance(error, StorageError) and _halts(error):
                cause = _NO_ROOM.format(cause=cause)
            self._explain(writes, error, cause)
            if isinstance(error, PlainError) and _halts(error):
                self._halt(writes, error)
            else:
                self.wind_up(writes, progress.FAILED, cause.en)
        finally:
            self.host.typing.end()

    def _explain(self, writes: Batch, error: Exception, cause: Phrase) -> None:
        job, parts = self.job, self._parts
        if job.worker_id:  # others may be going on
            outcome = progress.HALTED if _halts(error) else progress.FAILED
            title = one_line(parts.computer.secrets.mask(job.title))
            cause = _OF_WORKER.format(outcome=outcome, worker=title, cause=cause)
        elif job.handover and not isinstance(error, Expired | Rejected):  # the work itself is not lost
            report = Piece(text=job.handover.report_for_owner, style="markdown")
            parts.outbox.add(writes, self._chat, Outgoing.of(report))
        parts.say(writes, self._chat, cause)

    def wind_up(self, writes: Batch, outcome: Phrase, why: str) -> None:
        """End for good. `why` is for the main agent's next turn."""
        self._close(writes, outcome)
        if self._doing.transcript:
            self._doing.transcript.close_calls(writes, self._parts.computer.secrets.mask(why))
        self._tell_main_agent(writes, why)
        forget(self._parts, writes, self.job)

    def _halt(self, writes: Batch, error: PlainError) -> None:
        self._close(writes, progress.HALTED)
        crashes.forget(writes, self.job)
        self._tell_main_agent(writes, str(error))
        halted_at = self._doing.transcript.length if self._doing.transcript else 0
        self.job.update(writes, halted_at=halted_at, model_failed=isinstance(error, ModelError))

    def _tell_main_agent(self, writes: Batch, why: str) -> None:
        if self.job.kind == "solo":
            note = f"[Earlier, the desktop operator was given: {self.job.message.text}\nIt ended: {why}]"
        elif self.job.kind == "routine":
            note = f"[Earlier, this ran: {self.job.message.text}\nIt ended: {why}]"
        elif self.job.kind == "work" and why:
            note = f"[Worker {self.job.worker_id} ended with no report, and the owner knows: {why}]"
        else:
            return
        self._parts.sessions.leave_note(writes, self.job.session, self._parts.computer.secrets.mask(note))

    def _close(self, writes: Batch, outcome: Phrase) -> None:
        self.ended = True
        self.host.out_of_the_way.set()
        self.host.drafts.close(writes)
        self.host.progress.close(writes, outcome, maybe_shown=self._run.resumed)
        if self.job.kind not in ("hand", "scheduled"):
            self._parts.sessions.touch(writes, self._chat)


def _status_after(error: Exception) -> Status:
    if isinstance(error, OutOfSteps):
        return "out_of_steps"
    is_fault = isinstance(error, ModelError | StorageError) or not isinstance(error, PlainError)
    return "error" if is_fault and not isinstance(error, LimitReached) else "failed"


def _halts(error: Exception) -> bool:
    return isinstance(error, Expired | ModelError | StorageError) and not isinstance(error, Damaged)
