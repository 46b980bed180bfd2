"""The stored tasks, and which of them have a run under way."""

import asyncio
import sqlite3
import time
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, ConfigDict

from agent.gate import exposure, permissions
from agent.workers.crew import Worker
from bot.schedules import history
from bot.schedules.timing import Timing
from channels.messages import Chat
from config import clock
from config.database import Batch, Database, Schema

SCHEMA = Schema(
    "tasks",
    [
        """CREATE TABLE tasks (
            number INTEGER PRIMARY KEY AUTOINCREMENT,  -- never reused, so an old button hits no other
            plan TEXT NOT NULL,
            due_at REAL,  -- the first slot that is neither claimed nor reported; NULL if there is none
            paused INTEGER NOT NULL DEFAULT 0,
            failures INTEGER NOT NULL DEFAULT 0,  -- in a row
            result TEXT,  -- the latest that was no failure
            untold TEXT NOT NULL DEFAULT '',  -- a report that the main agent has not seen
            ended_at REAL NOT NULL DEFAULT 0  -- of the latest run or miss
        )"""
    ],
)

Kind = Literal["reminder", "command", "routine", "prompt"]

_AT_ONCE = 8  # runs, not counting reminders and those that wait for an answer
_FINISHED_SECONDS = 30 * 86_400


class Plan(BaseModel):
    """What the owner asked for. Stored as JSON."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    name: str
    kind: Kind
    what: str  # the words, the command, the routine's name or the prompt
    timing: Timing
    chat: Chat
    sender: str
    sender_name: str = ""
    made_at: float
    worker: Worker = "general"
    parameters: dict[str, str] = {}
    timeout: int = 0
    only_news: bool = False
    catch_up_minutes: int | None = None

    @property
    def words(self) -> str:
        return " ".join([self.what, *(f"{name}={value}" for name, value in self.parameters.items())])

    def can_run(self, command: str) -> bool:
        return self.what == command if self.kind == "command" else self.kind != "reminder"

    @property
    def window(self) -> int:
        """How many seconds late a run may begin."""
        usual = 12 * 60 if self.kind == "reminder" else 60
        return max(usual if self.catch_up_minutes is None else self.catch_up_minutes, 1) * 60


@dataclass
class Task:
    number: int
    plan: Plan
    due_at: float | None
    paused: bool = False
    failures: int = 0
    result: str | None = None
    untold: str = ""
    ended_at: float = 0

    @classmethod
    def of(cls, row: sqlite3.Row) -> "Task":
        return cls(**{**row, "plan": Plan.model_validate_json(row["plan"]), "paused": bool(row["paused"])})

    @property
    def finished(self) -> bool:
        return self.due_at is None

    @property
    def grantee(self) -> str:
        """Whose its permissions are."""
        return f"{permissions.SCHEDULED}{self.number}"

    def update(self, writes: Batch, **changes: object) -> None:
        # Column by column: the scheduler, the run and the commands change different ones.
        for column, value in changes.items():
            setattr(self, column, value)
            stored = value.model_dump_json() if isinstance(value, Plan) else value
            writes.add(f"UPDATE tasks SET {column} = ? WHERE number = ?", stored, self.number)


@dataclass
class Firing:
    """One run of a task."""

    task: Task
    plan: Plan  # as it was when the run was claimed
    slot: float | None  # None: the owner asked for it
    closed: bool = False


class Tasks:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._last_number = 0
        self.all: dict[int, Task] = {}
        self.firings: dict[str, Firing] = {}  # by job
        self.retimed: set[int] = set()  # for the scheduler to take up
        self.room = asyncio.Semaphore(_AT_ONCE)
        self.news = asyncio.Event()  # there may be something for it to do

    async def restore(self) -> None:
        if not (rows := await self._database.rows("SELECT seq FROM sqlite_sequence WHERE name = 'tasks'")):
            return
        self._last_number = rows[0][0]
        self.all = {row["number"]: Task.of(row) for row in await self._database.rows("SELECT * FROM tasks")}
        for row in await history.under_way(self._database):
            plan = Plan.model_validate_json(row["plan"])
            self.firings[row["job"]] = Firing(self.all[row["task"]], plan, row["slot"])

    def is_discreet(self, job: str) -> bool:
        """The chat hears nothing of this job unless it has something to say."""
        return bool((firing := self.firings.get(job)) and firing.plan.only_news and firing.slot is not None)

    def seen_from(self, chat: Chat) -> list[Task]:
        """A group does not get to see those of the owner's other chats."""
        return [task for task in self.all.values() if chat.private or task.plan.chat == chat]

    def job_of(self, task: Task) -> str | None:
        return next((job for job, firing in self.firings.items() if firing.task is task), None)

    def add(self, writes: Batch, plan: Plan, due_at: float) -> Task:
        self._last_number += 1
        task = self.all[self._last_number] = Task(self._last_number, plan, due_at)
        writes.add(
            "INSERT INTO tasks (number, plan, due_at) VALUES (?, ?, ?)",
            *(task.number, plan.model_dump_json(), due_at),
        )
        self.retime(writes, task)
        return task

    def retime(self, writes: Batch, task: Task, **changes: object) -> None:
        """For a change in whether or when it runs."""
        task.update(writes, **changes)
        writes.after_commit(lambda: self.retimed.add(task.number))
        writes.after_commit(self.news.set)

    def delete(self, writes: Batch, task: Task) -> None:
        self.all.pop(task.number, None)
        if job := self.job_of(task):  # it waits for a platform that is off
            del self.firings[job]
        writes.add("DELETE FROM tasks WHERE number = ?", task.number)
        history.forget(writes, task.number)
        permissions.forget_run(writes, task.grantee)
        self.retime(writes, task)

    def begin(self, writes: Batch, task: Task, job: str, slot: float | None) -> None:
        self.firings[job] = Firing(task, task.plan, slot)
        history.begin(writes, task.number, job, slot, task.plan.model_dump_json())

    def close(self, writes: Batch, job: str, outcome: history.Outcome, note: str = "") -> None:
        """Only the first outcome counts."""
        if (firing := self.firings.get(job)) and not firing.closed:
            firing.closed = True
            firing.task.update(writes, ended_at=time.time())
            history.end(writes, job, outcome, note)
            exposure.forget(writes, job)
            writes.after_commit(lambda: self.firings.pop(job, None))
            writes.after_commit(self.news.set)

    def take_untold(self, writes: Batch, chat: str) -> list[tuple[Task, str]]:
        """The reports that this chat has had and its main agent has not."""
        untold = [
            (task, task.untold) for task in self.all.values() if task.untold and task.plan.chat.key == chat
        ]
        for task, _ in untold:
            task.update(writes, untold="")
        return untold

    def prune(self, writes: Batch) -> None:
        """Before the outbox forgets what it has sent."""
        history.prune(writes)
        for task in list(self.all.values()):
            if (
                task.finished
                and not self.job_of(task)
                and task.ended_at < clock.sure_time() - _FINISHED_SECONDS
            ):
                self.delete(writes, task)
