"""Feishu's failures, sorted by what can be done about them."""

from channels.protocol import ChatClosed, Filtered, Refused, Unreachable
from config.language import Phrase, PlainError

NETWORK = Phrase("Feishu cannot be reached ({cause})", "无法连接飞书（{cause}）")
SILENT = Phrase("Feishu did not answer in time", "飞书没有及时响应")
REFUSED = Phrase("Feishu refused it ({cause})", "飞书拒绝了请求（{cause}）")
BAD_CREDENTIALS = Phrase(
    "Feishu does not accept the app id and secret ({cause}); run `homehand bind feishu`",
    "飞书不接受这个 App ID 和 App Secret（{cause}），请运行 `homehand bind feishu`",
)
_RATE = Phrase("Feishu asks to slow down", "飞书要求降低发送频率")
_NO_SCOPE = Phrase(
    "the Feishu app lacks a permission; add it and publish a new version ({cause})",
    "飞书应用缺少权限，请添加后发布新版本（{cause}）",
)
_REVIEW = Phrase(
    "Feishu's content review blocked it; a phone number or an e-mail address can cause that",
    "被飞书的内容审核拦截，电话号码或邮箱地址可能导致此问题",
)
_CLOSED = {
    99991403: Phrase("this month's Feishu API quota is spent", "本月的飞书 API 调用额度已用完"),
    230002: Phrase("the bot is not in that group", "机器人不在该群中"),
    230006: Phrase("the Feishu app's bot feature is off", "飞书应用未开启机器人能力"),
    230013: Phrase("the Feishu app is not available to that user", "该用户不在飞书应用的可用范围内"),
    230035: Phrase("the bot may not speak in that group", "机器人在该群中没有发言权限"),
    230053: Phrase("the user has stopped the bot's messages", "用户已停止接收机器人的消息"),
}
STALE_TOKEN = (99991661, 99991663)
_BUSY = (99991400, 230020, 230049, 200810)  # rate limits, a send under way, a click being handled
_NO_SCOPE_CODES = (99991672, 230027)
_REVIEW_CODES = (230022, 230028)


class CredentialsRejected(Unreachable):
    pass


class MissingScope(Refused):
    pass


def failure(status: int, code: object, words: str, reset: str = "") -> PlainError:
    """`code` is None if the answer was not Feishu's own, but a gateway's or a proxy's."""
    cause = f"HTTP {status}" if code is None else f"{code}: {words[:300]}"
    if isinstance(code, int) and code in _CLOSED:
        return ChatClosed(_CLOSED[code])
    if status == 429 or code in _BUSY:
        return Unreachable(_RATE, min(int(reset), 300) if reset.isdecimal() else 1)
    if code in _NO_SCOPE_CODES:
        return MissingScope(_NO_SCOPE.format(cause=cause))
    if code in _REVIEW_CODES:
        return Filtered(_REVIEW)
    if status >= 500 or code in STALE_TOKEN or (code is None and status not in (404, 413)):
        return Unreachable(NETWORK.format(cause=cause))
    return Refused(REFUSED.format(cause=cause))
