import re

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from channels.messages import Piece
from channels.wechat.render import TEXT_LIMIT, render
from tests.standins.wechat_markup import as_shown

MARKS = [
    *"*_`~\\<>[]()!#-+=|:&;. \t\n",
    "```",
    "~~~",
    "**",
    "1.",
    "a",
    "word",
    "中文",
    "。",
    "😀",
    "\u3000",
    "&lt;",
    "    ",
]
marked = st.lists(st.sampled_from(MARKS), max_size=25).map("".join)
literal_pieces = st.builds(Piece, text=marked, style=st.sampled_from(["plain", "bold", "code", "block"]))
thorough = settings(max_examples=300, deadline=None, derandomize=True, database=None)


def shown(*pieces):
    return [as_shown(message) for message in render(pieces)]


def ink(*texts):
    return re.sub(r"\s", "", "".join(texts)).replace("＜", "<")


def markdown(text):
    return Piece(text=text, style="markdown")


@thorough
@given(st.lists(literal_pieces, max_size=4))
@example([Piece(text="[a label]:would-be-a-link-definition")])
def test_every_character_of_literal_text_is_shown(pieces):
    assert ink(*shown(*pieces)) == ink(*(piece.text for piece in pieces))


@thorough
@given(marked, marked.filter(lambda text: not text.endswith("\n")))
def test_a_command_to_approve_is_shown_exactly_whatever_its_title(title, command):
    command = f"run {command}"
    pieces = [Piece(text=title, style="bold"), Piece(text="\n"), Piece(text=command, style="block")]
    (message,) = shown(*pieces, Piece(text="\nAllow it?"))
    assert message.endswith(f"{command}\nAllow it?")


@settings(thorough, max_examples=60)
@given(st.lists(st.tuples(literal_pieces, st.integers(1, 300)), max_size=3))
def test_long_literal_text_is_cut_without_loss(repeated):
    pieces = [Piece(text=piece.text * times, style=piece.style) for piece, times in repeated]
    assert all(len(message) <= TEXT_LIMIT for message in render(pieces))
    assert ink(*shown(*pieces)) == ink(*(piece.text for piece in pieces))


@pytest.mark.parametrize("style", ["plain", "bold", "code", "block", "markdown"])
@pytest.mark.parametrize("unit", ["`", "x", "<", "* ", "\n", "```\n"])
def test_no_run_of_one_mark_overflows_a_message(style, unit):
    messages = render([Piece(text="start"), Piece(text=unit * 4100, style=style), Piece(text="end")])
    assert max(map(len, messages)) <= TEXT_LIMIT
    assert "end" in messages[-1]


def test_ordinary_words_paths_and_links_go_out_untouched():
    text = (
        "Saved ~/my_notes.txt and C:\\Users\\me (3 files).\n/allow k3f9 – https://a.example/q/7G_i?b=1&c_d=3"
    )
    assert render([Piece(text=text)]) == [text]


def test_markdown_keeps_its_styles_and_loses_nothing_to_a_bare_angle():
    code = "`a < b`\n```sh\nwc <in\n```"
    source = f"##### Load\nCPU <80% is **fine**; see <https://a.example> ![chart](c.png) {code}"
    assert render([markdown(source)]) == [
        f"#### Load\nCPU ＜80% is **fine**; see https://a.example [chart](c.png) {code}"
    ]


def test_prose_is_cut_between_paragraphs_or_sentences():
    paragraphs = [f"Paragraph {number}. " + "Some words here. " * 20 + "Done." for number in range(20)]
    messages = render([markdown("\n\n".join(paragraphs))])
    assert (len(messages), "\n\n".join(messages)) == (4, "\n\n".join(paragraphs))
    sentences = render([markdown("这是一个完整的句子。" * 450)])
    assert [message[-1] for message in sentences] == ["。"] * 3


def test_a_block_that_fits_one_message_is_not_cut():
    block = "```python\n" + "print(1)\n" * 100 + "```"
    first, second = render([markdown("Words. " * 200 + f"\n{block}\nAfter.")])
    assert ("`" in first, second) == (False, f"{block}\nAfter.")


def test_a_longer_block_is_closed_and_opened_again_between_lines():
    lines = [f"    if a < {number}: *b" for number in range(300)]
    messages = render([markdown("1. Run:\n   ```py\n" + "".join(f"   {line}\n" for line in lines))])
    assert len(messages) == 3
    assert all("```py\n" in message and message.endswith("\n```") for message in messages)
    assert "\n".join(map(as_shown, messages)).split("\n") == ["1. Run:", *lines]


def test_nothing_to_say_is_no_message():
    assert render([]) == render([Piece(text=" \n"), markdown("")]) == []
