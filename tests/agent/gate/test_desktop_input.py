import pytest

from agent.gate.desktop import judge_keys, judge_opening, judge_typing
from agent.gate.places import Places
from desktop.keys import parse_keys
from desktop.protocol import Window

EDITOR, TERMINAL = Window(1, "notes", "mousepad", False), Window(2, "shell", "xterm", True)


@pytest.fixture
def places(tmp_path):
    return Places(tmp_path, [tmp_path / ".homehand"])


@pytest.mark.parametrize(
    "keys", ["Alt+F4", "win+l", "cmd", "ctrl+alt+t", "alt+control+del", "tab shift+delete"]
)
def test_system_shortcuts_confirm(keys):
    assert judge_keys(parse_keys(keys), EDITOR).level.name == "CONFIRM"


@pytest.mark.parametrize("keys", ["ctrl+s", "enter", "up enter", "ctrl+shift+v"])
def test_ordinary_keys_confirm_only_in_a_terminal(keys):
    levels = [judge_keys(parse_keys(keys), window).level.name for window in (EDITOR, TERMINAL)]
    assert levels == ["SAFE", "CONFIRM"]


@pytest.mark.parametrize(
    ("text", "window", "level"),
    [
        ("rm -rf is a dangerous command", EDITOR, "SAFE"),
        ("~/notes.txt", EDITOR, "SAFE"),
        ("~/.homehand/config.toml\n", EDITOR, "BLOCKED"),
        ("ls", TERMINAL, "CONFIRM"),
        ("rm -rf scratch\n", TERMINAL, "BLOCKED"),
        ("calculator", None, "SAFE"),
        ("rm notes.txt", None, "CONFIRM"),
    ],
)
def test_text_is_judged_by_where_it_goes(places, text, window, level):
    assert judge_typing(text, window, places).level.name == level


@pytest.mark.parametrize(
    ("kind", "target", "level"),
    [
        ("url", "https://example.com", "SAFE"),
        ("url", "ssh://example.com", "CONFIRM"),
        ("app", "/usr/bin/mousepad", "SAFE"),
        ("program", "/sbin/reboot", "CONFIRM"),
        ("path", "{home}/notes.txt", "SAFE"),
        ("path", "{home}/setup.JAR", "CONFIRM"),
        ("path", "{home}/.homehand", "BLOCKED"),
    ],
)
def test_opening_is_safe_unless_it_may_run_something(places, tmp_path, kind, target, level):
    assert judge_opening(kind, target.format(home=tmp_path), places).level.name == level
