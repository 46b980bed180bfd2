"""`homehand bind feishu`, against the stand-in's accounts host."""

import asyncio
import base64
import gzip
import io
import json
import re
from urllib.parse import parse_qs, urlsplit

import pytest
import tomlkit

from bot.setup.feishu import bind_feishu
from channels.feishu.registration import LARK_API_URL, Hosts
from config.home import Home
from config.language import PlainError
from config.settings import FEISHU_API_URL
from config.settings_file import load_settings
from tests.standins.feishu import FeishuStandin


@pytest.fixture
async def feishu():
    async with FeishuStandin() as standin:
        yield standin
    assert standin.refusals == []


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path, tmp_path / "config.toml")


@pytest.fixture
def bind(home, feishu, monkeypatch):
    async def run(typed="", **table):
        monkeypatch.setenv("LC_ALL", "C")
        monkeypatch.setattr("sys.stdin", io.StringIO(typed))
        home.settings_file.write_text(tomlkit.dumps({"feishu": {"api_url": feishu.url} | table}))
        await asyncio.to_thread(bind_feishu, home)
        return load_settings(home.settings_file).feishu

    return run


@pytest.mark.parametrize("typed", ["", "\n", "yes\n\n"])
async def test_a_scan_creates_the_app_and_its_owner(bind, feishu, capsys, typed):
    table = await bind(typed, enabled=False)
    assert (table.app_id, table.app_secret, table.on) == (feishu.app_id, feishu.secret, True)
    assert table.allowed_users == (feishu.owner,)
    output = capsys.readouterr().out
    assert "█" in output
    assert feishu.secret not in output
    (packed,) = parse_qs(urlsplit(re.search(r"http://\S+", output)[0]).query)["addons"]
    asked = json.loads(gzip.decompress(base64.urlsafe_b64decode(packed + "==")))
    assert "cardkit:card:write" in asked["scopes"]["tenant"]
    assert asked["callbacks"] == {"items": ["card.action.trigger"]}


async def test_a_lost_poll_and_a_request_to_slow_down_are_outlasted(bind, feishu):
    feishu.accounts.script = ["broken", "slow_down", "scanned"]
    assert (await bind()).on
    assert feishu.accounts.polls == 3


async def test_a_lark_account_is_followed_to_larks_hosts(bind, feishu, monkeypatch):
    async with FeishuStandin() as lark:
        monkeypatch.setattr(Hosts, "of", lambda *_: Hosts(feishu.url, lark.url, lark.url))
        feishu.accounts.script = ["lark"]
        table = await bind()
        assert (table.on, table.api_url) == (True, lark.url)


async def test_a_pasted_lark_app_is_found_on_larks_host(bind, feishu, monkeypatch):
    async with FeishuStandin() as lark:
        lark.app_id = "cli_onlark"
        monkeypatch.setattr("bot.setup.feishu.FEISHU_API_URL", feishu.url)
        monkeypatch.setattr("bot.setup.feishu.LARK_API_URL", lark.url)
        assert (await bind(f"cli_onlark\n{lark.secret}\n")).api_url == lark.url


def test_the_hosts_follow_the_api_address():
    feishu, lark, own = "https://accounts.feishu.cn", "https://accounts.larksuite.com", "http://127.0.0.1:1"
    assert Hosts.of(FEISHU_API_URL, None) == Hosts(feishu, lark, LARK_API_URL)
    assert Hosts.of(LARK_API_URL, None) == Hosts(lark, lark, LARK_API_URL)
    assert Hosts.of(own, None) == Hosts(own, own, own)
    assert Hosts.of(FEISHU_API_URL, own) == Hosts(own, own, LARK_API_URL)


@pytest.mark.parametrize(
    ("step", "words"),
    [
        ("access_denied", "declined"),
        ("expired_token", "expired"),
        ("authorization_pending", "expired"),
        ("invalid_grant", "invalid_grant"),
    ],
)
async def test_a_scan_that_fails_says_why_and_saves_nothing(bind, feishu, home, step, words):
    feishu.accounts.script, feishu.accounts.expires_in = [step], 0.2
    with pytest.raises(PlainError, match=words):
        await bind()
    assert not load_settings(home.settings_file).feishu.on


async def test_an_unreachable_host_is_named(bind, feishu):
    await feishu.go_down()
    with pytest.raises(PlainError, match="cannot be reached"):
        await bind()


async def test_a_new_app_with_an_unknown_scanner_has_no_owner(bind, feishu, capsys):
    feishu.accounts.script = ["anonymous"]
    table = await bind(app_id="cli_old", app_secret="oldSecret", allowed_users=["ou_of_the_old_app"])
    assert (table.app_id, table.allowed_users) == (feishu.app_id, ())
    assert "ou_of_the_old_app" in capsys.readouterr().out


async def test_an_app_that_only_lacks_an_owner_can_be_kept(bind, feishu):
    table = await bind("\n", app_id="cli_mine", app_secret="mySecret", enabled=False)
    assert (table.app_id, table.on, feishu.calls) == ("cli_mine", True, [])


async def test_pasted_credentials_are_tested_and_keep_the_owners(bind, feishu, capsys):
    table = await bind(f" {feishu.app_id} \n{feishu.secret}\n", allowed_users=["ou_me"])
    assert (table.app_secret, table.allowed_users) == (feishu.secret, ("ou_me",))
    assert (feishu.api_calls, feishu.sockets.connections) == (["bot"], 0)
    assert "card.action.trigger" in capsys.readouterr().out


@pytest.mark.parametrize(("secret", "words"), [("wrong\n", "does not accept"), ("", "No app secret")])
async def test_a_wrong_secret_is_not_saved(bind, feishu, home, secret, words):
    with pytest.raises(PlainError, match=words):
        await bind(f"{feishu.app_id}\n{secret}")
    assert not load_settings(home.settings_file).feishu.on
