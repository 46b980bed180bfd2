"""Removing a job, which the registry also does before any run has loaded the agent."""

from agent.gate import activity, journal, permissions
from agent.routines import tape
from agent.transcript import Transcript
from bot.parts import Parts
from bot.runs import crashes
from bot.runs.jobs import Job
from config.database import Batch


def forget(parts: Parts, writes: Batch, job: Job) -> None:
    """Remove a job and all that was kept only to resume it."""
    job.delete(writes)
    parts.approvals.forget_job(writes, job)
    parts.tasks.close(writes, job.id, "stopped")
    if job.kind == "work":
        parts.sessions.drop_notes(writes, job.id)
    crashes.forget(writes, job)
    journal.forget_run(writes, job.id)
    tape.forget_run(writes, job.id)
    permissions.forget_run(writes, job.id)
    activity.close_run(writes, job.id)
    Transcript.forget_run(writes, job.id)
