"""A run's progress: one message and one picture, each edited in place."""

import asyncio
import time
from collections import deque

from bot.display import one_line
from bot.parts import Parts
from bot.runs.jobs import Job
from channels.messages import Button, Outgoing, Piece
from config.database import Batch
from config.language import Phrase

WORKING = Phrase("⏳ Working", "⏳ 进行中")
QUEUED = Phrase("🕒 Queued: another task is using the desktop", "🕒 排队中：另一个任务正在使用桌面")
WAITING = Phrase("🔐 Waiting for your answer", "🔐 等待你的答复")
PAUSED = Phrase("⏸ Paused", "⏸ 已暂停")
DONE = Phrase("✅ Finished", "✅ 已结束")
FAILED = Phrase("⚠️ Not finished", "⚠️ 未完成")
HALTED = Phrase("⚠️ Halted · /resume goes on from here", "⚠️ 已中止 · /resume 可从这里继续")
STOPPED = Phrase("⏹ Stopped", "⏹ 已停止")

_STEP = Phrase(" · step {step}", " · 第 {step} 步")
_PICTURE = Phrase("Step {step}", "第 {step} 步")
_STOP, _PAUSE, _RESUME = Phrase("⏹ Stop", "⏹ 停止"), Phrase("⏸ Pause", "⏸ 暂停"), Phrase("▶️ Resume", "▶️ 继续")

_QUIET_SECONDS = 1.0  # work that is over by then gets its answer and nothing else
_EDIT_SECONDS, _GROUP_EDIT_SECONDS = (
    1.5,
    5.0,
)  # Telegram allows one message a second, and 20 a minute in groups
_LINES = 6


class Progress:
    def __init__(self, parts: Parts, job: Job) -> None:
        self._parts = parts
        self._job = job
        self._chat = job.message.chat
        self._edits = parts.links[self._chat.channel].channel.abilities.edits
        self._slot = f"progress:{job.id}"
        self.state = WORKING
        self.step = 0
        self._task = ""
        self._lines: deque[str] = deque(maxlen=_LINES)
        self._shown: Outgoing | None = None
        self._next_edit = time.monotonic() + _QUIET_SECONDS
        self._editor: asyncio.Task[None] | None = None
        self._picture: tuple[int, bytes] | None = None  # the newest one not sent yet
        self._next_picture = 0.0
        self._photographer: asyncio.Task[None] | None = None
        self._closed = False

    async def begin(self, state: Phrase, task: str = "") -> None:
        """Desktop work is shown at once."""
        self.state, self._task = state, task or self._task
        writes = self._parts.database.batch()
        self._show(writes)
        await writes.commit()

    def set_state(self, writes: Batch, state: Phrase) -> None:
        self.state = state
        self.refresh(writes)

    def refresh(self, writes: Batch) -> None:
        if self._shown and self._edits:
            self._show(writes)

    async def note(self, line: str) -> None:
        self._lines.append(line)
        if not self._edits:
            writes = self._parts.database.batch()
            self._parts.outbox.add(writes, self._chat, f"· {line}")
            await writes.commit()
        elif not self._editor:
            self._editor = self._parts.background.start(self._edit_soon())

    def picture(self, step: int, screenshot: bytes, changed: bool) -> None:
        self.step = step
        if self._edits and (changed or not self._next_picture):
            self._picture = (step, screenshot)
            self._photographer = self._photographer or self._parts.background.start(self._send_pictures())

    def end_pictures(self) -> None:
        if self._photographer:
            self._photographer.cancel()
        self._photographer = self._picture = None

    def close(self, writes: Batch, outcome: Phrase, maybe_shown: bool) -> None:
        """`maybe_shown`: before a restart."""
        self.end_pictures()
        if self._editor:
            self._editor.cancel()
        self._closed = True
        if self._shown or maybe_shown:
            self._parts.outbox.add(writes, self._chat, self._render(outcome), self._slot, mode="amend")

    async def _edit_soon(self) -> None:
        await asyncio.sleep(self._next_edit - time.monotonic())
        self._editor = None
        writes = self._parts.database.batch()
        self._show(writes)
        await writes.commit()

    def _show(self, writes: Batch) -> None:
        message = self._render(PAUSED if self._job.paused else self.state)
        if message != self._shown and not self._closed:
            self._shown = message
            self._next_edit = time.monotonic() + (
                _EDIT_SECONDS if self._chat.private else _GROUP_EDIT_SECONDS
            )
            self._parts.outbox.add(writes, self._chat, message, self._slot, mode="show")

    def _render(self, state: Phrase) -> Outgoing:
        language = self._parts.sessions.language(self._chat)
        heading = state[language] + (_STEP.format(step=self.step)[language] if self.step else "")
        body = f"\n{one_line(self._task, 200)}" if self._task else ""
        body += "".join(["\n", *(f"\n{line}" for line in self._lines)]) if self._lines else ""
        pause, verb = (_RESUME, "resume") if self._job.paused else (_PAUSE, "pause")
        buttons = (
            Button(label=_STOP[language], command=f"/stop {self._job.id}"),
            Button(label=pause[language], command=f"/{verb} {self._job.id}"),
        )
        return Outgoing.of(
            Piece(text=heading, style="bold"), body, buttons=() if self._closed else buttons, silent=True
        )

    async def _send_pictures(self) -> None:
        parts = self._parts
        try:
            while self._picture:
                await asyncio.sleep(self._next_picture - time.monotonic())
                (step, screenshot), self._picture = self._picture, None
                self._next_picture = time.monotonic() + parts.computer.settings.desktop.screenshot_seconds
                caption = _PICTURE.format(step=step)[parts.sessions.language(self._chat)]
                message = await parts.outbox.with_media(
                    "screen.jpg", screenshot, picture=True, caption=caption
                )
                writes = parts.database.batch()
                quiet = message.model_copy(update={"silent": True})
                parts.outbox.add(writes, self._chat, quiet, f"picture:{self._job.id}", mode="show")
                await writes.commit()
        finally:
            if self._photographer is asyncio.current_task():
                self._photographer = None
