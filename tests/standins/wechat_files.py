"""WeChat's file store, which holds only ciphertext."""

import base64
import hashlib
import os
import re
from dataclasses import dataclass
from urllib.parse import quote

from aiohttp import web
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from tests.standins.wechat_requests import Json, demand, from_base64

# By item type: its field, its media_type in getuploadurl, and what `Sent` calls it.
_KINDS = {2: ("image_item", 1, "photo"), 4: ("file_item", 3, "document"), 5: ("video_item", 2, "video")}


def _handle() -> str:
    """With the characters that a careless URL would spoil."""
    return f"{os.urandom(8).hex()}+/&="


def _encrypted(data: bytes, key: bytes) -> bytes:
    missing = 16 - len(data) % 16
    return Cipher(algorithms.AES(key), modes.ECB()).encryptor().update(data + bytes([missing]) * missing)


@dataclass
class _Upload:
    announced: Json
    data: bytes = b""


class FileStore:
    def __init__(self) -> None:
        self.url = ""
        self.full_urls = True  # false: only the parameters, from which the bot builds an address
        self.downloads = 0
        self.blobs: dict[str, bytes] = {}
        self._announced: dict[str, _Upload] = {}
        self._uploaded: dict[str, _Upload] = {}

    def offer(self, data: bytes, key_form: str) -> Json:
        """The fields of an incoming item. The key's form is hex, raw, aeskey or none."""
        key, handle = os.urandom(16), _handle()
        self.blobs[handle] = data if key_form == "none" else _encrypted(data, key)
        media = {"encrypt_query_param": handle, "encrypt_type": 1}
        if self.full_urls:
            media = {"full_url": f"{self.url}/download?encrypted_query_param={quote(handle, safe='')}"}
        if key_form in ("hex", "raw"):
            media["aes_key"] = base64.b64encode(key if key_form == "raw" else key.hex().encode()).decode()
        return {"media": media, "aeskey": key.hex()} if key_form == "aeskey" else {"media": media}

    def announce(self, body: Json) -> Json:
        for name in ("filekey", "aeskey", "rawfilemd5"):
            demand(re.fullmatch("[0-9a-f]{32}", str(body.get(name))), f"{name} is not 32 hex digits")
        demand(body.get("media_type") in (1, 2, 3, 4), "no such media_type")
        demand(body.get("to_user_id") and body.get("no_need_thumb") is True, "no recipient, or no thumbnail")
        demand(isinstance(body.get("rawsize"), int), "no rawsize")
        demand(body.get("filesize") == (body["rawsize"] // 16 + 1) * 16, "filesize is not the ciphertext's")
        self._announced[handle := _handle()] = _Upload(body)
        query = f"encrypted_query_param={quote(handle, safe='')}&filekey={body['filekey']}"
        return (
            {"upload_full_url": f"{self.url}/upload?{query}"} if self.full_urls else {"upload_param": handle}
        )

    async def serve(self, request: web.Request, action: str) -> web.Response:
        demand("Authorization" not in request.headers, "the token was sent to the file store")
        handle = request.query.get("encrypted_query_param", "")
        if action == "download":
            demand(request.method == "GET" and handle in self.blobs, "no such file")
            self.downloads += 1
            return web.Response(body=self.blobs[handle])
        demand(request.method == "POST" and handle in self._announced, "no such upload")
        demand(request.content_type == "application/octet-stream", "not sent as octet-stream")
        upload, sealed = self._announced[handle], await request.read()
        announced = upload.announced
        demand(request.query.get("filekey") == announced["filekey"], "another filekey")
        demand(len(sealed) == request.content_length == announced["filesize"], "another size than announced")
        key = bytes.fromhex(announced["aeskey"])
        upload.data = (
            Cipher(algorithms.AES(key), modes.ECB()).decryptor().update(sealed)[: announced["rawsize"]]
        )
        demand(_encrypted(upload.data, key) == sealed, "not padded by PKCS#7")
        demand(hashlib.md5(upload.data).hexdigest() == announced["rawfilemd5"], "another MD5 than announced")
        self._uploaded[receipt := _handle()] = upload
        return web.Response(headers={"x-encrypted-param": receipt})

    def open_item(self, item: Json, user: str) -> tuple[str, bytes, str | None]:
        """The kind, content and name of what a bot's item refers to."""
        demand(item.get("type") in _KINDS, "an item that WeChat would not show")
        field, media_type, kind = _KINDS[item["type"]]
        content = item.get(field, {})
        media = content.get("media", {})
        demand(media.get("encrypt_query_param") in self._uploaded, "it was never uploaded")
        upload = self._uploaded[media["encrypt_query_param"]]
        announced = upload.announced
        demand(announced["media_type"] == media_type, "uploaded as another media_type")
        demand(announced["to_user_id"] == user, "uploaded for another user")
        demand(media.get("encrypt_type") == 1, "no encrypt_type")
        demand(from_base64(media.get("aes_key")) == announced["aeskey"].encode(), "aes_key is not of the hex")
        if kind == "document":
            demand(content.get("file_name"), "no file_name")
            demand(content.get("len") == str(len(upload.data)), "len is not the plain size, as a string")
        else:
            size = content.get("mid_size" if kind == "photo" else "video_size")
            demand(size == announced["filesize"], "the size is not the ciphertext's")
        return kind, upload.data, content.get("file_name")
