"""Mouse and keyboard actions, the same for the operator and for by-hand commands."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Annotated, Literal

from pydantic import Field, model_validator

from agent.actions import Action, Output, ToolError
from agent.gate import desktop as judge
from agent.gate.verdict import Verdict
from agent.run import Context
from agent.tools.base import Step
from config.language import Phrase
from desktop.keys import parse_keys
from desktop.protocol import Window

MAX_TEXT = 10_000
MAX_WAIT = 30
_HARMLESS = ("direction", "amount", "seconds")

_CLICKS = {
    "click": Phrase("Click", "单击"),
    "double_click": Phrase("Double-click", "双击"),
    "right_click": Phrase("Right-click", "右键单击"),
}
_MOVE = Phrase("Move the pointer", "移动指针")
_DRAG = Phrase("Drag", "拖动")
_SCROLL = Phrase("Scroll", "滚动")
_KEY = Phrase("Press keys in {app}", "在 {app} 中按键")
_TYPE = Phrase("Type into {app}", "在 {app} 中输入")
_TYPE_AND_ENTER = Phrase("Type into {app} and press Enter", "在 {app} 中输入并回车")
_OPEN = Phrase("Open", "打开")
_WAIT = Phrase("Wait", "等待")
_DESKTOP = Phrase("the desktop", "桌面")
_FOCUS_MOVED = Phrase(
    "Another window has come to the front in the meantime, so this was not done.",
    "期间前台窗口已变化，因此没有执行。",
)


def _point(context: Context, x: float, y: float) -> tuple[int, int]:
    """A model points into its picture; the owner points at the screen."""
    return context.sight.to_screen(x, y) if context.sight else (round(x), round(y))


def _app(window: Window | None) -> Phrase | str:
    return (window.app or window.title) if window else _DESKTOP


async def _input(
    context: Context,
    title: Phrase,
    detail: str,
    do: Callable[[], Awaitable[None]],
    verdict: Verdict = judge.ORDINARY,
) -> Action:
    computer = context.run.computer
    planned_in = await computer.desktop.active_window()

    async def check() -> None:
        now = await computer.desktop.active_window()
        if (now and now.id) != (planned_in and planned_in.id):
            raise ToolError(_FOCUS_MOVED)

    async def perform() -> Output:
        before = await computer.desktop.look()
        if not context.sight:
            computer.inputs_by_hand += 1
        await do()
        # The next action must find the screen, and the focus, as this one left them.
        await computer.desktop.settle(before, expect_change=context.by_hand)
        if context.sight:
            context.sight.acted(before)
        return Output()

    target = f"window {planned_in.id}" if planned_in else ""
    return Action(title, detail, verdict, perform, check=check, target=target, on_screen=True)


class _Input(Step):
    @model_validator(mode="before")
    @classmethod
    def _without_filler(cls, given: object) -> object:
        """Actions share one flat schema, and some models fill in every field of it."""
        if not isinstance(given, dict):
            return given

        def is_meant(name: str, value: object) -> bool:
            if field := cls.model_fields.get(name):
                if name in ("x", "y") and not field.is_required():
                    return bool(given.get("x") or given.get("y"))
                return name != "amount" or bool(value)
            # One that would change what happens, such as a point to type at, stays and is refused.
            return bool(value) and name not in _HARMLESS

        return {name: value for name, value in given.items() if is_meant(name, value)}


class Click(_Input):
    type: Literal["click", "double_click", "right_click"] = "click"
    x: float
    y: float
    button: Literal["left", "right", "middle"] = "left"
    count: int = Field(default=1, ge=1, le=3)

    async def plan(self, context: Context) -> Action:
        x, y = _point(context, self.x, self.y)
        button = "right" if self.type == "right_click" else self.button
        count = 2 if self.type == "double_click" else self.count
        title = _CLICKS["right_click" if button == "right" else "double_click" if count == 2 else "click"]
        verdict = judge.MIDDLE_CLICK if button == "middle" else judge.ORDINARY
        desktop = context.run.computer.desktop
        return await _input(
            context, title, f"{x}, {y}", lambda: desktop.click(x, y, button=button, count=count), verdict
        )


class Hover(_Input):
    type: Literal["move"] = "move"
    x: float
    y: float

    async def plan(self, context: Context) -> Action:
        x, y = _point(context, self.x, self.y)
        return await _input(context, _MOVE, f"{x}, {y}", lambda: context.run.computer.desktop.move(x, y))


class Drag(_Input):
    type: Literal["drag"] = "drag"
    x: float
    y: float
    to_x: float
    to_y: float

    async def plan(self, context: Context) -> Action:
        (x, y), (to_x, to_y) = _point(context, self.x, self.y), _point(context, self.to_x, self.to_y)
        desktop = context.run.computer.desktop
        return await _input(
            context, _DRAG, f"{x}, {y} → {to_x}, {to_y}", lambda: desktop.drag(x, y, to_x, to_y)
        )


class Scroll(_Input):
    type: Literal["scroll"] = "scroll"
    direction: Literal["up", "down", "left", "right"] = "down"
    amount: int = Field(default=5, ge=1, le=100)
    x: float | None = None
    y: float | None = None

    async def plan(self, context: Context) -> Action:
        at = None if self.x is None or self.y is None else _point(context, self.x, self.y)
        desktop = context.run.computer.desktop
        detail = f"{self.direction} {self.amount}"
        return await _input(context, _SCROLL, detail, lambda: desktop.scroll(self.direction, self.amount, at))


class Key(_Input):
    type: Literal["key"] = "key"
    keys: str = Field(min_length=1, max_length=500)

    async def plan(self, context: Context) -> Action:
        desktop = context.run.computer.desktop
        chords = parse_keys(self.keys)
        window = await desktop.active_window()
        return await _input(
            context,
            _KEY.format(app=_app(window)),
            " ".join("+".join(chord) for chord in chords),
            lambda: desktop.press(self.keys),
            judge.judge_keys(chords, window),
        )


class Type(_Input):
    type: Literal["type"] = "type"
    text: str = Field(min_length=1, max_length=MAX_TEXT)
    enter: bool = False

    async def plan(self, context: Context) -> Action:
        computer = context.run.computer
        window = await computer.desktop.active_window()

        async def do() -> None:
            await computer.desktop.type_text(self.text)
            if self.enter:
                await computer.desktop.press("enter")

        title = (_TYPE_AND_ENTER if self.enter or self.text.endswith("\n") else _TYPE).format(
            app=_app(window)
        )
        verdict = await asyncio.to_thread(judge.judge_typing, self.text, window, computer.places)
        return await _input(context, title, self.text, do, verdict)


class Open(_Input):
    type: Literal["open"] = "open"
    target: str = Field(min_length=1, max_length=4000)

    async def plan(self, context: Context) -> Action:
        computer = context.run.computer
        target = await computer.desktop.classify_target(self.target)
        verdict = await asyncio.to_thread(judge.judge_opening, target.kind, target.value, computer.places)
        detail = self.target if target.kind == "app" else target.value
        return await _input(context, _OPEN, detail, lambda: computer.desktop.open(self.target), verdict)


class Wait(_Input):
    type: Literal["wait"] = "wait"
    seconds: float = Field(default=1, ge=0, le=MAX_WAIT)

    async def plan(self, context: Context) -> Action:
        async def perform() -> Output:
            await asyncio.sleep(self.seconds)
            return Output()

        return Action(_WAIT, f"{self.seconds:g} s", judge.ORDINARY, perform, changes=False, touches=False)


Input = Annotated[Click | Hover | Drag | Scroll | Key | Type | Open | Wait, Field(discriminator="type")]
