"""What a check finds, and running checks side by side, each against a deadline."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from config.language import Phrase, PlainError

Status = Literal["ok", "warn", "fail", "skip"]

_WIND_DOWN_SECONDS = 3
_SILENT = Phrase("No answer in {seconds:g} seconds.", "{seconds:g} 秒内没有响应。")
_CRASHED = Phrase("The check itself failed ({cause}).", "检查本身出错了（{cause}）。")


@dataclass(frozen=True)
class Finding:
    name: str
    status: Status
    detail: Phrase
    fix: Phrase | None = None


@dataclass(frozen=True)
class Check:
    name: str
    run: Callable[[], Awaitable[Finding]]
    fix: Phrase  # for when it raises, or runs out of time


async def run_checks(checks: Sequence[Check | Finding], seconds: float) -> list[Finding]:
    """In the order given. A Finding needed no asking, and is passed through."""
    return await asyncio.gather(*(_outcome(check, seconds) for check in checks))


async def _outcome(check: Check | Finding, seconds: float) -> Finding:
    if isinstance(check, Finding):
        return check
    # Not wait_for, which would also wait for a check that is slow to be cancelled.
    task = asyncio.ensure_future(check.run())
    if not (await asyncio.wait([task], timeout=seconds))[0]:
        task.cancel()
        await asyncio.wait([task], timeout=_WIND_DOWN_SECONDS)
        return Finding(check.name, "fail", _SILENT.format(seconds=seconds), check.fix)
    try:
        return task.result()
    except PlainError as error:
        return Finding(check.name, "fail", error.phrase, check.fix)
    except Exception as error:  # only its kind: a library's message may hold a token in any encoding
        return Finding(check.name, "fail", _CRASHED.format(cause=type(error).__name__), check.fix)
