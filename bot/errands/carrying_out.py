"""Carrying out one task with the service's own objects: the same loop, gate and registry of runs."""

import asyncio
import contextlib
import gc
import json
import os
import shlex
import sys
import time
import uuid
from collections.abc import Awaitable, Callable, Iterator, Mapping
from pathlib import Path
from typing import cast

from agent.computer import Desktop, StepLimit
from agent.records.entries import Status, Totals, status_of
from agent.records.writer import RecordWriter
from agent.transcript import Transcript
from bot.approvals import Approval
from bot.background import first_of
from bot.display import without_resuming
from bot.errands.attending import Attending, Unanswered
from bot.errands.checking import check, check_attachment, command_of
from bot.errands.errand import Attendant, Decision, Errand, Outcome
from bot.logs import start_logging
from bot.parts import Parts
from bot.service import Service
from channels.terminal import from_owner
from config.disk import write_whole
from config.home import AlreadyRunning, Home
from config.language import Language, Phrase, PlainError
from config.reserve import naming_a_full_disk
from config.settings import Settings
from config.vault_access import with_vault

Furnish = Callable[[Parts], Awaitable[None]]

MOST_AT_ONCE = 16
_SESSIONS = "run"  # their names begin with this, so that they can be deleted as a run's own
_LAST_WORDS_SECONDS = 5

_TOO_MANY = Phrase(
    f"{MOST_AT_ONCE} tasks from terminals are under way already. Try again when one has ended.",
    f"已有 {MOST_AT_ONCE} 个终端任务在运行，请等其中一个结束后再试。",
)
_LAST_REFUSED = Phrase("The last step was refused: {cause}", "最后一步被拒绝：{cause}")
_STOPPED = Phrase("Stopped.", "已停止。")
_PREPARATION = Phrase("Preparation: {command}", "准备：{command}")
_NOT_PREPARED = Phrase(
    "The task was not begun, because its preparation failed: {command}\n{output}",
    "准备命令失败，任务没有开始：{command}\n{output}",
)


async def carry_out_errand(
    home: Home,
    settings: Settings,
    task: Errand,
    attendant: Attendant | None = None,
    *,
    environment: Mapping[str, str] | None = None,
    stop: asyncio.Event | None = None,
    logging: bool = False,
    desktop: Desktop | None = None,
    furnish: Furnish | None = None,
) -> Outcome:
    """In a fresh conversation, beside whatever else runs on `home`.

    Raises UsageError if the task is unclear, and PlainError or OSError if a folder cannot be used.
    Setting `stop`, like cancelling, ends all that the task started. `logging` starts the process's log.
    `environment` is the process's own meanwhile, so such errands go one at a time: its HOME is where
    commands start and what `~` means, and its DISPLAY is the desktop, unless `desktop` is given.
    `furnish` gets the service's parts before the task begins.
    """
    check(task, settings)
    with _living_in(environment), _a_free_instance(home) as instance, naming_a_full_disk(home):
        if logging:
            start_logging(home, instance, with_vault(settings.secrets(), home), to_terminal=False)
        if task.output:
            task.output.mkdir(parents=True, exist_ok=True)
            (task.output / "result.json").unlink(missing_ok=True)  # an earlier one must not pass for this
            RecordWriter(task.output / "record", str).clear()
        try:
            async with Service.open(home, settings, instance, desktop) as service:
                outcome = await _Carrying(service, task, attendant or Attendant()).see_through(stop, furnish)
        finally:
            gc.unfreeze()  # the service froze its objects, as it expects to outlast the process
    if task.output:
        write_json(task.output / "result.json", outcome.as_json())
    return outcome


def write_json(path: Path, value: object) -> None:
    write_whole(path, (json.dumps(value, ensure_ascii=False, indent=2) + "\n").encode(errors="replace"))


@contextlib.contextmanager
def _living_in(environment: Mapping[str, str] | None) -> Iterator[None]:
    if environment is None:
        yield
        return
    before, given = dict(os.environ), dict(environment)
    os.environ.clear()
    os.environ.update(given)
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)


@contextlib.contextmanager
def _a_free_instance(home: Home) -> Iterator[str]:
    """Each has a lock and a database of its own."""
    for number in range(1, MOST_AT_ONCE + 1):
        with contextlib.ExitStack() as stack:
            try:
                stack.enter_context(home.claim(name := f"run-{number}"))
            except AlreadyRunning:
                continue
            yield name
            return
    raise PlainError(_TOO_MANY)


class _Preparer(Attendant):
    def __init__(self, attendant: Attendant) -> None:
        self._attendant = attendant

    async def approve(self, approval: Approval, language: Language) -> Decision:
        return Decision(True, "--allow-prepare")

    def tell(self, progress: str) -> None:
        self._attendant.tell(progress)


class _Carrying:
    def __init__(self, service: Service, task: Errand, attendant: Attendant) -> None:
        self._service = service
        self._parts = service.parts
        self._task = task
        self._attendant = attendant
        self._attending = Attending(
            service, task.output / "files" if task.output else self._parts.home.received
        )
        self._began = time.monotonic()
        self._cut_short: tuple[Status, str] | None = None
        self._finished = False

    async def see_through(self, stop: asyncio.Event | None, furnish: Furnish | None) -> Outcome:
        await self._forget_earlier_tasks()
        await self._attending.connect()
        if furnish:
            await furnish(self._parts)
        try:
            await self._service.serve(self._do(), _until(stop or asyncio.Event()), signals=False)
            seconds = time.monotonic() - self._began
        finally:
            # With nobody left to watch or to ask, nothing may go on.
            writes = self._parts.database.batch()
            await self._service.runs.stop(writes, lambda job: True)
            await writes.commit()
            await first_of(self._service.settled(), seconds=_LAST_WORDS_SECONDS)
        await self._parts.computer.records.flush()
        await self._forget_earlier_tasks()
        await self._service.tidy()
        return await self._outcome(seconds)

    async def _forget_earlier_tasks(self) -> None:
        writes = self._parts.database.batch()
        Transcript.forget_run(writes, _SESSIONS)
        await self._parts.outbox.drop(writes, self._attending.chat, lambda row: True)
        await writes.commit()

    async def _do(self) -> None:
        task, attending, computer = self._task, self._attending, self._parts.computer
        try:
            await self._open_conversation()
            await self._prepare()
            for path in task.attachments:
                check_attachment(path)
            self._began, attending.attendant = time.monotonic(), self._attendant
            attending.quiet = False
            computer.records.copy_to = task.output and task.output / "record"
            computer.step_limit = StepLimit(task.max_steps, task.max_steps) if task.max_steps else None
            await attending.ask_for(task.text, task.attachments)
        except Unanswered as error:
            self._cut_short = ("failed", str(error))
        except PlainError as error:
            self._cut_short = ("error", error.phrase[attending.language])
        self._finished = True

    async def _open_conversation(self) -> None:
        sessions, writes = self._parts.sessions, self._parts.database.batch()
        sessions.forget_chat(self._attending.chat)  # and with it, the language of an earlier task
        sessions.hear(writes, from_owner(self._task.text), self._task.text)
        sessions.switch_to(writes, self._attending.chat, session := f"{_SESSIONS}/{uuid.uuid4().hex}")
        if (folder := self._task.folder) and not command_of(self._task):
            sessions.leave_note(writes, session, f"[Asked from a terminal. Relative paths start at {folder}]")
        await writes.commit()

    async def _prepare(self) -> None:
        """As if typed with /sh, so that blocked commands stay blocked and the rest can be undone."""
        attending, records = self._attending, self._parts.computer.records
        attending.attendant, attending.quiet = _Preparer(self._attendant), True
        for command in self._task.prepare:
            self._attendant.tell(attending.said(f"$ {command}"))
            records.request_as = _PREPARATION.format(command=command)[attending.language]
            await attending.ask_for(f"/sh {_in_folder(command, self._task.folder)}")
            records.request_as = ""
            status, output = status_of(attending.entries), "\n".join(attending.replies)
            attending.entries.clear()
            attending.replies.clear()
            if status != "done":
                raise PlainError(_NOT_PREPARED.format(command=command, output=output))

    async def _outcome(self, seconds: float) -> Outcome:
        attending, said = self._attending, self._attending.said
        entries = attending.entries
        status, answer = await self._ending()
        keeper = self._parts.computer.records
        record = keeper.copy_to or keeper.folder / keeper.latest
        return Outcome(
            status,
            said(answer),
            seconds,
            Totals.of(entries),
            tuple((said(e.title), said(e.text), e.outcome) for e in entries if e.kind == "approval"),
            tuple(e.title for e in sorted(entries, key=lambda e: e.at) if e.kind == "tool"),
            tuple(attending.files),
            record if entries and record.exists() else None,
        )

    async def _ending(self) -> tuple[Status, str]:
        attending = self._attending
        if not self._finished:
            return "stopped", _STOPPED[attending.language]
        if self._cut_short:
            return self._cut_short
        last = next((e for e in reversed(attending.entries) if e.kind == "end" and e.text), None)
        answer = last.text if last else "\n".join(attending.replies[-1:])
        status = cast(Status, status_of(attending.entries) or "failed")
        step = next((e for e in reversed(attending.entries) if e.kind == "tool"), None)
        if (
            last and last.outcome == "done" and step and step.outcome == "refused"
        ):  # its answer may not say so
            self._attendant.tell(attending.said(_LAST_REFUSED.format(cause=step.result)[attending.language]))
        return status, answer if not last or last.outcome == "done" else without_resuming(answer)


async def _until(event: asyncio.Event) -> None:
    await event.wait()


def _in_folder(command: str, folder: Path | None) -> str:
    if not folder:
        return command
    if sys.platform == "win32":
        return "Set-Location -ErrorAction Stop -LiteralPath '{}'\n{}".format(
            str(folder).replace("'", "''"), command
        )
    return f"cd {shlex.quote(str(folder))} || exit\n{command}"
