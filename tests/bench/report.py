"""The figures as a Markdown table, each beside its target."""

import statistics
from dataclasses import dataclass

from tests.bench.contenders import Homehand, Nanobot
from tests.bench.measure import MESSAGES, STOPS, Figures

# unit -> (its size in seconds or bytes, decimals shown)
_UNITS = {"s": (1, 2), "ms": (1e-3, 1), "MiB": (2**20, 0), "kB": (1000, 1)}


@dataclass(frozen=True)
class _Row:
    field: str
    title: str
    unit: str
    largest_ratio: float | None = None
    largest_value: float | None = None

    def samples(self, rounds: list[Figures]) -> list[float]:
        return [getattr(figures, self.field) / _UNITS[self.unit][0] for figures in rounds]

    def cell(self, samples: list[float]) -> str:
        if not samples:
            return "-"
        middle, low, high = (
            f"{pick(samples):.{_UNITS[self.unit][1]}f}" for pick in (statistics.median, min, max)
        )
        return f"{middle} {self.unit}" + ("" if low == high else f" ({low}-{high})")

    def line(self, our_rounds: list[Figures], their_rounds: list[Figures]) -> str:
        ours, theirs = self.samples(our_rounds), self.samples(their_rounds)
        value = statistics.median(ours) if ours else None
        ratio = value / statistics.median(theirs) if ours and theirs else None
        if self.largest_value:
            target = f"{self.largest_value:g} {self.unit}{_verdict(value, self.largest_value)}"
        elif self.largest_ratio:
            target = f"{self.largest_ratio:g}{_verdict(ratio, self.largest_ratio)}"
        else:
            target = "-"
        shown_ratio = "-" if ratio is None else f"{ratio:.3f}"
        return f"| {self.title} | {self.cell(ours)} | {self.cell(theirs)} | {shown_ratio} | {target} |"


def _verdict(measured: float | None, largest: float) -> str:
    if measured is None:
        return ""
    return ", met" if measured <= largest else ", **missed**"


_ROWS = [
    _Row("first_poll", "Start to first poll", "s", 0.4),
    _Row("first_reply", "Start to first reply", "s"),
    _Row("reply", f"Message to reply, median of {MESSAGES}", "ms", 1 / 10),
    _Row("cpu", "CPU per message", "ms", 1 / 5),
    _Row("memory", f"Memory after {MESSAGES + 1} messages", "MiB", 0.6),
    _Row("first_request", "First model request", "kB", largest_value=8),
    _Row("stop", f"`/stop` acknowledged, median of {STOPS}", "ms", 1 / 4),
]


def table(rounds: dict[str, list[Figures]]) -> str:
    ours, theirs = rounds.get(Homehand.name, []), rounds.get(Nanobot.name, [])
    header = [f"| | {Homehand.name} | {Nanobot.name} | Ratio | Target, at most |", "|---|---|---|---|---|"]
    return "\n".join([*header, *(row.line(ours, theirs) for row in _ROWS)])
