import re
import stat
import tomllib
from concurrent.futures import ThreadPoolExecutor

import pytest

from config.settings_editing import set_key, unset_key
from config.settings_errors import SettingsError
from config.settings_file import load_settings, update_settings
from config.starter import write_starter

TOKEN = "123456:a-token-that-opens-nothing"
FILE = f"""\
# mine
language = "zh"  # for now

[model]
# the cheap one
base_url = "https://example.com/v1"
name = "m"  # see the price list

# the phone
[telegram]
token = "{TOKEN}"
allowed_users = [
  1,  # me
]
"""


@pytest.fixture
def path(tmp_path):
    file = tmp_path / "config.toml"
    file.write_text(FILE)
    return file


def comments(text):
    return re.findall(r'(?m)#[^"\n]*$', text)


@pytest.mark.parametrize(
    ("key", "typed", "stored"),
    [
        ("language", "en", "en"),
        ("timezone", "Asia/Shanghai", "Asia/Shanghai"),
        ("model.name", "4.10", "4.10"),
        ("model.name", "true", "true"),
        ("model.name", 'a "b" \\ # [c] 模型', 'a "b" \\ # [c] 模型'),
        ("model.api_key", "000123", "000123"),
        ("model.api_key", '"quoted"', "quoted"),
        ("model.proxy", "", ""),
        ("model.images", "Off", False),
        ("model.temperature", "0.5", 0.5),
        ("Model.Max-Output-Tokens", "100", 100),
        ("session.idle_minutes", "0", 0),
        ("telegram.allowed_chats", "-100", [-100]),
        ("telegram.allowed_chats", "-1,2", [-1, 2]),
        ("telegram.allowed_chats", '[-1, "2",]', [-1, 2]),
        ("telegram.allowed_chats", "1，2", [1, 2]),
        ("telegram.allowed_chats", "[]", []),
        ("feishu.allowed_users", "ou_a, ou_b", ["ou_a", "ou_b"]),
        ("wechat.allowed_users", "007", ["007"]),
    ],
)
def test_a_value_is_read_by_its_keys_type_and_nothing_else_changes(path, key, typed, stored):
    assert set_key(path, key, typed).remaining is None
    expected = tomllib.loads(FILE)
    *table, name = key.lower().replace("-", "_").split(".")
    (expected.setdefault(table[0], {}) if table else expected)[name] = stored
    assert tomllib.loads(path.read_text()) == expected
    assert comments(path.read_text()) == comments(FILE)


@pytest.mark.parametrize(
    ("key", "typed", "said"),
    [
        ("telegram.tokn", TOKEN, "nearest valid key is telegram.token"),
        ("telgram.token", TOKEN, "nearest valid key is telegram.token"),
        ("idle_minutes", "5", "nearest valid key is session.idle_minutes"),
        ("model.key", TOKEN, "nearest valid key is model.api_key"),
        ("model.model", "m", "nearest valid key is model.name"),
        (TOKEN, "telegram.token", "no such setting"),
        ("", "1", "no such setting"),
        ("model", "m", "is a table"),
        ("model.name", "", "must not be empty"),
        ("model.base_url", "", "is needed"),
        ("vision.base_url", "", "is needed"),
        ("vision.base_url", "nowhere", "must be an address"),
        ("model.name", "a\nb", "one line"),
        ("model.name", "a\udcff", "not text"),
        pytest.param("model.name", "a" * 20_000, "over 10,000", id="long"),
        ("model.images", "maybe", "true or false"),
        ("model.temperature", "nan", "must be a number"),
        ("model.temperature", "1e999", "finite"),
        ("desktop.max_steps", "1.5", "whole number"),
        ("desktop.max_steps", "151", "150"),
        ("model.api_key", "env:NOT_SET_ANYWHERE", "NOT_SET_ANYWHERE"),
        ("telegram.token", f"{TOKEN} x", "space"),
        ("telegram.allowed_users", TOKEN, "numeric ids"),
        ("telegram.allowed_users", "-5", "allowed_chats"),
    ],
)
def test_a_refusal_names_the_cause_but_no_secret_and_writes_nothing(path, key, typed, said):
    with pytest.raises(SettingsError, match=said) as error:
        set_key(path, key, typed)
    assert "opens-nothing" not in str(error.value)
    assert path.read_text() == FILE


@pytest.mark.parametrize(
    "steps",
    [
        [("model.name", "m", "model.base_url"), ("model.base_url", "http://h", None)],
        [
            ("model.api_key", "k", "model.name"),
            ("model.name", "m", "base_url"),
            ("model.provider", "openai", None),
        ],
        [
            ("feishu.allowed_users", "ou_a", None),
            ("feishu.app_id", "a", "app_secret"),
            ("feishu.app_secret", "s", None),
        ],
        [("feishu.app_secret", "s", "app_id"), ("feishu.app_id", "a", None)],
        [("telegram.allowed_users", "1", "telegram.token"), ("telegram.token", TOKEN, None)],
    ],
)
def test_a_table_is_built_key_by_key(tmp_path, steps):
    for key, value, missing in steps:
        remaining = set_key(tmp_path / "new.toml", key, value).remaining
        assert missing in str(remaining) if missing else remaining is None


@pytest.mark.parametrize(
    ("old", "broken", "key", "typed"),
    [
        ('"zh"', '"fr"', "language", "zh"),
        ('"zh"', "zh", "language", "zh"),
        ('"m"', "“m”", "model.name", "m"),
        ('name = "m"', 'name ＝ "m"', "model.name", "m"),
        ('name = "m"', 'name = "x"\nname = "y"', "model.name", "m"),
        (f'"{TOKEN}"', TOKEN, "telegram.token", TOKEN),
        ("[\n  1,  # me\n]", "[1 2", "telegram.allowed_users", "1"),
        ('name = "m"', 'name = "m"\nnmae = 1', "model.nmae", None),
        ('name = "m"', 'name = "m"\nimages = off', "model.images", None),
        ("# the phone", "[telgram]\na = 1\n# the phone", "telgram", None),
        ("# mine", "vision = 5", "vision", None),
    ],
)
def test_a_broken_file_is_mended(path, old, broken, key, typed):
    path.write_text(FILE.replace(old, broken))
    edit = unset_key(path, key) if typed is None else set_key(path, key, typed)
    assert edit.remaining is None
    assert tomllib.loads(path.read_text()) == tomllib.loads(FILE)
    assert "# for now" in path.read_text()


def test_two_broken_lines_are_mended_in_turn_and_other_keys_wait(path):
    path.write_text(broken := FILE.replace('"zh"', "zh").replace('"m"', "m"))
    with pytest.raises(SettingsError, match="line 2"):
        set_key(path, "timezone", "UTC")
    assert path.read_text() == broken
    assert "line 2" in str(set_key(path, "model.name", "m").remaining)
    assert set_key(path, "language", "zh").remaining is None
    assert path.read_text() == FILE


def test_unset_keeps_comments_and_never_breaks_a_table(path):
    with pytest.raises(SettingsError, match="unset model` removes the whole table"):
        unset_key(path, "model.name")
    with pytest.raises(SettingsError, match="nearest valid key is language"):
        unset_key(path, "langauge")
    assert not unset_key(path, "vision").changed
    assert not unset_key(path, "model.proxy").changed
    assert path.read_text() == FILE
    assert unset_key(path, "model").changed
    assert unset_key(path, "language").changed
    assert set(tomllib.loads(path.read_text())) == {"telegram"}
    assert comments(path.read_text()) == ["# mine", "# the cheap one", "# the phone", "# me"]


@pytest.mark.parametrize(
    "text", ["session = {idle_minutes = 5}", "session.idle_minutes = 5", '["session"]\nidle_minutes = 5']
)
def test_other_ways_of_writing_a_table(path, text):
    path.write_text(text)
    set_key(path, "session.idle_minutes", "6")
    set_key(path, "shell.timeout_seconds", "7")
    set_key(path, "language", "en")
    rest = {"shell": {"timeout_seconds": 7}, "language": "en"}
    assert tomllib.loads(path.read_text()) == {"session": {"idle_minutes": 6}, **rest}
    unset_key(path, "session")
    assert tomllib.loads(path.read_text()) == rest


def test_a_file_in_a_legacy_encoding_takes_only_ascii(path):
    path.write_bytes(content := FILE.replace("mine", "我的").encode("gbk"))
    with pytest.raises(SettingsError, match="UTF-8"):
        set_key(path, "model.name", "é")
    set_key(path, "model.name", "n")
    assert path.read_bytes() == content.replace(b'"m"', b'"n"')


def test_the_starter_is_private_and_loads_with_every_example_in_use(tmp_path):
    write_starter(path := tmp_path / "config.toml")
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert load_settings(path).platforms() == {}
    set_key(path, "language", "en")
    with pytest.raises(SettingsError, match="exists already"):
        write_starter(path)
    path.write_text(re.sub(r"(?m)^# (?!language)", "", path.read_text()))
    settings = load_settings(path)
    assert (settings.language, len(settings.platforms())) == ("en", 3)


def test_writers_at_once_lose_nothing_and_a_link_stays_a_link(path, tmp_path):
    (link := tmp_path / "link.toml").symlink_to(path)
    changes = [
        lambda: update_settings(link, {"telegram": {"poll_seconds": 7}}),
        lambda: update_settings(path, {"model": {"temperature": 1}}),
        lambda: set_key(link, "desktop.max_steps", "9"),
        lambda: set_key(path, "language", "en"),
    ]
    for _ in range(5):
        path.write_text(FILE)
        with ThreadPoolExecutor() as writers:
            list(writers.map(lambda change: change(), changes))
        now = load_settings(path)
        assert (now.telegram.poll_seconds, now.model.temperature, now.desktop.max_steps) == (7, 1, 9)
        assert now.language == "en"
    assert link.is_symlink()


def test_what_is_no_file_is_refused(tmp_path):
    (loop := tmp_path / "loop").symlink_to(loop)
    (folder := tmp_path / "folder").mkdir()
    for path in (folder, loop):
        with pytest.raises(SettingsError):
            set_key(path, "language", "en")
    assert folder.is_dir() and loop.is_symlink()
