"""Keeping secrets away from models, chats, logs and child processes."""

from collections.abc import Iterable, Mapping

MASK = "***"
# Local servers take placeholder keys; hiding those would garble ordinary text.
_SHORTEST_SECRET = 8
_PLACEHOLDERS = {"lm-studio", "lmstudio", "llama.cpp", "not-needed", "placeholder"}


class Secrets:
    def __init__(self, values: Iterable[str] = (), inherited: Iterable[str] = ()) -> None:
        """`inherited` ones, such as the system proxy's password, are masked but left to child processes."""
        self._own = _worth_hiding(values)
        self._values = _worth_hiding([*self._own, *inherited])

    def learn(self, other: "Secrets") -> None:
        self._own = _worth_hiding([*self._own, *other._own])
        self._values = _worth_hiding([*self._values, *other._values])

    def mask(self, text: str) -> str:
        for value in self._values:
            text = text.replace(value, MASK)
        return text

    def appear_in(self, content: bytes) -> bool:
        return any(value.encode() in content for value in self._values)

    def scrub(self, environment: Mapping[str, str]) -> dict[str, str]:
        """The environment for a child process."""
        return {name: value for name, value in environment.items() if not any(s in value for s in self._own)}


def _worth_hiding(values: Iterable[str]) -> list[str]:
    """Longest first, as one may hold another."""
    return sorted({v for v in values if len(v) >= _SHORTEST_SECRET} - _PLACEHOLDERS, key=len, reverse=True)
