"""Asking a provider what a clip says: Qwen ASR, or any OpenAI-compatible /audio/transcriptions."""

from __future__ import annotations

import asyncio
import base64
import io
import json
import logging
import math
import re
import struct
import wave
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from agent.models.failures import is_about_balance, is_about_key, message_in
from config.language import Phrase, PlainError
from config.proxy import proxy_for
from config.secrets import Secrets
from config.settings import VoiceSettings

if TYPE_CHECKING:
    import httpx

log = logging.getLogger(__name__)

_QWEN_NAME = re.compile(r"qwen[\w.-]*-asr(?!-\d+(\.\d+)?b)", re.IGNORECASE)  # not open weights, such as -1.7B
_QWEN_BYTES, _OTHER_BYTES = 7_000_000, 25_000_000  # Qwen takes 10 MB after base64
_RETRY_PAUSES = (1, 3)
_FORMATS = (  # providers go by the name and the type, so both follow the content
    (rb"RIFF", "wav", "audio/wav"),
    (rb"fLaC", "flac", "audio/flac"),
    (rb"ID3|\xff[\xe0-\xff]", "mp3", "audio/mpeg"),
    (rb"....ftyp", "m4a", "audio/mp4"),
    (rb"", "ogg", "audio/ogg"),
)

_TIMEOUT = Phrase(
    "The speech provider timed out: no answer in {seconds:g} seconds.",
    "语音识别服务超时：{seconds:g} 秒内没有响应。",
)
_UNREACHABLE = Phrase(
    "The speech provider at {host} cannot be reached.", "无法连接位于 {host} 的语音识别服务。"
)
_NOT_A_PROVIDER = Phrase(
    "What answers at {host} gives no transcript, so check base_url under [voice] in the settings.",
    "{host} 返回的不是识别结果，请检查设置中 [voice] 的 base_url。",
)
_NOT_FOUND = Phrase(
    "The speech provider has no model {name} at that address, so check name and base_url under [voice].",
    "语音识别服务在该地址没有模型 {name}，请检查 [voice] 的 name 和 base_url。",
)
_BAD_KEY = Phrase(
    "The speech provider rejected the API key, so check api_key under [voice] in the settings.",
    "语音识别服务拒绝了 API 密钥，请检查设置中 [voice] 的 api_key。",
)
_NO_BALANCE = Phrase(
    "The speech account's balance is empty, so top it up with the provider.",
    "语音识别账户余额不足，请先充值。",
)
_RATE_LIMIT = Phrase(
    "The speech provider's rate limit was reached, so try again in a minute.",
    "已达到语音识别服务的频率限制，请稍后再试。",
)
_DOWN = Phrase(
    "The speech provider is failing (HTTP {status}), so try again later.",
    "语音识别服务出错（HTTP {status}），请稍后再试。",
)
_REFUSED = Phrase("The speech provider refused the request: {cause}.", "语音识别服务拒绝了请求：{cause}。")


class _Passing(PlainError):
    """A failure that may be over in a moment."""


def largest_clip(table: VoiceSettings) -> int:
    return _QWEN_BYTES if _is_qwen(table) else _OTHER_BYTES


async def transcribe(table: VoiceSettings, general_proxy: str | None, clip: bytes) -> str:
    """The words, which may be none. Raises PlainError."""
    import httpx

    proxy = proxy_for(table.base_url, table.proxy, general_proxy)
    # Making a client reads the certificates from disk.
    client = await asyncio.to_thread(httpx.AsyncClient, proxy=proxy, trust_env=False, timeout=None)
    async with client:
        for pause in _RETRY_PAUSES:
            try:
                return await _attempt(client, table, clip)
            except _Passing:
                await asyncio.sleep(pause)
        return await _attempt(client, table, clip)


async def check_voice(table: VoiceSettings, general_proxy: str | None) -> None:
    """Prove the address, the key and the model with one second of a tone. Raises PlainError."""
    rate, tone = 16_000, io.BytesIO()
    samples = [round(3000 * math.sin(2 * math.pi * 440 * n / rate)) for n in range(rate)]
    with wave.open(tone, "wb") as file:
        file.setparams((1, 2, rate, rate, "NONE", ""))
        file.writeframes(struct.pack(f"{rate}h", *samples))
    await transcribe(table, general_proxy, tone.getvalue())


def _is_qwen(table: VoiceSettings) -> bool:
    return table.provider == "qwen" or bool(_QWEN_NAME.match(table.name))


async def _attempt(client: httpx.AsyncClient, table: VoiceSettings, clip: bytes) -> str:
    import httpx

    host = urlsplit(table.base_url).hostname
    headers = {"Authorization": f"Bearer {table.api_key}"} if table.api_key else {}
    try:
        async with asyncio.timeout(table.timeout_seconds):
            response = await client.post(headers=headers, **_request(table, clip))
    except TimeoutError:
        raise PlainError(_TIMEOUT.format(seconds=table.timeout_seconds)) from None
    except httpx.HTTPError as error:
        log.warning("The speech connection failed: %r", error)
        raise _Passing(_UNREACHABLE.format(host=host)) from None
    if response.is_error:
        raise _failure(table, response)
    try:
        return _words(response.json(), _is_qwen(table)).encode(errors="replace").decode().strip()
    except (ValueError, LookupError, TypeError, AttributeError):
        raise PlainError(_NOT_A_PROVIDER.format(host=host)) from None


def _request(table: VoiceSettings, clip: bytes) -> dict[str, Any]:
    suffix, kind = next((s, k) for start, s, k in _FORMATS if re.match(start, clip, re.DOTALL))
    language = {"language": table.language} if table.language else {}
    if not _is_qwen(table):
        return {
            "url": f"{table.base_url}/audio/transcriptions",
            "data": {"model": table.name, **language},
            "files": {"file": (f"voice.{suffix}", clip, kind)},
        }
    audio = {"data": f"data:{kind};base64,{base64.b64encode(clip).decode()}"}
    message = {"role": "user", "content": [{"type": "input_audio", "input_audio": audio}]}
    options = {"asr_options": language} if language else {}
    return {
        "url": f"{table.base_url}/chat/completions",
        "json": {"model": table.name, "messages": [message], **options},
    }


def _words(body: Any, qwen: bool) -> str:
    words: str = (body["choices"][0]["message"]["content"] if qwen else body["text"]) or ""
    return words


def _failure(table: VoiceSettings, response: httpx.Response) -> PlainError:
    status, mask = response.status_code, Secrets([table.api_key]).mask  # some providers quote the key
    said = mask(response.text)
    log.warning("The speech provider answered %s", status)
    if status == 402 or is_about_balance(said):
        return PlainError(_NO_BALANCE)
    if status == 401 or is_about_key(said):
        return PlainError(_BAD_KEY)
    if status == 404:
        return PlainError(_NOT_FOUND.format(name=table.name))
    if status == 429:
        return _Passing(_RATE_LIMIT)
    if status >= 500 or status == 408:
        return _Passing(_DOWN.format(status=status))
    try:
        cause = message_in(json.loads(said))
    except ValueError:
        cause = ""
    return PlainError(_REFUSED.format(cause=cause or f"HTTP {status}"))
