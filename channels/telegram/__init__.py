"""Telegram, on the bare `Bot` of python-telegram-bot."""

import importlib
import sys
import threading


class _Hiding:
    """An import hook to which a module is missing. Other threads may need it meanwhile, and still find it."""

    def __init__(self, hidden: str) -> None:
        self._hidden, self._thread = hidden, threading.get_ident()

    def find_spec(self, name: str, *_: object) -> None:
        if name == self._hidden and threading.get_ident() == self._thread:
            raise ModuleNotFoundError(name=name)


def _import_without(name: str, extra: str) -> None:
    """Keep a library from loading an optional module that we never use, and that slows the start."""
    hook = _Hiding(extra)
    sys.meta_path = [hook, *sys.meta_path]  # a new list, as another thread may be going through the old
    try:
        importlib.import_module(name)
    finally:
        sys.meta_path = [finder for finder in sys.meta_path if finder is not hook]


_import_without("httpcore", "trio")
_import_without("telegram", "cryptography")  # only Telegram Passport needs it
