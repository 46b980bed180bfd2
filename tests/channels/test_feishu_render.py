"""Text stays text, and any length is cut to fit."""

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from channels.feishu import cards
from channels.feishu.api import as_body, as_json
from channels.feishu.splitting import split
from channels.messages import Piece
from tests.standins.feishu_content import CARD_BYTES, read_card, read_text

MARKUP = [
    *'<>`*_~[]()\\&#|!:-=$ \n\t"a中😀',
    *("<at id=all></at>", '<at user_id="all">', "<", "at id=all>", "<b>x</b>", "<font color=red>", "<div>\n"),
    *("```", "\n```\n", "**x**", "[x](https://example.com)", "![x](img_1)", "&lt;", "1. ", "    ", "<!--"),
    *("<https://example.com>", "[x]: img_1\n", "![x]", "\n\n", "> ", "|a|b|\n|-|-|\n"),
]
texts = st.lists(st.sampled_from(MARKUP), min_size=1, max_size=12).map("".join)
literal_styles = st.sampled_from(["plain", "bold", "code", "block"])


def seen(*pieces):
    return read_card(cards.card(pieces), {})


def md(text):
    return Piece(text=text, style="markdown")


def squeezed(text):
    return "".join(text.split())


@settings(max_examples=300, deadline=None)
@given(st.lists(st.builds(Piece, text=texts, style=literal_styles | st.just("markdown")), max_size=4))
@example([md("`<div>\n<div>\n`")])
@example([md("!![x](https://example.com)")])
def test_no_text_becomes_a_tag(pieces):
    pieces = [Piece(text="Note:\n"), *pieces]
    assert seen(*pieces).tags == []
    assert read_card(cards.streaming_card(pieces), {}).tags == []
    assert not [tag for tag in read_text(cards.text(pieces)).tags if tag.startswith("<")]


@settings(max_examples=300, deadline=None)
@given(texts, literal_styles)
@example("a\n\t<", "bold")
def test_only_markdown_is_parsed(text, style):
    pieces = [Piece(text="Run", style="bold"), Piece(text=": "), Piece(text=text, style=style)]
    assert squeezed(seen(*pieces).text) == squeezed(f"Run: {text}")
    fallback = read_text(cards.text(pieces))
    assert (fallback.text, fallback.tags) == (f"Run: {text}", [])


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        ("Save it as <name>.txt, \\<so\\>", "Save it as <name>.txt, <so>"),
        ("Use `List<int>`:\n```html\n<a href='x'>&amp;</a>\n```", "Use List<int>:\n\n<a href='x'>&amp;</a>"),
        ("[the report](/home/me/report.pdf)", "[the report](/home/me/report.pdf)"),
        ("![chart](https://example.com/c.png) ![local](c.png)", "chart ![local](c.png)"),
        ("<https://example.com>", "https://example.com"),
    ],
)
def test_markdown_loses_nothing(source, shown):
    assert seen(md(source)).text == shown


def test_code_can_be_copied_as_it_is():
    code = "if a < b && c > d: print('<div>', `x`)\n```"
    assert code in cards.card([Piece(text=code, style="block")])["body"]["elements"][0]["content"]


def test_a_mark_before_a_reply_does_not_break_its_first_block():
    assert seen(Piece(text="✅ "), md("```\nls\n```")).text == "✅ \nls"
    assert seen(Piece(text="✅ "), md("It is **done**")).text == "✅ It is done"


@pytest.mark.parametrize("style", ["plain", "bold", "code", "block", "markdown"])
@pytest.mark.parametrize("unit", ["word ", "汉", '"<', "😀\x01", "line\n"])
def test_any_length_is_cut_to_the_size_of_the_request(style, unit):
    text = unit * (2000 if unit == "line\n" and style in ("bold", "code") else 12_000)
    parts = [cards.card(part) for part in split([Piece(text=text, style=style)])]
    assert len(parts) > 1
    assert max(len(as_body({"content": as_json(card)})) for card in parts) < CARD_BYTES - 1000
    assert squeezed("".join(read_card(card, {}).text for card in parts)) == squeezed(text)


@pytest.mark.parametrize("fence", ["```", "~~~~"])
def test_a_cut_code_fence_is_closed_and_opened_again(fence):
    lines = [f"    total = a * {n} * b  # <{n}>" for n in range(2500)]
    parts = list(split([md("\n".join(["The code:", "", f"{fence}python", *lines, fence, "", "**End**"]))]))
    assert len(parts) > 2
    assert all(part[0].text.startswith(f"{fence}python\n") for part in parts[1:])
    assert all(part[0].text.endswith(f"\n{fence}") for part in parts[:-1])
    assert "\n".join(seen(*part).text for part in parts).split("\n") == ["The code:", "", *lines, "End"]


def test_a_cut_table_gets_its_heading_again():
    parts = list(
        split([md("| n | square |\n|---|---|\n" + "".join(f"| {n} | {n * n} |\n" for n in range(3000)))])
    )
    assert len(parts) > 1
    assert all(seen(*part).tables == 1 for part in parts)
