"""Checking what was typed before it is tried or saved."""

from typing import TypeVar

from pydantic import ValidationError

from config.language import Phrase, PlainError
from config.settings import Table
from config.settings_errors import describe_problem

T = TypeVar("T", bound=Table)
Values = dict[str, object]

TESTING = Phrase("Testing…", "正在测试……")
FAILED = Phrase("✗ {cause}", "✗ {cause}")


def checked(kind: type[T], values: Values) -> T:
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        problem = error.errors()[0]
        cause = f"{problem['loc'][0]} {describe_problem(problem)}."
        raise PlainError(Phrase(cause, cause)) from None
