"""The operator's two tools."""

from collections.abc import Sequence
from typing import Annotated, ClassVar

from pydantic import Field, WithJsonSchema

from agent.actions import Action, Ending, Output
from agent.gate.desktop import ORDINARY
from agent.operator.inputs import Input, Key, Type
from agent.run import Context
from agent.tools.base import SimpleTool, Step, Tool
from config.language import Phrase

MAX_BATCH = 20

_NUMBER, _STRING = {"type": "number"}, {"type": "string"}
# One flat object in place of the union: providers disagree on unions and references, and all take this.
_ACTIONS_SCHEMA = {
    "type": "array",
    "items": {
        "type": "object",
        "properties": {
            "type": {
                "type": "string",
                "enum": [
                    *("click", "double_click", "right_click", "move", "drag"),
                    *("scroll", "key", "type", "open", "wait"),
                ],
            },
            **dict.fromkeys(("x", "y", "to_x", "to_y", "seconds"), _NUMBER),
            **dict.fromkeys(("keys", "text", "target"), _STRING),
            "direction": {"type": "string", "enum": ["up", "down", "left", "right"]},
            "amount": {"type": "integer"},
            "enter": {"type": "boolean"},
        },
        "required": ["type"],
    },
}


class Act(Tool):
    """Do actions in order, then get a new screenshot.
    click, double_click, right_click, move: x, y.
    drag: x, y, to_x, to_y.
    scroll: direction, amount (wheel clicks), x, y.
    key: keys, such as "ctrl+s" or "tab tab enter".
    type: text (any language, \\n for new lines), enter (true to press Enter afterwards).
    open: target (an app's name, a URL or a path).
    wait: seconds."""

    name: ClassVar[str] = "act"
    actions: Annotated[
        list[Input], Field(min_length=1, max_length=MAX_BATCH), WithJsonSchema(_ACTIONS_SCHEMA)
    ]

    async def steps(self, context: Context) -> Sequence[Step]:
        if context.sight:
            await context.sight.propose(self.actions)
        steps: list[Step] = []
        for action in self.actions:
            # A command and its Enter are one thing to approve.
            is_enter = isinstance(action, Key) and action.keys.strip().lower() in ("enter", "return")
            if is_enter and steps and isinstance(typing := steps[-1], Type) and not typing.enter:
                steps[-1] = typing.model_copy(update={"enter": True})
            else:
                steps.append(action)
        return steps


class Finish(SimpleTool):
    """End the task. The summary goes to the owner: what was done, or honestly why not."""

    name: ClassVar[str] = "finish"
    success: bool
    summary: str = Field(min_length=1)

    async def plan(self, context: Context) -> Action:
        async def perform() -> Output:
            return Output(ending=Ending(self.summary, self.success))

        return Action(Phrase("Finish", "结束"), "", ORDINARY, perform, changes=False, touches=False)
