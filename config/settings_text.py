"""Changing one key in the text of a settings file, even on a line that is not valid TOML."""

import re
import tomllib
import uuid
from collections import Counter
from itertools import takewhile

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import Table

from config.setting_keys import Key

_HEADER = re.compile(r"\s*\[([^\[\]#]+)\]\s*(#.*)?$")
_KEY = re.compile(r"""\s*([\w.\-"' ]+?)\s*[=＝]""")
_LONGEST_VALUE_LINES = 200


def with_value(text: str, key: Key, value: object | None) -> str:
    """None removes the key, or the whole table. Comments on lines of their own stay."""
    document = tomlkit.parse(text)
    *table, name = key
    if not table and name not in document and value is not None:
        # tomlkit would put it below any commented-out tables, where it joins the last one once that is used.
        rows = text.split("\n")
        top = takewhile(lambda row: not _header(row.lstrip("# ")), rows)
        examples = [number for number, row in enumerate(top, 1) if re.match(rf"#\s*{name}\s*=", row)]
        if examples:
            rows.insert(examples[0], tomlkit.dumps({name: value}).rstrip("\n"))
            return "\n".join(rows)
    if table and not isinstance(document.get(table[0]), dict):
        document.pop(table[0], None)
        document[table[0]] = tomlkit.table()
    holder = document
    for part in table:
        holder = holder[part]
    if value is not None:
        holder[name] = value
    elif not table and isinstance(doomed := holder[name], Table) and _has_header(text, key):
        # tomlkit counts the comments above the next table as part of this one.
        for inner in list(doomed):
            del doomed[inner]
        return "\n".join(row for row in tomlkit.dumps(document).split("\n") if _header(row) != key)
    else:
        del holder[name]
    return tomlkit.dumps(document)


def set_aside_broken_lines(text: str, key: Key) -> tuple[str, dict[str, str]] | None:
    """Valid TOML in which `key` has a dummy value, and the other broken lines by their placeholders.

    None unless that key's own line is broken, and every other fault is one line too.
    """
    rows, aside, mended = text.split("\n"), {}, False
    seen: Counter[Key] = Counter()
    table: Key = ()
    number = 0
    while number < len(rows):
        row, length = rows[number], 1
        table = _header(row) or table
        if match := _KEY.match(row):
            here, length = table + _dotted(match[1]), _value_lines(rows, number)
            seen[here] += 1
            if here == key and seen[here] > 1:
                del rows[number : number + (length or 1)]
                mended = True
                continue
            if here == key and not length:
                comment = re.search(r"""\s+#[^"']*$""", row)
                rows[number], mended = f"{row[: match.end(1)]} = 0{comment[0] if comment else ''}", True
            elif not length:
                rows[number] = f"# {uuid.uuid4().hex}"
                aside[rows[number]] = row
        number += length or 1
    try:
        tomlkit.parse(text := "\n".join(rows))
        tomllib.loads(text)
    except (TOMLKitError, tomllib.TOMLDecodeError, RecursionError):
        return None
    return (text, aside) if mended else None


def _value_lines(rows: list[str], first: int) -> int:
    """How many lines the assignment takes; 0 if it is broken."""
    may_go_on = re.search(r"\[|\"\"\"|'''", rows[first])
    for length in range(1, min(_LONGEST_VALUE_LINES if may_go_on else 1, len(rows) - first) + 1):
        try:
            tomllib.loads("\n".join(rows[first : first + length]))
        except (tomllib.TOMLDecodeError, RecursionError):
            continue
        return length
    return 0


def _has_header(text: str, key: Key) -> bool:
    return any(_header(row) == key for row in text.split("\n"))


def _header(row: str) -> Key:
    match = _HEADER.match(row)
    return _dotted(match[1]) if match else ()


def _dotted(name: str) -> Key:
    return tuple(part.strip(" \"'") for part in name.split("."))
