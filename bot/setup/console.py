"""Talking to the person at the terminal, in the language of their system."""

import getpass
import locale
import os
import sys

from config.language import Language, Phrase

_YES_OR_NO = Phrase("Answer y or n.", "请回答 y 或 n。")


def terminal_language() -> Language:
    name = os.environ.get("LC_ALL") or os.environ.get("LANG") or locale.getlocale()[0] or ""
    return "zh" if name.lower().startswith(("zh", "chinese")) else "en"


def tell(phrase: Phrase) -> None:
    print(phrase[terminal_language()], flush=True)


def ask(question: Phrase, default: str = "", *, hidden: bool = False) -> str:
    """Raises EOFError when nobody is there to answer."""
    prompt = f"{question[terminal_language()]}{f' [{default}]' if default else ''}: "
    answer = getpass.getpass(prompt) if hidden and sys.stdin.isatty() else input(prompt)
    return answer.strip() or default


def confirm(question: Phrase, default: bool) -> bool:
    while (answer := ask(question, "y" if default else "n").lower()) not in (
        "y",
        "yes",
        "是",
        "n",
        "no",
        "否",
    ):
        tell(_YES_OR_NO)
    return answer in ("y", "yes", "是")
