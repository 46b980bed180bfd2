"""WeChat's QR login, and the person with the phone."""

import os
from collections import deque
from dataclasses import dataclass, field

from tests.standins.serving import Changes
from tests.standins.wechat_requests import Json, demand

_WRONG_TRIES = 3


@dataclass
class Code:
    """One QR code. Its methods are what can happen to it."""

    changes: Changes = field(repr=False)
    held_tokens: list[str]
    handle: str = field(default_factory=lambda: f"{os.urandom(8).hex()}+&")
    statuses: deque[Json] = field(default_factory=deque)
    scanner: str = ""
    digits: str = ""
    wrong_tries: int = 0

    @property
    def link(self) -> str:
        return f"https://login.invalid/q/7Gi_Qu1?qrcode={self.handle[:16]}&bot_type=3"

    def answer(self, status: str, **fields: object) -> None:
        """Give this status once, ahead of any outcome of a scan."""
        self.statuses.append({"status": status, **fields})
        self.changes.announce()

    def expire(self) -> None:
        self.answer("expired")

    def scan(self, user: str, digits: str = "") -> None:
        """Scan and confirm. With `digits`, the phone shows them and they must be sent back first."""
        self.scanner, self.digits = user, digits
        self.answer("scaned")


class Logins:
    def __init__(self, changes: Changes) -> None:
        self.codes: list[Code] = []
        self.bot_type = "3"
        self._changes = changes
        self._seen = 0

    async def next_code(self, timeout: float = 20) -> Code:
        assert await self._changes.until(lambda: self.codes[self._seen :], timeout), (
            "No QR code was asked for"
        )
        self._seen += 1
        return self.codes[self._seen - 1]

    def issue(self, request: Json) -> Json:
        demand(request.get("bot_type") == self.bot_type, "no such bot_type")
        held = request.get("local_token_list")
        demand(isinstance(held, list) and len(held) <= 10, "no local_token_list")
        self.codes.append(code := Code(self._changes, held))
        self._changes.announce()
        return {"qrcode": code.handle, "qrcode_img_content": code.link, "ret": 0}

    async def status(self, request: Json, hold: float) -> Json | Code:
        """The reply, or the code itself once its scanner has confirmed."""
        code = next((code for code in self.codes if code.handle == request.get("qrcode")), None)
        demand(code, "no such qrcode")
        await self._changes.until(lambda: code.statuses or code.scanner, hold)
        if code.statuses:
            return code.statuses.popleft()
        if not code.scanner:
            return {"status": "wait"}
        typed = request.get("verify_code")
        if not code.digits:
            demand(not typed, "a verify_code that was not asked for")
            return code
        if typed == code.digits:
            code.digits = ""
            return {"status": "scaned"}
        code.wrong_tries += bool(typed)
        return {"status": "verify_code_blocked" if code.wrong_tries >= _WRONG_TRIES else "need_verifycode"}
