import contextlib

import pytest

from channels.wechat import login as module
from channels.wechat.login import Confirmed, DigitsWanted, Login, Scanned, digits_in, login_address
from config.language import PlainError
from config.settings import WECHAT_API_URL, Settings, WeChatSettings
from tests.standins.wechat import WeChatStandin


@pytest.fixture
async def wechat(monkeypatch):
    monkeypatch.setattr(module, "_POLL_PAUSE", 0.01)
    async with WeChatStandin() as standin:
        standin.hold_seconds = 0.01
        yield standin
    assert [refusal for refusal in standin.refusals if "stale" not in refusal] == []


@contextlib.asynccontextmanager
async def started(wechat, **table):
    settings = Settings.model_validate({"wechat": {"api_url": wechat.url} | table})
    async with contextlib.aclosing(Login(settings)) as login:
        first, code = await login.step(), await wechat.logins.next_code()
        assert (first.link, first.because) == (code.link, None)
        yield login, code


@pytest.mark.parametrize(
    ("table", "address"),
    [
        ({}, WECHAT_API_URL),
        ({"api_url": "https://sz.ilinkai.weixin.qq.com"}, WECHAT_API_URL),
        ({"api_url": "https://notqq.com"}, "https://notqq.com"),
        ({"api_url": "https://qq.com.example"}, "https://qq.com.example"),
        ({"login_url": "https://login.example"}, "https://login.example"),
    ],
)
def test_where_a_login_starts(table, address):
    assert login_address(WeChatSettings(**table)) == address


def test_digits_as_phones_type_them():
    assert [digits_in(typed) for typed in ("012345", " 012 345. ", "０１２３４５。")] == ["012345"] * 3
    assert [digits_in(typed) for typed in ("", "12a", "1&x=2", "1" * 99)] == [""] * 4


async def test_errors_and_unknown_statuses_are_waited_out(wechat):
    async with started(wechat) as (login, code):
        wechat.fail("get_qrcode_status", 524, times=2)
        for status in ("wait", "something_new", "scaned_but_redirect", "scaned"):
            code.answer(status)
        code.scan(wechat.owner)
        assert await login.step() == Scanned()
        assert await login.step() == Confirmed(wechat.token, wechat.account_id, wechat.url, wechat.owner)


async def test_a_redirect_is_followed_and_a_new_code_comes_from_the_first_host(wechat):
    async with WeChatStandin() as nearer, started(wechat) as (login, code):
        code.answer("scaned_but_redirect", redirect_host=nearer.url.removeprefix("http://"))
        nearer.fail("get_qrcode_status", {"status": "expired"})
        assert (await login.step()).link == (await wechat.logins.next_code()).link
        assert nearer.calls == {"get_qrcode_status": 1}


async def test_three_codes_are_all_there_is(wechat):
    async with started(wechat) as (login, code):
        code.expire()
        assert "expired" in (await login.step()).because.en
        (await wechat.logins.next_code()).scan(wechat.owner, digits="42")
        steps = [await login.step(digits) for digits in ("", "", "1", "2")]
        assert steps == [Scanned(), DigitsWanted(False), DigitsWanted(True), DigitsWanted(True)]
        assert "wrong too many times" in (await login.step("3")).because.en
        (await wechat.logins.next_code()).expire()
        with pytest.raises(PlainError, match="expired"):
            await login.step()
    assert len(wechat.logins.codes) == 3


@pytest.mark.parametrize(("outage", "cause"), [(False, "expired"), (True, "cannot be reached")])
async def test_time_runs_out_and_the_cause_is_named(wechat, monkeypatch, outage, cause):
    monkeypatch.setattr(module, "_TOTAL_SECONDS", 0.5)
    async with started(wechat) as (login, _):
        if outage:
            await wechat.go_down()
        with pytest.raises(PlainError, match=cause):
            await login.step()


@pytest.mark.parametrize(
    ("status", "fields", "cause"),
    [
        ("confirmed", {"bot_token": "t"}, "lacks ilink_bot_id"),
        ("confirmed", {"ilink_bot_id": "b"}, "lacks bot_token"),
        ("binded_redirect", {}, "no new login"),
    ],
)
async def test_a_success_without_credentials_is_a_failure(wechat, status, fields, cause):
    async with started(wechat) as (login, code):
        code.answer(status, **fields)
        with pytest.raises(PlainError, match=cause):
            await login.step()


async def test_a_saved_token_is_offered_only_if_keeping_it_would_serve(wechat):
    async with started(wechat, **wechat.table) as (_, code):
        assert code.held_tokens == [wechat.token]
    async with started(wechat, **wechat.table | {"allowed_users": []}) as (_, code):
        assert code.held_tokens == []
    wechat.log_out()
    async with started(wechat, **wechat.table) as (_, code):
        assert code.held_tokens == []
