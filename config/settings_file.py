"""Reading config.toml as people save it, and changing it without losing their comments."""

import codecs
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path

from pydantic import ValidationError

from config.disk import write_whole
from config.settings import Settings
from config.settings_errors import SettingsError, explain_syntax, explain_values

MAX_BYTES = 1_000_000
_LEGACY = "latin-1"


def load_settings(path: Path) -> Settings:
    """A missing file means the defaults; an unclear one raises SettingsError."""
    return _parse(path, *_read(path))


def update_settings(path: Path, tables: Mapping[str, Mapping[str, object]]) -> Settings:
    """Set keys in the named tables; None removes one. Nothing is written unless the result is valid."""
    import tomlkit

    text, encoding = _read(path)
    _parse_syntax(path, text)
    document = tomlkit.parse(text)
    for name, values in tables.items():
        table = document.setdefault(name, tomlkit.table())
        for key, value in values.items():
            if value is None:
                table.pop(key, None)
            else:
                table[key] = value
    text = tomlkit.dumps(document)
    settings = _parse(path, text, encoding)
    try:
        write_whole(path, text.encode(_LEGACY if encoding == _LEGACY else "utf-8"))
    except OSError as error:
        raise SettingsError(f"{path}: cannot be written: {error.strerror}.") from error
    return settings


def _read(path: Path) -> tuple[str, str]:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except FileNotFoundError:
        return "", "utf-8"
    except OSError as error:
        raise SettingsError(f"{path}: cannot be read: {error.strerror}.") from error
    if len(content) > MAX_BYTES:
        raise SettingsError(f"{path}: is over {MAX_BYTES:,} bytes, so it is not a settings file.")
    encoding = _unicode_encoding(content)
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError:
        # GBK or a Windows code page. Which one does not matter while only comments use it.
        text, encoding = content.removeprefix(codecs.BOM_UTF8).decode(_LEGACY), _LEGACY
    text = re.sub(r"\r+\n?", "\n", text.lstrip("\ufeff").rstrip("\x1a"))
    return text, encoding


def _unicode_encoding(content: bytes) -> str:
    if content.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    if b"\0" in content:
        return "utf-16-be" if content[::2].count(0) > content[1::2].count(0) else "utf-16-le"
    return "utf-8"


def _parse_syntax(path: Path, text: str) -> dict[str, object]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise explain_syntax(path, text, error) from None
    except RecursionError:
        raise SettingsError(f"{path}: brackets are nested too deeply.") from None


def _parse(path: Path, text: str, encoding: str) -> Settings:
    values = _parse_syntax(path, text)
    if encoding == _LEGACY and not repr(values).isascii():
        line = next(n for n, row in enumerate(text.split("\n"), 1) if not row.split("#")[0].isascii())
        raise SettingsError(f"{path}, line {line}: this value is not in UTF-8. Save the file as UTF-8.")
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        raise explain_values(path, text, error) from None
