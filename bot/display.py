"""Other people's text, made fit to show on a phone."""

import unicodedata

from config.language import Phrase


def visible(text: str) -> str:
    """Spell out control and direction characters, with which a command could look like another."""
    return "".join(
        f"\\u{ord(c):04x}" if c not in "\n\t" and unicodedata.category(c) in ("Cc", "Cf", "Zl", "Zp") else c
        for c in text
    )


def one_line(text: str, limit: int = 80) -> str:
    line = " ".join(text[: limit * 4].split())
    return visible(line if len(line) <= limit and len(text) <= limit * 4 else f"{line[: limit - 1]}…")


def duration(seconds: float) -> Phrase:
    if seconds < 90:
        return Phrase("{n} s", "{n} 秒").format(n=max(round(seconds), 0))
    if seconds < 2 * 3600:
        return Phrase("{n} min", "{n} 分钟").format(n=round(seconds / 60))
    return Phrase("{n} h", "{n} 小时").format(n=round(seconds / 3600))
