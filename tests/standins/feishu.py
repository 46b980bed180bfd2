"""Feishu on loopback: the long connection, REST, CardKit and registration. It refuses what Feishu refuses."""

import json
import math
import re
from collections.abc import Callable
from dataclasses import dataclass

from aiohttp import web

from tests.standins.feishu_accounts import Accounts
from tests.standins.feishu_cardkit import CardKit
from tests.standins.feishu_chats import Call, Chats, Sent, chat_of
from tests.standins.feishu_content import ApiError
from tests.standins.feishu_socket import Delivery, Sockets
from tests.standins.feishu_users import Users
from tests.standins.serving import LOOPBACK, LoopbackServer, never

__all__ = ["Call", "Delivery", "FeishuStandin", "Sent", "chat_of"]

_MESSAGE, _CARD = "/open-apis/im/v1/messages/([^/]+)", "/open-apis/cardkit/v1/cards/([^/]+)"
# By the name that each goes by in `calls`, `count`, `fail` and `hang`.
_ROUTES = {
    "register": "POST /oauth/v1/app/registration",
    "discover": "POST /callback/ws/endpoint",
    "token": "POST /open-apis/auth/v3/tenant_access_token/internal",
    "bot": "GET /open-apis/bot/v3/info",
    "send": "POST /open-apis/im/v1/messages",
    "reply": f"POST {_MESSAGE}/reply",
    "edit_text": f"PUT {_MESSAGE}",
    "edit_card": f"PATCH {_MESSAGE}",
    "recall": f"DELETE {_MESSAGE}",
    "get": f"GET {_MESSAGE}",
    "download": f"GET {_MESSAGE}/resources/([^/]+)",
    "react": f"POST {_MESSAGE}/reactions",
    "unreact": f"DELETE {_MESSAGE}/reactions/([^/]+)",
    "upload_image": "POST /open-apis/im/v1/images",
    "upload_file": "POST /open-apis/im/v1/files",
    "create_card": "POST /open-apis/cardkit/v1/cards",
    "stream_text": f"PUT {_CARD}/elements/([^/]+)/content",
    "set_card": f"PATCH {_CARD}/settings",
    "replace_card": f"PUT {_CARD}",
}
_OPEN_TO_ALL = ("register", "discover", "token")


@dataclass
class _Fault:
    names: tuple[str, ...]  # none: every call that needs a token
    response: Callable[[], web.Response] | None  # None never answers
    times: float = math.inf
    when: Callable[[Call], bool] | None = None
    done_anyway: bool = False

    def covers(self, call):
        named = call.name in self.names if self.names else call.name not in _OPEN_TO_ALL
        return self.times > 0 and named and (self.when is None or self.when(call))


class FeishuStandin(LoopbackServer, Users):
    app_id = "cli_standin0000001"
    secret = "standInSecretThatOpensNothing000"

    def __init__(self):
        super().__init__()
        self.refusals: list[str] = []
        self.calls: list[Call] = []
        self.downloads = 0
        self.tokens: set[str] = set()  # those that are valid
        self.chats = Chats([self.owner, self.stranger])
        self.cardkit = CardKit(self.chats)
        self.sockets = Sockets(self.changes, self.refusals)
        self.accounts = Accounts(self.app_id, self.secret, self.owner)
        self.sent, self.toasts = self.chats.sent, self.sockets.toasts
        self._faults: list[_Fault] = []
        self._expected: set[str] = set()

    @property
    def url(self):
        return f"http://{LOOPBACK}:{self.port}"

    @property
    def table(self):
        credentials = {"app_id": self.app_id, "app_secret": self.secret}
        return credentials | {"allowed_users": [self.owner], "api_url": self.url}

    @property
    def api_calls(self):
        """The names of those that count against the monthly quota."""
        return [call.name for call in self.calls if call.name not in _OPEN_TO_ALL]

    def count(self, name):
        return sum(call.name == name for call in self.calls)

    def transcript(self):
        lines = [
            entry.describe()
            if isinstance(entry, Sent)
            else "user in {chat_id} ({message_type}): {content}".format_map(entry["message"])
            for entry in self.chats.history
        ]
        return "\n".join([*lines, *(f"refused: {refusal}" for refusal in self.refusals)])

    async def expect(self, part="", *, chat=None, kind=None, timeout=20) -> Sent:
        """The first message that now shows `part` (text or a pattern) and that no earlier call returned."""
        pattern = re.compile(re.escape(part)) if isinstance(part, str) else part

        def matches(sent):
            unseen = sent.id not in self._expected and not sent.deleted
            wanted = chat in (None, sent.chat) and kind in (None, sent.kind)
            return unseen and wanted and bool(pattern.search(sent.text))

        found = await self.until(lambda: next(filter(matches, self.sent), None), repr(part), timeout)
        self._expected.add(found.id)
        return found

    async def connected(self, timeout=30):
        await self.until(lambda: self.sockets.clients, "connection", timeout)

    async def acked(self, delivery, timeout=20):
        await self.until(lambda: 200 in delivery.acks, "acknowledgement", timeout)

    async def until(self, find, what="change", timeout=20):
        found = await self.changes.until(find, timeout)
        assert found, f"No new {what} in {timeout} s. The chat:\n{self.transcript()}"
        return found

    def fail(self, code, *names, status=400, times=math.inf, when=None, retry_after=None, done_anyway=False):
        """Answer with this code until `heal`; None is a gateway's page. `done_anyway`: it still acts."""

        def response():
            if code is None:
                return web.Response(status=status, text="<html>Gateway trouble</html>")
            headers = {"x-ogw-ratelimit-reset": str(retry_after)} if retry_after else {}
            return web.json_response({"code": code, "msg": "as scripted"}, status=status, headers=headers)

        self._faults.append(_Fault(names, response, times, when, done_anyway))

    def hang(self, *names, times=math.inf):
        self._faults.append(_Fault(names, None, times))

    def heal(self):
        self._faults.clear()

    async def handle(self, request):
        if request.path == "/ws/v2":
            return await self.sockets.serve(request)
        line = f"{request.method} {request.path}"
        routes = ((name, re.fullmatch(route, line)) for name, route in _ROUTES.items())
        name, route = next(((name, route) for name, route in routes if route), (None, None))
        if not route:
            self.refusals.append(f"{line}: no such path")
            return web.Response(status=404, text="404 page not found")
        call = Call(name, await _body(request), dict(request.query), request.content_length or 0)
        self.calls.append(call)
        self.changes.announce()
        try:
            if fault := next((fault for fault in self._faults if fault.covers(call)), None):
                fault.times -= 1
                if fault.done_anyway:
                    self._serve(request, call, route.groups())
                return fault.response() if fault.response else await never()
            return self._serve(request, call, route.groups())
        except ApiError as error:
            if error.code != 230053:  # the user's doing, not the bot's
                self.refusals.append(f"{name}: {error}")
            return web.json_response({"code": error.code, "msg": error.words}, status=error.status)
        finally:
            self.changes.announce()

    def _serve(self, request, call, ids):
        base, mine = f"http://{request.host}", (self.app_id, self.secret)
        if call.name == "register":
            return self.accounts.answer(call.body, base)
        if call.name == "discover":
            if (call.body.get("AppID"), call.body.get("AppSecret")) != mine:
                return web.json_response({"code": 1000040343, "msg": "internal error"})
            return _success(data={"URL": self.sockets.address(base), "ClientConfig": self.sockets.config})
        if call.name == "token":
            if (call.body.get("app_id"), call.body.get("app_secret")) != mine:
                return web.json_response({"code": 10014, "msg": "app secret invalid"})
            self.tokens.add(token := self.chats.new_id("t-standin"))
            return _success(tenant_access_token=token, expire=7200)
        if request.headers.get("Authorization", "").removeprefix("Bearer ") not in self.tokens:
            return web.json_response({"code": 99991663, "msg": "Invalid access token"}, status=400)
        if call.name == "bot":
            return _success(bot={"open_id": self.bot_id, "app_name": self.bot_name, "activate_status": 2})
        if call.name == "download":
            return self._download(*ids, call.query.get("type"))
        method = getattr(self.chats, call.name, None) or getattr(self.cardkit, call.name)
        return _success(data=method(call, *ids) or {})

    def _download(self, *resource):
        if resource not in self.chats.resources:
            raise ApiError(234003, "File not in msg.")
        self.downloads += 1
        response = web.Response(body=self.chats.resources[resource])
        response.enable_chunked_encoding()  # no length is promised
        return response


async def _body(request):
    if request.content_type == "application/json":
        return json.loads(await request.read())
    form = await request.post()
    return {key: value if isinstance(value, str) else _read(value) for key, value in form.items()}


def _read(upload):
    with upload.file as file:
        return file.read()


def _success(**fields):
    return web.json_response({"code": 0, "msg": "success", **fields})
