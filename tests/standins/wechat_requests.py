"""What WeChat's API demands of every request."""

import base64
import binascii
import json
from typing import Any

from aiohttp import web

Json = dict[str, Any]

CLOSED, BAD_ARGUMENT, STALE = -2, -3, -14


class ApiError(Exception):
    """Answered with HTTP 200."""

    def __init__(self, code: int, why: str) -> None:
        super().__init__(f"{code} {why}")
        self.code = code

    def reply(self) -> Json:
        # The real message does not tell the causes of -2 apart.
        if self.code == STALE:
            return {"errcode": STALE, "errmsg": "session timeout"}
        return {"ret": self.code, "errmsg": "prepare failed" if self.code == CLOSED else "invalid argument"}


def demand(condition: object, why: str, code: int = BAD_ARGUMENT) -> None:
    if not condition:
        raise ApiError(code, why)


def from_base64(value: object) -> bytes:
    try:
        return base64.b64decode(value, validate=True)
    except (binascii.Error, TypeError, ValueError):
        return b""


async def read_request(request: web.Request) -> Json:
    headers = request.headers
    demand(headers.get("iLink-App-Id") == "bot", "no iLink-App-Id")
    demand(headers.get("iLink-App-ClientVersion", "").isdecimal(), "no iLink-App-ClientVersion")
    if request.method == "GET":
        return dict(request.query)
    demand(request.content_type == "application/json", "not sent as JSON")
    demand(headers.get("AuthorizationType") == "ilink_bot_token", "no AuthorizationType")
    uin = from_base64(headers.get("X-WECHAT-UIN"))
    demand(uin.isdigit() and int(uin) < 2**32, "X-WECHAT-UIN is not the base64 of a uint32's digits")
    try:
        return dict(request.query) | json.loads(await request.read())
    except (ValueError, TypeError):
        raise ApiError(BAD_ARGUMENT, "the body is not a JSON object") from None
