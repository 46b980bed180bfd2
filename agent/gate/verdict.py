"""What the gate says about an action."""

from dataclasses import dataclass
from enum import IntEnum

from config.language import Phrase


class Level(IntEnum):
    SAFE = 0
    CONFIRM = 1
    BLOCKED = 2


@dataclass(frozen=True, slots=True)
class Verdict:
    level: Level
    # A lower-case clause that completes "Asking because ..." or "Blocked because ...".
    reason: Phrase
    # Deletes ask even when the owner typed the command.
    deletes: bool = False


def strictest(first: Verdict, *others: Verdict) -> Verdict:
    """The highest level wins, then a delete, then the earliest."""
    return max((first, *others), key=lambda verdict: (verdict.level, verdict.deletes))
