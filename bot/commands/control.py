"""Starting, steering, pausing and stopping work."""

from agent.spending import wording
from bot.commands.parsing import HOW_TO, Command
from bot.commands.turn import Turn
from bot.display import one_line
from bot.runs.acknowledging import TAKEN, acknowledge
from bot.runs.hearing import start_hearing
from bot.runs.jobs import Job, Kind
from bot.runs.voice_notes import NO_WORDS, echo, speech_in
from config.language import Phrase, PlainError

MAX_JOBS_IN_A_CHAT = 200
_LATE_SECONDS = 60  # well over what two platforms' clocks differ by

_TOO_MANY = Phrase(
    f"Not taken: {MAX_JOBS_IN_A_CHAT} messages are waiting here already. /stop clears them.",
    f"未接收：这里已有 {MAX_JOBS_IN_A_CHAT} 条消息在等待。/stop 可以清空。",
)
_SOLO_USAGE = Phrase("/solo TASK, such as /solo open the calculator", "/solo 任务，例如 /solo 打开计算器")
_STOPPED = Phrase("Stopped.", "已停止。")
_STOPPED_SEVERAL = Phrase(
    "Stopped {count} tasks and waiting messages.", "已停止 {count} 个任务和等待中的消息。"
)
_STOPPED_ELSEWHERE = Phrase("Stopped by an owner, from another chat.", "已被主人在另一个对话中停止。")
_NOTHING_RUNS = Phrase("Nothing is running.", "没有正在运行的任务。")
_LATE_STOP = Phrase(
    "A /stop has arrived that you sent before the running task, so that goes on. Send /stop again to end it.",
    "刚收到一条 /stop，它是在当前任务之前发出的，所以任务继续。要结束请再发一次 /stop。",
)
_DROPPED = Phrase("Stopped. Files that will now not be sent: {count}.", "已停止，{count} 个文件不再发送。")
_BEFORE_STOP = Phrase(
    "This arrived late, and you have sent /stop since, so it was not done: {request}",
    "这条消息迟到了，而你在它之后发过 /stop，所以没有执行：{request}",
)
_UNSURE = Phrase(
    "You sent this before my data was restored, and I cannot tell whether I have done it. "
    "Send it again if you still want it: {request}",
    "这条消息是在我的数据恢复之前发出的，我无法确定是否已经执行过。如仍需要，请再发一次：{request}",
)
_PAUSED = Phrase(
    "Paused after the current step. /resume goes on, /stop ends it.",
    "当前这一步之后暂停。/resume 继续，/stop 结束。",
)
_RESUMED = Phrase("Resumed.", "已继续。")
_TAKING_UP = Phrase("Resumed: {request}", "继续：{request}")
_NOTHING_PAUSED = Phrase("Nothing is paused or halted.", "没有暂停或中止的任务。")
_BUSY = Phrase(
    "Another task is running here. Send /resume again when it has ended.",
    "这里有另一个任务在运行，请等它结束后再发送 /resume。",
)
_NEW = Phrase("New session: nothing from before is carried over.", "已开始新会话，不会带入之前的内容。")
_NEW_WHILE_BUSY = Phrase(
    "{new} The running task goes on; /stop ends it.", "{new}正在运行的任务会继续，/stop 可以结束它。"
)


def talk(turn: Turn) -> None:
    """Plain text or speech starts a run, or steers the one in progress."""
    parts, message, waiting = turn.parts, turn.message, turn.runs.waiting
    unheard = speech_in(message)
    if message.kind == "voice" and not (unheard or message.text.strip()):
        raise PlainError(NO_WORDS)
    job = submit(turn, "talk")
    if unheard:  # it is acknowledged once it has been heard; a job that leads hears itself
        turn.writes.after_commit(lambda: job in waiting.jobs and start_hearing(parts, waiting, job))
        return
    if message.kind == "voice":
        parts.sessions.hear(turn.writes, message, message.text)
        echo(parts, turn.writes, message, message.text)
    if waiting.asker_for(job):
        parts.say(turn.writes, message.chat, TAKEN)
        return
    leader = turn.runs.leader(job.session)
    under_way = leader.job if leader and not leader.ended and not leader.gathering else None
    acknowledge(parts, turn.writes, job, under_way)


async def solo(turn: Turn) -> None:
    if not turn.argument.strip():
        raise PlainError(HOW_TO.format(usage=_SOLO_USAGE))
    submit(turn, "solo")


def by_hand(turn: Turn, command: Command) -> None:
    from bot.commands.by_hand import step_for  # late, as it loads the tools

    step_for(command)  # a wrong argument is answered at once
    submit(turn, "hand")


def submit(turn: Turn, kind: Kind) -> Job:
    sessions, chat = turn.parts.sessions, turn.message.chat
    if turn.message.sent_at < turn.parts.links[chat.channel].stopped_at:
        raise PlainError(
            _BEFORE_STOP.format(request=one_line(turn.parts.computer.secrets.mask(turn.message.text)))
        )
    health, text = turn.parts.health, turn.message.text
    # Sent again it is taken whatever its time, which a wrong clock would make look old.
    if turn.message.sent_at < health.unsure_before and text not in health.asked_to_repeat:
        health.asked_to_repeat.add(text)
        raise PlainError(_UNSURE.format(request=one_line(turn.parts.computer.secrets.mask(text))))
    if kind != "hand" and turn.runs.count_in(chat) >= MAX_JOBS_IN_A_CHAT:
        raise PlainError(_TOO_MANY)
    busy = turn.runs.is_busy(sessions.current(chat))
    session = "" if kind == "hand" else sessions.session_for(turn.writes, turn.message, busy)
    job = Job(kind, turn.message, session, turn.guest)
    turn.runs.submit(turn.writes, job)
    return job


def _is_meant(turn: Turn, job: Job) -> bool:
    """A button means its own task. A typed command means all tasks, or for a guest their own."""
    if turn.pressed and job.id != turn.argument:
        return False
    return not turn.guest or (job.message.sender, job.message.chat) == (
        turn.message.sender,
        turn.message.chat,
    )


async def stop(turn: Turn) -> None:
    def chosen(job: Job) -> bool:
        # What was sent to steer a task must not start as a task of its own once that is stopped.
        return (_is_meant(turn, job) and not _began_later(turn, job)) or job in steering

    steering = [
        job
        for r in turn.runs.active
        if _is_meant(turn, r.job) and not _began_later(turn, r.job)
        for job in turn.runs.waiting.steering(r.job)
    ]
    if turn.guest:
        steering = []
    stopped = await turn.runs.stop(turn.writes, chosen)
    for job in stopped:
        if hearing := turn.runs.waiting.hearings.get(job.id):
            hearing.task.cancel()
    typed_by_owner = not (turn.guest or turn.pressed)
    if typed_by_owner:
        link = turn.parts.links[turn.message.chat.channel]
        link.stopped_at = max(link.stopped_at, turn.message.sent_at)
        for undoing in turn.runs.undoing.values():
            undoing.set()
        if turn.runs.undoing and not stopped:
            return turn.acknowledge(_STOPPED)
    if not stopped:
        return turn.acknowledge(await _stop_sending(turn) if typed_by_owner else _NOTHING_RUNS)
    if turn.pressed:
        turn.acknowledge(_STOPPED)
    turn.send(_STOPPED if len(stopped) == 1 else _STOPPED_SEVERAL.format(count=len(stopped)))
    for chat in {job.message.chat for job in stopped} - {turn.message.chat}:
        turn.parts.say(turn.writes, chat, _STOPPED_ELSEWHERE)
    return None


def _began_later(turn: Turn, job: Job) -> bool:
    """Feishu can deliver a /stop hours late, and it was not meant for what was asked since."""
    return not turn.pressed and job.message.sent_at > turn.message.sent_at + _LATE_SECONDS


async def _stop_sending(turn: Turn) -> Phrase:
    """With no task to stop, what is left is files that are slow, failing or held."""
    if any(_began_later(turn, runner.job) for runner in turn.runs.active):
        return _LATE_STOP
    count = await turn.parts.outbox.drop(
        turn.writes,
        turn.message.chat,
        lambda row: row.owed and bool(row.message.media) and not row.message.pressing,
    )
    return _DROPPED.format(count=count) if count else _NOTHING_RUNS


async def pause(turn: Turn) -> None:
    runners = [r for r in turn.runs.active if r.job.kind != "hand" and _is_meant(turn, r.job)]
    for runner in runners:
        runner.host.set_paused(turn.writes, True)
    turn.acknowledge(_PAUSED if runners else _NOTHING_RUNS)


async def resume(turn: Turn) -> None:
    meant = [runner for runner in turn.runs.active if _is_meant(turn, runner.job)]
    if held := [runner for runner in meant if runner.job.paused or runner.host.leave_to_go_on]:
        await _renew_limits(turn, [runner.job for runner in held])
        for runner in held:
            runner.host.set_paused(turn.writes, False)
            if runner.host.leave_to_go_on:
                turn.writes.after_commit(runner.host.leave_to_go_on.set)
        turn.acknowledge(_RESUMED)
    elif not (jobs := turn.runs.halted_jobs.get(turn.message.chat.key)) or turn.pressed:
        turn.acknowledge(_NOTHING_PAUSED)
    elif any(job.kind == "talk" and turn.runs.leader(job.session) for job in jobs):
        turn.send(_BUSY)
    else:
        titles = (one_line(turn.parts.computer.secrets.mask(job.title)) for job in jobs)
        turn.send(_TAKING_UP.format(request="\n".join(titles)))
        await _renew_limits(turn, jobs)
        await turn.runs.resume_halted(turn.writes, jobs[0])


async def _renew_limits(turn: Turn, jobs: list[Job]) -> None:
    budgets = turn.parts.computer.budgets
    for job in jobs:
        for budget in budgets.renew(turn.writes, await budgets.of_task(job.task, guest=job.guest)):
            turn.send(wording.renewed(budget))


async def new(turn: Turn) -> None:
    sessions, chat = turn.parts.sessions, turn.message.chat
    busy = turn.runs.is_busy(sessions.current(chat))
    sessions.start_new(turn.writes, chat)
    turn.parts.tasks.take_untold(turn.writes, chat.key)
    turn.send(_NEW_WHILE_BUSY.format(new=_NEW) if busy else _NEW)
