"""What the operator has seen, and whether its actions are getting anywhere."""

import asyncio
from collections.abc import Sequence

from agent.actions import Halt, ToolError
from agent.events import Observed
from agent.messages import User
from agent.pictures import MAX_PIXELS, MAX_SIDE
from agent.run import Run
from config.language import Phrase
from desktop.frame import Frame, Shot

MAX_SAME_TRIES = 3  # of one action that changes nothing
MAX_FRUITLESS_STEPS = 8  # of any actions
_LISTED_WINDOWS = 15
_SCALES = {"0-1000": 1000, "0-1": 1}

_STUCK = Phrase(
    "I stopped because the screen did not change after {count} tries, and the task is not finished.",
    "连续 {count} 次操作后屏幕都没有变化，我已停止，任务没有完成。",
)


class Sight:
    def __init__(self, run: Run, coordinates: str, frame: Frame, shot: Shot) -> None:
        self._run = run
        self._desktop = run.computer.desktop
        self._scale = _SCALES.get(coordinates)
        self._frame, self._shot = frame, shot
        # False after a restart, for the rest of a batch that was chosen before it.
        self.current = False
        self._takeovers = self._count_takeovers()
        self._before_input: Frame | None = None
        self._batch: Sequence[object] = ()
        self._repeated = False
        self._same_tries = self._fruitless = 0

    @classmethod
    async def open(cls, run: Run, coordinates: str) -> "Sight":
        frame = await run.computer.desktop.look()
        return cls(run, coordinates, frame, await asyncio.to_thread(frame.shot, MAX_SIDE, MAX_PIXELS))

    def to_screen(self, x: float, y: float) -> tuple[int, int]:
        if self._scale:
            if not (0 <= x <= self._scale and 0 <= y <= self._scale):
                raise ToolError(f"x and y run from 0 to {self._scale}.")
            x, y = x * self._shot.width / self._scale, y * self._shot.height / self._scale
        return self._shot.to_screen(x, y)

    async def propose(self, batch: Sequence[object]) -> None:
        """Refuse actions that were chosen for a screen which is no longer there."""
        self._repeated, self._batch = batch == self._batch, batch
        await self._run.host.checkpoint()
        # A repeat is suspect too: the first try may only have been slow to show.
        if (self.taken_over or self._repeated) and (await self._desktop.look()).differs_from(self._frame):
            self._batch = ()
            raise ToolError("Not done: the screen has changed since your last picture. Look again.")
        self._takeovers = self._count_takeovers()

    @property
    def taken_over(self) -> bool:
        """Since the last look, the owner has paused the run or used the desktop by hand."""
        return self._takeovers != self._count_takeovers()

    def _count_takeovers(self) -> int:
        return self._run.computer.inputs_by_hand + self._run.host.pauses

    def acted(self, before: Frame) -> None:
        self._before_input = before

    async def observe(self, step: int, max_steps: int) -> User:
        before, self._before_input, self.current = self._before_input, None, True
        self._takeovers = self._count_takeovers()
        frame = await (self._desktop.settle(before) if before else self._desktop.look())
        changed = frame.differs_from(self._frame)
        self._frame, self._shot = frame, await asyncio.to_thread(frame.shot, MAX_SIDE, MAX_PIXELS)
        await self._run.host.report(Observed(step, self._shot.jpeg, changed))
        lines = [
            f"Step {step} of at most {max_steps}. The screenshot is {self._shot.width}x{self._shot.height}."
        ]
        if before:
            lines.append(self._judge_progress(changed or frame.differs_from(before)))
        lines += await self._windows()
        text = self._run.computer.secrets.mask("\n".join(lines))
        return User(text=text, pictures=(self._shot.jpeg,), automatic=True)

    def _judge_progress(self, changed: bool) -> str:
        if changed:
            self._same_tries = self._fruitless = 0
            return "The screen changed."
        self._fruitless += 1
        self._same_tries = self._same_tries + 1 if self._repeated else 1
        if self._same_tries >= MAX_SAME_TRIES or self._fruitless >= MAX_FRUITLESS_STEPS:
            raise Halt(_STUCK.format(count=self._fruitless))
        if self._same_tries > 1:
            return (
                "The screen did not change, again. Try another way (a key, a menu, another spot) or finish."
            )
        return "The screen did not change."

    async def _windows(self) -> list[str]:
        active = await self._desktop.active_window()
        others = [w for w in await self._desktop.windows() if not active or w.id != active.id]
        lines = [
            f'Active window: "{active.title[:120]}" ({active.app})' if active else "No window is active."
        ]
        if others:
            listed = (f'"{w.title[:120]}" ({w.app})' for w in others[:_LISTED_WINDOWS])
            lines.append(f"Other windows: {', '.join(listed)}")
        return lines
