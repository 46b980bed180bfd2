"""Building the Bot API client, and naming its failures."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from telegram import Bot
from telegram import error as errors
from telegram.request import HTTPXRequest

from channels.protocol import ChatClosed, Refused, Unreachable
from channels.tls import context_for
from config.language import Phrase
from config.settings import TelegramSettings

_CONFLICT = Phrase(
    "another program is using this bot token (a second Homehand, or a webhook)",
    "另一个程序正在使用这个机器人令牌（另一个 Homehand，或 webhook）",
)
_BAD_TOKEN = Phrase(
    "Telegram does not accept the bot token; get it again from @BotFather",
    "Telegram 不接受这个机器人令牌，请向 @BotFather 重新获取",
)
_RATE = Phrase("Telegram asks to slow down", "Telegram 要求降低发送频率")
_SILENT = Phrase("Telegram did not answer in time", "Telegram 没有及时响应")
_NETWORK = Phrase("Telegram cannot be reached ({cause})", "无法连接 Telegram（{cause}）")
_REFUSED = Phrase("Telegram refused it ({cause})", "Telegram 拒绝了请求（{cause}）")
# A group that forbids only pictures or files still takes the words that say so.
_CLOSED_CHAT = ("chat not found", "rights to send text", "rights to send a message")


class TokenRejected(Unreachable):
    pass


class Client:
    """A `Bot` whose connections can be thrown away and made anew."""

    def __init__(self, settings: TelegramSettings, proxy: str | None) -> None:
        self._request = HTTPXRequest(
            connect_timeout=10,
            read_timeout=15,
            write_timeout=15,
            pool_timeout=15,
            proxy=proxy,
            httpx_kwargs={"trust_env": False, "verify": context_for(settings.api_url)},
        )
        self.bot = Bot(
            settings.token,
            base_url=f"{settings.api_url}/bot",
            base_file_url=f"{settings.api_url}/file/bot",
            request=self._request,
            get_updates_request=self._request,
        )

    async def rebuild(self) -> None:
        await self._request.shutdown()
        await self._request.initialize()

    async def close(self) -> None:
        await self._request.shutdown()


@contextmanager
def plain_errors() -> Iterator[None]:
    """Sort the library's errors by what can be done about them. Its own messages can hold the token."""
    try:
        yield
    except errors.RetryAfter as error:
        wait = error.retry_after
        raise Unreachable(_RATE, wait.total_seconds() if isinstance(wait, timedelta) else wait) from None
    except errors.InvalidToken:
        raise TokenRejected(_BAD_TOKEN) from None
    except errors.Conflict:
        raise Unreachable(_CONFLICT, retry_after=5) from None
    except errors.Forbidden as error:
        raise ChatClosed(_REFUSED.format(cause=error.message)) from None
    except errors.BadRequest as error:  # a NetworkError by inheritance only
        closed = any(cause in error.message.lower() for cause in _CLOSED_CHAT)
        raise (ChatClosed if closed else Refused)(_REFUSED.format(cause=error.message)) from None
    except errors.ChatMigrated as error:
        raise Refused(_REFUSED.format(cause=error.message)) from None
    except (errors.TimedOut, TimeoutError):
        raise Unreachable(_SILENT) from None
    except errors.TelegramError as error:
        cause = error.message.removeprefix("httpx.").rstrip(": ")[:200]
        if "entity too large" in cause.lower():
            raise Refused(_REFUSED.format(cause=cause)) from None
        raise Unreachable(_NETWORK.format(cause=cause)) from None
