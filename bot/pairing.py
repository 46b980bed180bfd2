"""A one-use, expiring code that makes whoever sends it an owner."""

import secrets
import time
from collections.abc import Callable

from channels.messages import Incoming

LIFETIME_SECONDS = 600


class Pairing:
    def __init__(self, on_paired: Callable[[Incoming], None]) -> None:
        self.code = secrets.token_urlsafe(16)
        self.used = False
        self._expires_at = time.time() + LIFETIME_SECONDS
        self._on_paired = on_paired

    def redeem(self, message: Incoming) -> bool:
        if (
            self.used
            or time.time() > self._expires_at
            or not message.chat.private
            or message.kind != "message"
        ):
            return False
        if not secrets.compare_digest(message.text.strip().encode(), f"/start {self.code}".encode()):
            return False
        self._on_paired(message)  # first, so that a failure to store the owner does not use the code up
        self.used = True
        return True
