"""Pictures, files and video, which travel through WeChat's file store under a key of their own."""

import asyncio
import base64
import hashlib
import io
import secrets
from enum import IntEnum
from pathlib import Path, PurePosixPath
from urllib.parse import quote, urlencode

import aiohttp
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.padding import PKCS7

from channels.messages import Media
from channels.protocol import Refused
from channels.wechat.client import REFUSED, Client, Json, trouble
from channels.wechat.wire import Content, ItemType
from config.language import Phrase

MAX_UPLOAD = 50_000_000
MAX_DOWNLOAD = 100 * 2**20
_BLOCK = 16
_SLOWEST_LINK = 50_000  # bytes a second
_VIDEO_SUFFIXES = (".mp4", ".mov", ".m4v", ".webm", ".mkv", ".avi")

_GONE = Phrase("the stored copy is gone", "暂存的副本已丢失")
_NO_ADDRESS = Phrase("WeChat gave no address for it", "微信没有提供它的地址")
_NO_RECEIPT = Phrase("no receipt for the upload", "上传后没有收到回执")
_UNDECRYPTABLE = Phrase("it cannot be decrypted; send it again", "无法解密，请重新发送")
_TOO_BIG = Phrase("it is over the limit of {limit} MB", "超过了 {limit} MB 的上限")


class Form(IntEnum):
    """The numbers of `getuploadurl`, which are not those of the items."""

    PICTURE = 1
    VIDEO = 2
    FILE = 3


def form_of(media: Media) -> Form:
    if media.kind == "picture":
        return Form.PICTURE
    return Form.VIDEO if PurePosixPath(media.name).suffix.lower() in _VIDEO_SUFFIXES else Form.FILE


def encrypt(content: bytes, key: bytes) -> bytes:
    padder, cipher = PKCS7(_BLOCK * 8).padder(), Cipher(algorithms.AES128(key), modes.ECB()).encryptor()
    return cipher.update(padder.update(content)) + cipher.update(padder.finalize()) + cipher.finalize()


def decrypt(content: bytes | bytearray, key: bytes) -> bytes:
    padder, cipher = PKCS7(_BLOCK * 8).unpadder(), Cipher(algorithms.AES128(key), modes.ECB()).decryptor()
    return padder.update(cipher.update(content) + cipher.finalize()) + padder.finalize()


class Files:
    def __init__(self, client: Client, cdn_url: str) -> None:
        self._client = client
        self._cdn_url = cdn_url

    async def upload(self, user: str, media: Media, form: Form) -> Json:
        """The item that shows it in a message."""
        key, file_key = secrets.token_bytes(_BLOCK), secrets.token_hex(16)
        size, digest, sealed = await asyncio.to_thread(_seal, Path(media.path), key)
        request = {
            "filekey": file_key,
            "media_type": form,
            "to_user_id": user,
            "rawsize": size,
            "rawfilemd5": digest,
            "filesize": len(sealed),
            "no_need_thumb": True,
            "aeskey": key.hex(),
        }
        place = await self._client.call("getuploadurl", request, seconds=15)
        url = self._address(
            place.get("upload_full_url"), "upload", place.get("upload_param"), filekey=file_key
        )
        stored = {
            "encrypt_query_param": await self._post(url, sealed),
            "aes_key": base64.b64encode(key.hex().encode()).decode(),  # of the hex digits, not of the key
            "encrypt_type": 1,
        }
        if form == Form.PICTURE:
            return {"type": ItemType.IMAGE, "image_item": {"media": stored, "mid_size": len(sealed)}}
        if form == Form.VIDEO:
            return {"type": ItemType.VIDEO, "video_item": {"media": stored, "video_size": len(sealed)}}
        return {
            "type": ItemType.FILE,
            "file_item": {"media": stored, "file_name": media.name, "len": str(size)},
        }

    async def download(self, reference: str) -> bytes:
        content, sealed = Content.model_validate_json(reference), bytearray()
        url = self._address(content.media.full_url, "download", content.media.encrypt_query_param)
        stall = aiohttp.ClientTimeout(sock_connect=10, sock_read=60)
        async with self._client.request("GET", url, _patience(MAX_DOWNLOAD), timeout=stall) as response:
            _check(response)
            # The size that a message states is only its sender's word.
            async for chunk in response.content.iter_any():
                sealed += chunk
                if max(len(sealed), response.content_length or 0) > MAX_DOWNLOAD + _BLOCK:
                    raise Refused(_TOO_BIG.format(limit=MAX_DOWNLOAD // 2**20))
        try:
            key = _key(content)
            return await asyncio.to_thread(decrypt, sealed, key) if key else bytes(sealed)
        except ValueError:
            raise Refused(_UNDECRYPTABLE) from None

    async def _post(self, url: str, sealed: bytes) -> str:
        body = aiohttp.BytesIOPayload(io.BytesIO(sealed), disposition=None)  # sent in pieces
        async with self._client.request("POST", url, _patience(len(sealed)), data=body) as response:
            _check(response)
            if receipt := response.headers.get("x-encrypted-param"):
                return receipt
        raise trouble(_NO_RECEIPT)

    def _address(self, whole: object, action: str, parameter: object, **more: str) -> str:
        if isinstance(whole, str) and whole.strip().startswith(("https://", "http://")):
            return whole.strip()
        if not parameter:
            raise Refused(_NO_ADDRESS)
        query = urlencode({"encrypted_query_param": parameter, **more}, quote_via=quote)
        return f"{self._cdn_url}/{action}?{query}"


def _seal(path: Path, key: bytes) -> tuple[int, str, bytes]:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_UPLOAD + 1)
    except OSError:
        raise Refused(_GONE) from None
    if len(content) > MAX_UPLOAD:
        raise Refused(_TOO_BIG.format(limit=MAX_UPLOAD // 10**6))
    return len(content), hashlib.md5(content, usedforsecurity=False).hexdigest(), encrypt(content, key)


def _key(content: Content) -> bytes:
    """Empty for a picture that is not encrypted."""
    if content.aeskey:
        return bytes.fromhex(content.aeskey)
    key = base64.b64decode(content.media.aes_key + "==")
    return bytes.fromhex(key.decode()) if len(key) == 2 * _BLOCK else key


def _check(response: aiohttp.ClientResponse) -> None:
    cause = f"HTTP {response.status} {response.headers.get('x-error-message', '')[:200]}".strip()
    if 400 <= response.status < 500 and response.status not in (407, 408, 429):
        raise Refused(REFUSED.format(cause=cause))
    if response.status != 200:
        raise trouble(cause)


def _patience(size: int) -> float:
    return 20 + size / _SLOWEST_LINK
