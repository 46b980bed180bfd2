"""Feishu's accounts host: creating an app by a scan."""

from aiohttp import web

from tests.standins.feishu_content import ApiError

DEVICE_CODE = "device-code-1"
_BEGIN = {"archetype": "PersonalAgent", "auth_method": "client_secret", "request_user_info": "open_id"}


class Accounts:
    """`script` has the answer to each poll, and its last one stays.

    A step is an OAuth error, "scanned", "anonymous" (no user_info), "lark" (the switch) or "broken" (a 502).
    """

    def __init__(self, app_id, secret, scanner):
        self.script = ["authorization_pending", "scanned"]
        self.interval, self.expires_in = 0.05, 600
        self.brand = "feishu"
        self.polls = 0
        self._app = {"client_id": app_id, "client_secret": secret}
        self._scanner = scanner

    def answer(self, form, base):
        if form == {"action": "init"}:
            return web.json_response({"supported_auth_methods": ["client_secret"]})
        if form == {"action": "begin", **_BEGIN}:
            link = {"verification_uri_complete": f"{base}/page/launcher?user_code=ABCD-EFGH"}
            times = {"interval": self.interval, "expires_in": self.expires_in}
            return web.json_response({"device_code": DEVICE_CODE, **link, **times})
        if form == {"action": "poll", "device_code": DEVICE_CODE}:
            self.polls += 1
            return self._poll(self.script.pop(0) if len(self.script) > 1 else self.script[0])
        raise ApiError(20001, f"invalid_request: {form}")

    def _poll(self, step):
        match step:
            case "scanned":
                user = {"open_id": self._scanner, "tenant_brand": self.brand}
                return web.json_response(self._app | {"user_info": user})
            case "anonymous":
                return web.json_response(self._app)
            case "lark":
                self.brand = "lark"
                return web.json_response({"user_info": {"tenant_brand": "lark"}})
            case "broken":
                return web.Response(status=502, text="<html>Bad Gateway</html>")
        return web.json_response({"error": step, "error_description": ""}, status=400)
