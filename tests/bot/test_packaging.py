import ast
import re
import string
import subprocess
import sys
from importlib import metadata
from pathlib import Path

ROOT = Path(__file__).parents[2]
PACKAGES = ("agent", "bot", "channels", "config", "desktop")


def test_no_dependency_ships_one_of_our_top_level_names():
    owners = metadata.packages_distributions()
    assert "telegram" in owners
    assert {owner for name in PACKAGES for owner in owners.get(name, [])} <= {"homehand"}


def test_heavy_libraries_are_not_loaded_before_the_first_poll():
    code = (
        "import sys, bot.cli.running as running; running._load_service(); import channels.telegram.channel;"
        "print(*(name for name, module in sys.modules.items() if module))"
    )
    loaded = set(subprocess.check_output([sys.executable, "-I", "-c", code], text=True).split())
    assert "telegram" in loaded
    assert loaded.isdisjoint({"openai", "PIL", "mss", "pyautogui", "tree_sitter", "psutil", "qrcode"})
    assert loaded.isdisjoint(
        {"apscheduler", "cronsim", "tzlocal", "bot.schedules.scheduler", "rich", "click", "trio"}
    )
    assert loaded.isdisjoint({"cryptography", "telegramify_markdown", "agent.loop", "agent.toolbox"})


def test_what_telegram_is_kept_from_loading_is_there_for_others():
    code = (
        "import channels.telegram; from cryptography.fernet import Fernet; print(len(Fernet.generate_key()))"
    )
    assert subprocess.check_output([sys.executable, "-I", "-c", code], text=True) == "44\n"


def test_each_phrase_has_chinese_words_and_the_same_fields_in_both_languages():
    sources = (path.read_text() for name in PACKAGES for path in (ROOT / name).rglob("*.py"))
    calls = (node for source in sources for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Call))
    pairs = [
        [argument.value for argument in node.args]
        for node in calls
        if getattr(node.func, "id", "") == "Phrase" and all(isinstance(a, ast.Constant) for a in node.args)
    ]
    assert len(pairs) > 100
    for pair in pairs:
        english, chinese = (
            {field for _, field, _, _ in string.Formatter().parse(text) if field} for text in pair
        )
        assert english == chinese, pair
        has_prose = re.search(r"(?<![{/\w])[A-Za-z]{2}", pair[0])
        assert not has_prose or re.search("[\u3400-\u9fff]", pair[1]), pair
