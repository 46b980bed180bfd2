import pytest

from tests.bot.runs.counted import ask


@pytest.mark.parametrize(("key", "level"), [("", "off, until [search] has a Tavily key"), ("tvly-x", "safe")])
async def test_web_search_is_listed_as_off_without_a_key(serve, chat, monkeypatch, key, level):
    monkeypatch.setenv("TAVILY_API_KEY", key)
    async with serve():
        [line] = [
            line for line in (await ask(chat, "/tools", "Built in")).splitlines() if "web_search" in line
        ]
    assert line.startswith(f"{level}: ")
