"""Sending files and screenshots to the chat."""

import asyncio
from typing import ClassVar

from pydantic import Field

from agent.actions import Action, Output, ToolError
from agent.events import Shared
from agent.gate.verdict import Level, Verdict
from agent.pictures import MAX_PIXELS, MAX_SIDE
from agent.run import Context
from agent.tools.base import SimpleTool
from agent.tools.files import printable, read_bounded
from config.language import Phrase

_SEND = Phrase("Send a file", "发送文件")
_SCREENSHOT = Phrase("Take a screenshot", "截屏")
_ONLY_LOOKS = Verdict(Level.SAFE, Phrase("it only looks", "只是查看"))
_EMPTY = Phrase("{path} is empty, so there is nothing to send.", "{path} 是空文件，没有可发送的内容。")
_HOLDS_SECRET = Phrase(
    "{path} holds one of Homehand's own keys, so it is not sent.",
    "{path} 含有 Homehand 自己的密钥，因此不会发送。",
)
_SCREEN_SIZE = Phrase("Screen: {width} × {height}", "屏幕：{width} × {height}")


class SendFile(SimpleTool):
    """Send a file or picture from this computer to the chat."""

    name: ClassVar[str] = "send_file"
    path: str = Field(min_length=1)
    as_photo: bool = Field(default=True, description="False sends a picture as its original file")

    async def plan(self, context: Context) -> Action:
        run = context.run
        path = run.computer.places.resolve(self.path)

        async def perform() -> Output:
            content = await asyncio.to_thread(read_bounded, path, run.max_upload)
            if not content:
                raise ToolError(_EMPTY.format(path=path))
            if run.computer.secrets.appear_in(content):
                raise ToolError(_HOLDS_SECRET.format(path=path))
            picture = self.as_photo and path.suffix.lower() in (".jpg", ".jpeg", ".png")
            await run.host.report(Shared(printable(path.name), content, picture))
            return Output(f"{printable(path.name)} is on its way to the chat.")

        return Action(_SEND, str(path), run.computer.places.judge_read(path), perform, changes=False)


class Screenshot(SimpleTool):
    """Look at the screen. The chat gets the picture too."""

    name: ClassVar[str] = "screenshot"

    async def plan(self, context: Context) -> Action:
        run = context.run

        async def perform() -> Output:
            frame = await run.computer.desktop.look()
            # At full size, so that a point in it is a point for /click.
            whole = await asyncio.to_thread(frame.shot)
            size = _SCREEN_SIZE.format(width=frame.width, height=frame.height)
            await run.host.report(Shared("screen.jpg", whole.jpeg, picture=True, caption=size))
            if context.by_hand:
                return Output()
            fitted = await asyncio.to_thread(frame.shot, MAX_SIDE, MAX_PIXELS)
            return Output(
                *await run.computer.models.for_main("The screen, also sent to the chat.", [fitted.jpeg])
            )

        return Action(_SCREENSHOT, "", _ONLY_LOOKS, perform, changes=False)
