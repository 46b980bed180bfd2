"""Creating the app by a scan."""

from collections.abc import Callable
from dataclasses import dataclass, field

import httpx

from channels.feishu.api import Json, exchange, http_client, json_of
from channels.feishu.failures import NETWORK
from channels.protocol import Unreachable
from config.language import Phrase, PlainError
from config.settings import FEISHU_API_URL

LARK_API_URL = "https://open.larksuite.com"
SCOPES = (
    "im:message",
    "im:message:send_as_bot",
    "im:message.p2p_msg:readonly",
    "im:message.group_at_msg:readonly",
    "im:resource",
    "cardkit:card:write",
)
EVENT, CALLBACK = "im.message.receive_v1", "card.action.trigger"
_ACCOUNTS = {FEISHU_API_URL: "https://accounts.feishu.cn", LARK_API_URL: "https://accounts.larksuite.com"}
_ENDINGS = {
    "access_denied": Phrase("Creating the app was declined on the phone.", "已在手机上拒绝创建应用。"),
    "expired_token": Phrase(
        "The code has expired. For a new one, run `homehand bind feishu`.",
        "二维码已过期。请运行 `homehand bind feishu` 获取新的。",
    ),
}
_FAILED = Phrase(
    "Feishu did not create the app ({cause}). Make one by hand, and give its id to `homehand bind feishu`.",
    "飞书未能创建应用（{cause}）。请手动创建，再把它的 App ID 提供给 `homehand bind feishu`。",
)


@dataclass(frozen=True)
class Hosts:
    accounts: str
    lark_accounts: str
    lark_api: str

    @classmethod
    def of(cls, api_url: str, accounts_url: str | None) -> "Hosts":
        """An address of one's own stands for all of them, so that it never leads to a public host."""
        accounts = accounts_url or _ACCOUNTS.get(api_url, api_url)
        return cls(
            accounts,
            _ACCOUNTS[LARK_API_URL] if accounts in _ACCOUNTS.values() else accounts,
            LARK_API_URL if api_url in _ACCOUNTS else api_url,
        )


@dataclass(frozen=True)
class NewApp:
    app_id: str
    app_secret: str = field(repr=False)
    owner: str  # empty if Feishu does not say who scanned
    on_lark: bool


async def create_app(hosts: Hosts, proxy: str | None, show: Callable[[str, float], None]) -> NewApp:
    """`show` is given the link to scan, and for how many seconds it works."""
    from channels.feishu import sdk

    async with http_client(hosts.accounts, proxy) as http:
        try:
            app, on_lark = await sdk.register(
                lambda address, form: _post(http, address, form),
                lambda code: show(code["url"], code["expire_in"]),
                domain=hosts.accounts,
                lark_domain=hosts.lark_accounts,
                app_preset={"name": "Homehand"},
                addons={
                    "scopes": {"tenant": list(SCOPES)},
                    "events": {"items": {"tenant": [EVENT]}},
                    "callbacks": {"items": [CALLBACK]},
                },
            )
        except sdk.RegistrationError as error:
            raise PlainError(_ENDINGS.get(error.code) or _FAILED.format(cause=str(error)[:200])) from None
        except KeyError as error:
            raise PlainError(_FAILED.format(cause=f"no {error}")) from None
    owner = app.get("user_info", {}).get("open_id") or ""
    return NewApp(app["client_id"], app["client_secret"], owner, on_lark)


async def _post(http: httpx.AsyncClient, address: str, form: Json) -> Json:
    try:
        async with exchange():
            response = await http.post(address, data=form)
        if response.status_code >= 500 or not (answer := json_of(response)):
            raise Unreachable(NETWORK.format(cause=f"HTTP {response.status_code}"))
    except Unreachable:
        if form["action"] != "poll":
            raise
        return {"error": "authorization_pending"}  # the app may be half made on the phone; ask again
    if form["action"] != "poll" and answer.get("error"):
        raise PlainError(
            _FAILED.format(cause=f"{answer['error']}: {answer.get('error_description', '')}"[:200])
        )
    return {"expires_in": answer["expire_in"]} | answer if "expire_in" in answer else answer
