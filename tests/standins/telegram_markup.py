"""The HTML and MarkdownV2 parse modes: marked-up text in, plain text and entities out."""

import html
import re
from typing import Any

from tests.standins.telegram_requests import BadRequest

Entity = dict[str, Any]

_TAGS = {
    "b": "bold",
    "strong": "bold",
    "i": "italic",
    "em": "italic",
    "u": "underline",
    "ins": "underline",
    "s": "strikethrough",
    "strike": "strikethrough",
    "del": "strikethrough",
    "span": "spoiler",
    "tg-spoiler": "spoiler",
    "a": "text_link",
    "code": "code",
    "pre": "pre",
    "blockquote": "blockquote",
}
_HTML_TOKEN = re.compile(r"<(?P<closing>/?)(?P<tag>[^\s<>]*)(?P<attributes>[^<>]*)>|(?P<text>[^<]+)|<")
_HREF = re.compile(r"""href=(["'])(.*?)\1""")

_MARKERS = {"*": "bold", "_": "italic", "__": "underline", "~": "strikethrough", "||": "spoiler"}
_MARKDOWN_TOKEN = re.compile(
    r"""\\(?P<escaped>[\x01-\x7e])
    | ```(?:[^\s`]*\n)?(?P<pre>(?:\\.|[^`\\])*)```
    | `(?P<code>(?:\\.|[^`\\])+)`
    | \]\((?P<url>(?:\\.|[^)\\])*)\)
    | (?P<marker>__|\|\||[*_~\[])
    | (?P<quote>^>)
    | (?P<reserved>[\]()`>\#+\-=|{}.!])
    | (?P<plain>.)""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)


def utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


class _Unparsable(BadRequest):
    def __init__(self, reason: str) -> None:
        super().__init__(f"can't parse entities: {reason}")


class _Formatted:
    """Collects plain text, and the spans opened and closed over it."""

    def __init__(self) -> None:
        self.text = ""
        self.entities: list[Entity] = []
        self._open: list[tuple[str, Entity]] = []

    @property
    def innermost(self) -> str | None:
        return self._open[-1][0] if self._open else None

    def open(self, marker: str, kind: str, **fields: str) -> None:
        self._open.append((marker, {"type": kind, "offset": utf16_length(self.text), **fields}))

    def close(self, **fields: str) -> None:
        _, entity = self._open.pop()
        if length := utf16_length(self.text) - entity["offset"]:
            self.entities.append({**entity, "length": length, **fields})

    def finish(self) -> tuple[str, list[Entity]]:
        if self._open:
            raise _Unparsable(f'Can\'t find end of the entity started by "{self.innermost}"')
        return self.text, sorted(self.entities, key=lambda entity: entity["offset"])


def parse_markup(source: str, mode: str) -> tuple[str, list[Entity]]:
    match mode.lower():
        case "html":
            return _parse_html(source)
        case "markdownv2":
            return _parse_markdown(source)
    raise BadRequest("unsupported parse_mode")


def _parse_html(source: str) -> tuple[str, list[Entity]]:
    formatted = _Formatted()
    for token in _HTML_TOKEN.finditer(source):
        tag = (token["tag"] or "").lower()
        if token["text"]:
            formatted.text += html.unescape(token["text"])
        elif token["closing"]:
            if tag != formatted.innermost:
                raise _Unparsable(f'Unmatched end tag "{tag}"')
            formatted.close()
        elif tag not in _TAGS:
            raise _Unparsable(f'Unsupported start tag "{tag}"')
        elif href := _HREF.search(token["attributes"]):
            formatted.open(tag, _TAGS[tag], url=html.unescape(href[2]))
        else:
            formatted.open(tag, _TAGS[tag])
    return formatted.finish()


def _parse_markdown(source: str) -> tuple[str, list[Entity]]:
    formatted = _Formatted()
    for token in _MARKDOWN_TOKEN.finditer(source):
        kind, value = token.lastgroup, token[token.lastgroup]
        if kind in ("plain", "escaped"):
            formatted.text += value
        elif kind in ("pre", "code"):
            formatted.open("`", kind)
            formatted.text += _unescape(value)
            formatted.close()
        elif kind == "url" and formatted.innermost == "[":
            formatted.close(url=_unescape(value))
        elif kind == "marker" and value == formatted.innermost != "[":
            formatted.close()
        elif kind == "marker":
            formatted.open(value, _MARKERS.get(value, "text_link"))
        elif kind != "quote":
            raise _Unparsable(
                f"Character '{token[0][0]}' is reserved and must be escaped with the preceding '\\'"
            )
    return formatted.finish()


def _unescape(text: str) -> str:
    return re.sub(r"\\(.)", r"\1", text, flags=re.DOTALL)
