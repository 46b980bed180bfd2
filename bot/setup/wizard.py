"""Asking for a model and a bot token, testing both, and saving them."""

import asyncio
import io
import os
from typing import TypeVar

from PIL import Image
from pydantic import ValidationError

from agent.messages import User
from agent.models.protocol import RequestRefused
from agent.models.team import open_model
from bot.setup.console import ask, confirm, tell
from channels.telegram.channel import TelegramChannel
from channels.telegram.client import TokenRejected
from config.home import Home
from config.language import Phrase, PlainError
from config.presets import PRESETS, Preset
from config.proxy import proxy_for
from config.settings import ModelSettings, Settings, Table, TelegramSettings
from config.settings_errors import describe_problem
from config.settings_file import load_settings, update_settings

T = TypeVar("T", bound=Table)
Values = dict[str, object]

_OTHER = Preset("Other (OpenAI-compatible)", "", needs_key=False)
_LISTED_MODELS = 30

_MODEL = Phrase("\nWhich model should Homehand think with?", "\nHomehand 使用哪个模型？")
_VISION = Phrase(
    "\nThat model takes no pictures, and desktop tasks need one that does. Add a vision model?",
    "\n这个模型不能看图，而桌面任务需要能看图的模型。要添加视觉模型吗？",
)
_NONE = Phrase("  0  None for now", "  0  暂不设置")
_KEEP = Phrase("  0  Keep {name}", "  0  保留 {name}")
_NUMBER = Phrase("Number", "编号")
_NOT_LISTED = Phrase("Type a number from 0 to {last}.", "请输入 0 到 {last} 之间的数字。")
_BASE_URL = Phrase("Base URL", "接口地址（Base URL）")
_KEY = Phrase("API key, or env:NAME (not shown)", "API 密钥，或 env:变量名（不会显示）")
_OPTIONAL_KEY = Phrase("API key, if it needs one (not shown)", "API 密钥，不需要可留空（不会显示）")
_OFFERED = Phrase("The provider lists: {names}", "服务商提供的模型：{names}")
_NAME = Phrase("Model name", "模型名称")
_TESTING = Phrase("Testing…", "正在测试……")
_MODEL_WORKS = Phrase("✓ The model answers.", "✓ 模型可以正常回答。")
_TOKEN = Phrase(
    "\nIn Telegram, send /newbot to @BotFather and copy the token it gives you.\n"
    "Bot token (not shown; Enter skips)",
    "\n在 Telegram 中给 @BotFather 发送 /newbot，复制它给出的令牌。\n机器人令牌（不会显示；直接回车跳过）",
)
_BOT_WORKS = Phrase("✓ The bot is @{username}.", "✓ 机器人是 @{username}。")
_PROXY = Phrase(
    "Proxy for Telegram, such as 127.0.0.1:7890 (Enter for none)",
    "Telegram 代理，例如 127.0.0.1:7890（不用请直接回车）",
)
_FAILED = Phrase("✗ {cause}", "✗ {cause}")
_NOT_SAVED = Phrase("The token was not saved.", "令牌没有保存。")
_SAVE_ANYWAY = Phrase("Save it all the same? (y/n)", "仍然保存吗？(y/n)")
_SAVED = Phrase("\nThe settings are in {file}.", "\n设置保存在 {file}。")


def run_wizard(home: Home, *, models: bool = True) -> Settings:
    """Each part is saved as soon as it works. If the input ends, what was saved so far stands."""
    home.create()
    try:
        if models:
            model = _set_up_model(home, "model", _MODEL)
            if model and not model.images:
                _set_up_model(home, "vision", _VISION)
        _set_up_telegram(home)
    except EOFError:
        print()
        return load_settings(home.settings_file)
    settings = update_settings(home.settings_file, {})
    tell(_SAVED.format(file=home.settings_file))
    return settings


def _set_up_model(home: Home, table: str, heading: Phrase) -> ModelSettings | None:
    settings = load_settings(home.settings_file)
    while preset := _choose_preset(heading, getattr(settings, table)):
        try:
            values = _ask_for_model(preset, settings.proxy)
            model = _checked(ModelSettings, values)
        except PlainError as error:
            tell(_FAILED.format(cause=error.phrase))
            continue
        tell(_TESTING)
        try:
            values["images"] = asyncio.run(_takes_pictures(model, settings.proxy))
            tell(_MODEL_WORKS)
        except PlainError as error:
            tell(_FAILED.format(cause=error.phrase))
            if not confirm(_SAVE_ANYWAY, default=False):
                continue
        update_settings(home.settings_file, {table: values})
        return _checked(ModelSettings, values)
    return None


def _choose_preset(heading: Phrase, current: ModelSettings | None) -> Preset | None:
    choices = (*PRESETS, _OTHER)
    tell(heading)
    tell(_KEEP.format(name=current.name) if current else _NONE)
    print("\n".join(f"{number:3}  {preset.label}" for number, preset in enumerate(choices, 1)))
    while not ((answer := ask(_NUMBER, "0")).isdecimal() and int(answer) <= len(choices)):
        tell(_NOT_LISTED.format(last=len(choices)))
    return choices[int(answer) - 1] if int(answer) else None


def _ask_for_model(preset: Preset, proxy: str | None) -> Values:
    values: Values = {
        "provider": preset.provider,
        # A server of one's own may be anywhere; a provider's address is known.
        "base_url": preset.base_url if preset.needs_key else ask(_BASE_URL, preset.base_url),
        "api_key": ask(_KEY if preset.needs_key else _OPTIONAL_KEY, hidden=True),
    }
    names = asyncio.run(_listed_names(_checked(ModelSettings, values | {"name": "unknown"}), proxy))
    if names:
        tell(
            _OFFERED.format(
                names=", ".join(names[:_LISTED_MODELS]) + (", …" if names[_LISTED_MODELS:] else "")
            )
        )
    return values | {
        "name": ask(_NAME, names[0] if len(names) == 1 else ""),
        "coordinates": preset.coordinates,
    }


async def _listed_names(table: ModelSettings, proxy: str | None) -> list[str]:
    model = open_model(table, proxy)
    try:
        return await model.names()
    finally:
        await model.close()


async def _takes_pictures(table: ModelSettings, proxy: str | None) -> bool:
    """Raises ModelError if it does not answer at all."""
    model, picture = open_model(table, proxy), io.BytesIO()
    Image.new("RGB", (64, 64), "white").save(picture, "JPEG")
    try:
        await model.complete("Answer in one word.", [User(text="Say OK.")], ())
        try:
            await model.complete(
                "Answer in one word.", [User(text="Say OK.", pictures=(picture.getvalue(),))], ()
            )
        except RequestRefused:
            return False
        return True
    finally:
        await model.close()


def _set_up_telegram(home: Home) -> None:
    settings = load_settings(home.settings_file)
    values: Values = {}
    known = settings.telegram
    inherited: Values = {"api_url": known.api_url, "proxy": known.proxy} if known else {}
    if address := os.environ.get("HOMEHAND_TELEGRAM_API_URL"):
        values["api_url"] = address
    while token := ask(_TOKEN, hidden=True):
        values["token"] = token
        try:
            username = _reach_bot(inherited, values, settings.proxy)
        except PlainError as error:
            tell(_FAILED.format(cause=error.phrase))
            continue
        tell(_BOT_WORKS.format(username=username))
        update_settings(home.settings_file, {"telegram": values | {"enabled": None}})
        return


def _reach_bot(inherited: Values, values: Values, general_proxy: str | None) -> str:
    """The bot's username. If it takes a proxy to get there, that is added to `values`."""
    attempt = dict(values)
    while True:
        table = _checked(TelegramSettings, inherited | attempt)
        tell(_TESTING)
        try:
            username = asyncio.run(_username(table, general_proxy))
        except TokenRejected:
            raise
        except PlainError as error:
            tell(_FAILED.format(cause=error.phrase))
            if not (proxy := ask(_PROXY)):
                raise PlainError(_NOT_SAVED) from error
            attempt["proxy"] = proxy
        else:
            values.update(attempt)
            return username


async def _username(table: TelegramSettings, general_proxy: str | None) -> str:
    channel = TelegramChannel(table, proxy_for(table.api_url, table.proxy, general_proxy))
    try:
        return await channel.identify()
    finally:
        await channel.close()


def _checked(kind: type[T], values: Values) -> T:
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        problem = error.errors()[0]
        cause = f"{problem['loc'][0]} {describe_problem(problem)}."
        raise PlainError(Phrase(cause, cause)) from None
