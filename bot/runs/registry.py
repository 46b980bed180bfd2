"""The one registry of runs, through which /stop reaches everything."""

from __future__ import annotations

import asyncio
import threading
import time
from collections.abc import Callable, Coroutine
from functools import partial
from typing import TYPE_CHECKING, Any

from agent.events import MayHaveHappened
from agent.gate import journal
from agent.processes import end_processes
from bot import news
from bot.link import Link
from bot.parts import Parts
from bot.runs import progress
from bot.runs.crew import ChatCrew
from bot.runs.forgetting import forget
from bot.runs.jobs import Job, load_jobs
from bot.runs.waiting import Waiting
from channels.messages import Chat
from config.database import Batch, Damaged, StorageError
from config.language import Phrase

if TYPE_CHECKING:
    from bot.runs.runner import Runner

_CLEANUP_SECONDS = 2
_STOPPED_FOR_MODEL = "The owner stopped the task here. A step that was under way may have partly happened."
_AS_LEFT = Phrase(
    "Stopped before the task was finished. This is the screen now.", "任务未完成就已停止。这是当前的屏幕。"
)
_NOT_STORED = Phrase(
    "⚠️ I cannot store how your task went, and will tell you once I can. Is the disk full? {cause}",
    "⚠️ 无法保存任务的结果，恢复后再告诉你。磁盘是不是满了？{cause}",
)
_CORNER = Phrase("Stopped: the pointer was pushed into a screen corner.", "已停止：指针被移到了屏幕角落。")


class Runs:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._tasks: dict[Runner, asyncio.Task[None]] = {}  # oldest first
        self.waiting = Waiting(lambda session: leader.job if (leader := self.leader(session)) else None)
        self.halted_jobs: dict[str, list[Job]] = {}  # by chat: those of the one request that /resume takes up
        self.undoing: dict[str, threading.Event] = {}  # the /undo under way, and what stops it
        self._passed_on: dict[str, Job] = {}  # by a run, and not committed yet
        self._afterwards: set[asyncio.Task[None]] = set()
        parts.outbox.is_working = lambda chat: any(runner.job.message.chat == chat for runner in self.active)

    async def restore(self, link: Link) -> None:
        """The jobs of a platform that is off are kept until it is on again."""
        writes = self._parts.database.batch()
        jobs = [job for job in await load_jobs(self._parts.database) if job.message.chat.channel == link.name]
        # A talk that was under way leads its session, whatever else waits there.
        for job in sorted(jobs, key=lambda job: (not job.on_desktop, not job.started)):
            if not (standing := link.access.standing(job.message)):
                forget(self._parts, writes, job)
                continue
            job.guest |= standing == "guest"
            if job.halted_at is not None:
                self.halted_jobs.setdefault(job.message.chat.key, []).append(job)
            else:
                self._admit(job, resumed=True)
        await writes.commit()

    @property
    def parts(self) -> Parts:
        return self._parts

    @property
    def halted(self) -> dict[str, Job]:
        """By chat, the first of those that /resume takes up."""
        return {chat: jobs[0] for chat, jobs in self.halted_jobs.items()}

    @property
    def active(self) -> list[Runner]:
        return [runner for runner in self._tasks if not runner.ended]

    @property
    def unfinished(self) -> list[Job]:
        """Those that run, or are about to."""
        return [*(runner.job for runner in self.active), *self._passed_on.values()]

    @property
    def all_halted(self) -> list[Job]:
        return [job for jobs in self.halted_jobs.values() for job in jobs]

    @property
    def settled(self) -> bool:
        """Nothing more will happen unless the owner acts."""
        hosts = [runner.host for runner in self._tasks]
        if any(host.needs_owner for host in hosts):  # and so does what is queued behind it
            hosts = [host for host in hosts if not host.progress.is_queued]
        return not self._afterwards and all(host.needs_owner for host in hosts)

    def leader(self, session: str) -> Runner | None:
        """The run that this session's messages steer."""
        return next((r for r in self._tasks if r.job.session == session and r.job.leads), None)

    def is_busy(self, session: str) -> bool:
        jobs = (runner.job for runner in self._tasks)
        return any(job.session == session and job.kind not in ("hand", "scheduled") for job in jobs)

    def count_in(self, chat: Chat) -> int:
        jobs = [*self.waiting.jobs, *(runner.job for runner in self._tasks)]
        return sum(job.message.chat == chat and job.kind != "scheduled" for job in jobs)

    def submit(self, writes: Batch, job: Job) -> None:
        if job.kind != "hand" and not job.guest:
            # "Try again" takes its place, and a later /resume must not do the work a second time.
            self._drop_halted(writes, job.message.chat, lambda halted: halted.model_failed)
        job.insert(writes)
        writes.after_commit(lambda: self._admit(job))

    def pass_on(self, writes: Batch, job: Job) -> None:
        """A job that a run has made. A /stop between now and the commit must reach it too."""

        def admit() -> None:
            if self._passed_on.pop(job.id, None):
                self._admit(job)

        self._passed_on[job.id] = job
        job.insert(writes)
        writes.after_commit(admit)

    async def resume_halted(self, writes: Batch, job: Job) -> None:
        """With the others of its request."""
        for each in self.halted_jobs.pop(job.message.chat.key):
            await self._resume(writes, each)

    async def _resume(self, writes: Batch, job: Job) -> None:
        chat, sessions = job.message.chat, self._parts.sessions
        if job.kind == "talk" and (await sessions.transcript(chat, job.session)).length != job.halted_at:
            job.update(writes, started=False)  # the talk has moved on, so the request is put again
        if job.leads:
            sessions.switch_to(writes, chat, job.session)
        elif job.worker_id:
            sessions.leave_note(writes, job.session, f"[The owner resumed worker {job.worker_id}.]")
        job.update(writes, halted_at=None, paused=False)
        writes.after_commit(lambda: self._start(job, resumed=True, asked_at=time.time()))

    async def stop(self, writes: Batch, chosen: Callable[[Job], bool]) -> list[Job]:
        """Stop the chosen jobs, whatever they are doing. Their records go when `writes` is committed."""
        idle = [job for job in (*self.waiting.jobs, *self.all_halted) if chosen(job)]
        for job in idle:
            self.waiting.remove(job)
            forget(self._parts, writes, job)
            if job.halted_at is not None:
                self.afterwards_do(end_processes(job.id))
        self._keep_halted(lambda job: job not in idle)
        unborn = [self._passed_on.pop(job.id) for job in [*filter(chosen, self._passed_on.values())]]
        runners = [runner for runner in self.active if chosen(runner.job)]
        for runner in runners:
            runner.ended = True
            self._tasks[runner].cancel()
        if runners:
            await asyncio.wait([self._tasks[runner] for runner in runners], timeout=_CLEANUP_SECONDS)
        for runner in runners:
            if runner.resumed and not runner.host.has_acted:  # stopped before it could say so itself
                for effect in await journal.in_flight(self._parts.database, runner.job.id):
                    title = Phrase(effect["title_en"], effect["title_zh"])
                    await runner.host.report(MayHaveHappened(title, effect["detail"]))
            runner.host.recording.end("stopped", "")
            writes.absorb(runner.host.writes)
            runner.wind_up(writes, progress.STOPPED, _STOPPED_FOR_MODEL)
            writes.after_commit(partial(self._stopped, runner))
        for job in unborn:
            forget(self._parts, writes, job)
        return [*(runner.job for runner in runners), *idle, *unborn]

    async def stop_and_commit(self, writes: Batch, chosen: Callable[[Job], bool]) -> None:
        """For a run that stops another. It completes even if the first is stopped meanwhile."""

        async def stop() -> None:
            await self.stop(writes, chosen)
            await writes.commit_patiently()

        await asyncio.shield(self._parts.background.start(stop()))

    def _drop_halted(self, writes: Batch, chat: Chat, chosen: Callable[[Job], bool]) -> None:
        dropped = [*filter(chosen, self.halted_jobs.get(chat.key, ()))]
        for job in dropped:
            forget(self._parts, writes, job)
        self._keep_halted(lambda job: job not in dropped)

    def _keep_halted(self, kept: Callable[[Job], bool]) -> None:
        self.halted_jobs = {
            chat: left for chat, jobs in self.halted_jobs.items() if (left := [*filter(kept, jobs)])
        }

    def _admit(self, job: Job, resumed: bool = False) -> None:
        if job.kind == "talk" and not job.started and (self._must_wait(job) or self.waiting.asker_for(job)):
            self.waiting.add(job)
        else:
            self._start(job, resumed=resumed, asked_at=job.asked_at)

    def _must_wait(self, job: Job) -> bool:
        batches = (r.job.handover.batch for r in self._tasks if r.job.kind == "work" and r.job.handover)
        return bool(self.leader(job.session) or (job.handover and job.handover.batch in batches))

    def _start(self, job: Job, *, resumed: bool, asked_at: float) -> None:
        from bot.runs.runner import Runner  # late, so that the first poll does not wait for the agent

        runner = Runner(
            self._parts,
            job,
            self.waiting,
            on_corner=self._on_corner,
            resumed=resumed,
            asked_at=asked_at,
            crew=partial(ChatCrew, self, job),
        )
        self._tasks[runner] = self._parts.background.start(self._see_through(runner, self._ahead_of(job)))

    def _ahead_of(self, job: Job) -> Runner | None:
        for runner in reversed(self._tasks):
            other = runner.job
            # A /type must not overtake the /click before it, nor a queued task the one that had the desktop.
            by_hand_here = other.kind == job.kind == "hand" and other.message.chat == job.message.chat
            # A task whose platform is down cannot go on, and must not hold up those of other platforms.
            channel = other.message.chat.channel
            able = channel == job.message.chat.channel or self._parts.links[channel].caught_up.is_set()
            if by_hand_here or (other.on_desktop and able and job.kind != "hand"):
                return runner
        return None

    async def _see_through(self, runner: Runner, ahead: Runner | None) -> None:
        await runner.run(ahead)
        writes, job, chat = runner.host.writes, runner.job, runner.job.message.chat
        if job.halted_at is not None:
            # A request's workers are resumed together, but a session can have only one leader.
            self._drop_halted(writes, chat, lambda old: old.task != job.task or (old.leads and job.leads))
            self.halted_jobs.setdefault(chat.key, []).append(job)
        if job.worker_id and runner.refused:
            for other in (*self.unfinished, *self.waiting.jobs, *self.all_halted):
                if other.handover and other.task == job.task:
                    other.hand_over(writes, other.handover.model_copy(update={"refused_beside": True}))
        writes.after_commit(lambda: self._retire(runner))
        try:
            await writes.commit()
        except StorageError as error:
            if not isinstance(error, Damaged):  # of which the owners hear once it is mended
                await news.say_unstored(self._parts, chat, _NOT_STORED.format(cause=error.phrase))
            await writes.commit_patiently()

    def _retire(self, runner: Runner) -> None:
        del self._tasks[runner]
        self.waiting.forget_asker(runner.job)
        for job in list(self.waiting.jobs):
            if not (self._must_wait(job) or self.waiting.is_answer(job)):
                # The time that a report has waited for the workers beside it was spent working.
                asked_at = max(each.asked_at for each in (job, *self.waiting.reports_beside(job)))
                self.waiting.remove(job)
                self._start(job, resumed=False, asked_at=asked_at)

    def _stopped(self, runner: Runner) -> None:
        self._retire(runner)
        if runner.host.has_acted or runner.resumed or runner.job.on_desktop:
            self.afterwards_do(self._tidy_after(runner))

    def afterwards_do(self, work: Coroutine[Any, Any, None]) -> None:
        task = self._parts.background.start(work)
        self._afterwards.add(task)
        task.add_done_callback(self._afterwards.discard)

    async def _tidy_after(self, runner: Runner) -> None:
        """What the acknowledgement of /stop need not wait for."""
        await end_processes(runner.job.id)  # also those that earlier steps left in the background
        writes = self._parts.database.batch()
        await runner.host.leave_desktop(writes, _AS_LEFT)
        await writes.commit()

    def _on_corner(self) -> None:
        self._parts.background.start(self._stop_for_corner())

    async def _stop_for_corner(self) -> None:
        writes = self._parts.database.batch()
        for chat in {job.message.chat for job in await self.stop(writes, lambda job: True)}:
            self._parts.say(writes, chat, _CORNER)
        await writes.commit_patiently()
