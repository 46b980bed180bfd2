"""Keeping secrets away from models, chats, logs and child processes."""

from collections.abc import Iterable, Mapping

MASK = "***"
# Local servers take placeholder keys such as "ollama"; hiding those would garble ordinary text.
_SHORTEST_SECRET = 8


class Secrets:
    def __init__(self, values: Iterable[str] = ()) -> None:
        self._values = sorted({v for v in values if len(v) >= _SHORTEST_SECRET}, key=len, reverse=True)

    def learn(self, other: "Secrets") -> None:
        self._values = sorted({*self._values, *other._values}, key=len, reverse=True)

    def mask(self, text: str) -> str:
        for value in self._values:
            text = text.replace(value, MASK)
        return text

    def appear_in(self, content: bytes) -> bool:
        return any(value.encode() in content for value in self._values)

    def scrub(self, environment: Mapping[str, str]) -> dict[str, str]:
        """The environment for a child process."""
        return {name: value for name, value in environment.items() if self.mask(value) == value}
