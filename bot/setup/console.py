"""Talking to the person at the terminal, in the language of their system."""

import getpass
import locale
import os
import sys
from collections.abc import Sequence

from config.language import Language, Phrase

_NUMBER = Phrase("Number", "编号")
_NOT_LISTED = Phrase("Type a number from 0 to {last}.", "请输入 0 到 {last} 之间的数字。")
_YES_OR_NO = Phrase("Answer y or n.", "请回答 y 或 n。")


def terminal_language() -> Language:
    name = os.environ.get("LC_ALL") or os.environ.get("LANG") or locale.getlocale()[0] or ""
    return "zh" if name.lower().startswith(("zh", "chinese")) else "en"


def tell(phrase: Phrase) -> None:
    print(phrase[terminal_language()], flush=True)


def ask(question: Phrase, default: str = "", *, hidden: bool = False) -> str:
    """Raises EOFError when nobody is there to answer."""
    prompt = f"{question[terminal_language()]}{f' [{default}]' if default else ''}: "
    try:
        answer = getpass.getpass(prompt) if hidden and sys.stdin.isatty() else input(prompt)
    except KeyboardInterrupt:
        print()
        raise
    return answer.strip() or default


def choose(heading: Phrase, choices: Sequence[Phrase]) -> int:
    """The number of a choice. The first is 0, and the default."""
    tell(heading)
    print("\n".join(f"{number:3}  {choice[terminal_language()]}" for number, choice in enumerate(choices)))
    while not ((answer := ask(_NUMBER, "0")).isdecimal() and int(answer[:9]) < len(choices)):
        tell(_NOT_LISTED.format(last=len(choices) - 1))
    return int(answer[:9])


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
