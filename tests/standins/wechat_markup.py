"""What a person reads when WeChat shows a bot's text: Markdown, with the faults that users have reported."""

from markdown_it import MarkdownIt
from markdown_it.token import Token

# Entities are shown as they are.
_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"]).disable("entity")


def as_shown(source: str) -> str:
    source_lines, lines, bullet, row = source.split("\n"), [], "", None
    for token in _PARSER.parse(source):
        if lines and token.level == 0 and token.map and not source_lines[token.map[0] - 1].strip():
            lines.append("")
        if token.type in ("fence", "code_block"):
            lines.append(token.content.removesuffix("\n"))
        elif token.type == "list_item_open":
            bullet = f"{token.info}. " if token.info else "• "
        elif token.type == "tr_open":
            row = []
        elif token.type == "tr_close":
            lines.append(" | ".join(row))
            row = None
        elif token.type == "inline":
            (lines if row is None else row).append(bullet + _inline(token))
            bullet = ""
    return "\n".join(lines).replace("\u200b", "")


def _inline(token: Token) -> str:
    shown, swallowing = "", False
    for child in token.children or ():
        if child.type in ("softbreak", "hardbreak"):
            shown, swallowing = shown + "\n", False
        elif child.type == "code_inline" and not swallowing:
            shown += child.content
        elif child.type == "text" and not swallowing:
            before, angle, _ = child.content.partition("<")  # taken for the start of a tag
            shown, swallowing = shown + before, bool(angle)
    return shown
