"""One Homehand process with all three platforms and a model around it."""

import contextlib
import os
import tempfile
from dataclasses import dataclass
from pathlib import Path

from tests.bench import machine
from tests.e2e.homehand import Homehand
from tests.standins.feishu import FeishuStandin, chat_of
from tests.standins.model import ModelStandin
from tests.standins.telegram import TelegramStandin
from tests.standins.wechat import WeChatStandin


@dataclass(frozen=True, eq=False)
class Seat:
    """One owner's private chat."""

    platform: str
    standin: object
    user: int | str

    @property
    def chat(self):
        return chat_of(self.user) if self.platform == "feishu" else self.user

    def say(self, text):
        return self.standin.say(text, user=self.user)

    def id_of(self, said):
        """The platform's id of a message or a press."""
        if self.platform == "feishu":
            return said.event["event"]["message"]["message_id"]
        return str(said["update_id" if self.platform == "telegram" else "message_id"])


@dataclass
class World:
    bot: Homehand
    model: ModelStandin
    platforms: dict
    seats: list[Seat]


@contextlib.asynccontextmanager
async def world_in(folder, owners_each=1):
    async with (
        TelegramStandin() as telegram,
        FeishuStandin() as feishu,
        WeChatStandin() as wechat,
        ModelStandin() as model,
    ):
        bot = Homehand(folder, telegram, model)
        platforms = {"telegram": telegram, "feishu": feishu, "wechat": wechat}
        numbers = range(1, owners_each + 1)
        users = {
            "telegram": [*numbers],
            "feishu": [f"ou_owner{number}" for number in numbers],
            "wechat": [f"owner-{number}@im.wechat" for number in numbers],
        }
        bot.configure(feishu=feishu.table, wechat=wechat.table, limits={"day_tokens": 0})
        bot.configure(**{name: {"allowed_users": users[name]} for name in platforms})
        seats = [Seat(name, platforms[name], user) for name in platforms for user in users[name]]
        try:
            yield World(bot, model, platforms, seats)
        finally:
            await bot.stop()


@contextlib.contextmanager
def scratch(keep):
    """A temporary folder, unless one to keep is named."""
    if keep:
        Path(keep).mkdir(parents=True)
        yield Path(keep).resolve()
    else:
        with tempfile.TemporaryDirectory() as folder:
            yield Path(folder)


def conditions():
    return f"{machine.hardware()}. Load average over the last 5 minutes: {os.getloadavg()[1]:.1f}."
