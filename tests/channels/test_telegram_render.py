import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from channels.messages import Piece
from channels.telegram.render import render


def markdown(text):
    return render([Piece(text=text, style="markdown")])


def units(text):
    return len(text.encode("utf-16-le")) // 2


@pytest.mark.parametrize(
    "text",
    ["use <file> and <b>x</b>", "<div>\nblock\n</div>", "a || b || c", "$HOME/$USER", "[only]: http://a.com"],
)
def test_text_that_only_looks_like_markup_is_kept(text):
    [(shown, entities)] = markdown(text)
    assert (shown.strip(), entities) == (text, [])


def test_only_web_addresses_become_links_and_other_targets_are_written_out():
    [(shown, entities)] = markdown("[report](/home/me/a.txt) and [site](https://example.com/a)")
    assert shown == "report (/home/me/a.txt) and site"
    assert [entity.url for entity in entities] == ["https://example.com/a"]


@pytest.mark.parametrize("style", ["plain", "bold", "code", "block"])
def test_other_styles_are_never_parsed(style):
    text = "**a** `b` ``` [c](http://d.com) <i>"
    assert render([Piece(text=text, style=style)])[0][0] == text


def test_long_text_is_cut_between_words_and_every_style_takes_effect():
    parts = markdown("**bold** " * 1000)
    assert all(set(text.split()) == {"bold"} for text, _ in parts)
    assert sum(len(entities) for _, entities in parts) == 1000
    assert max(len(entities) for _, entities in parts) == 100


FRAGMENTS = st.sampled_from(
    ["**", "`", "```\n", "\n", "\n\n", "> ", "- ", "[a](http://b.cn)", "😀", "字", " "]
)


@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(st.lists(st.tuples(st.lists(FRAGMENTS, max_size=4), st.integers(1, 1500)), max_size=6))
def test_any_markdown_fits_telegrams_limits_and_loses_no_word(runs):
    source = "".join(("".join(fragments) + "w") * times for fragments, times in runs)
    parts = markdown(source)
    for text, entities in parts:
        assert text.strip()
        assert units(text) <= 4096
        assert len(entities) <= 100
        assert all(0 <= e.offset < e.offset + e.length <= units(text) for e in entities)
    assert sum(text.count("w") for text, _ in parts) == source.count("w")
