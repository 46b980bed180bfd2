"""A speech-to-text server on loopback, strict in both protocols, and clips to send to it."""

import asyncio
import base64
import binascii
import io
import re
from collections import deque
from dataclasses import dataclass, field

import numpy
import soundfile
from aiohttp import web

from tests.standins.model_rules import Json, Refused, require
from tests.standins.model_script import Failure
from tests.standins.model_wire import error_body
from tests.standins.serving import LOOPBACK, LoopbackServer

__all__ = ["Failure", "SpeechStandin", "Upload", "opus_clip"]

_RATE = 16_000
_SIGNATURES = {"ogg": b"OggS", "wav": b"RIFF", "flac": b"fLaC", "m4a": b"....ftyp", "mp3": b"ID3|\xff"}
_TYPES = {
    "audio/ogg": "ogg",
    "audio/wav": "wav",
    "audio/flac": "flac",
    "audio/mp4": "m4a",
    "audio/mpeg": "mp3",
}
_FORM_FIELDS = {"file", "model", "language", "prompt", "response_format", "temperature"}


def opus_clip(seconds: float = 2, loudness: float = 0.3, *, sounding: float | None = None) -> bytes:
    """Ogg Opus, as phones record it: a pulsing tone for the first `sounding` seconds, by default all."""
    times = numpy.arange(round(seconds * _RATE)) / _RATE
    samples = loudness * numpy.sin(2 * numpy.pi * 220 * times) * (0.7 + 0.3 * numpy.sin(25 * times))
    samples[times >= (seconds if sounding is None else sounding)] = 0
    clip = io.BytesIO()
    soundfile.write(clip, samples, _RATE, format="OGG", subtype="OPUS")
    return clip.getvalue()


@dataclass(frozen=True)
class Upload:
    protocol: str  # "openai" or "qwen"
    language: str | None
    audio: bytes = field(repr=False)


class SpeechStandin(LoopbackServer):
    """Answers each upload with the next scripted transcript or failure. Each model has its one protocol."""

    key = "sk-speech-stand-in-key-that-opens-nothing"
    name = "standin-whisper"
    qwen_name = "qwen3-asr-flash"

    def __init__(self) -> None:
        super().__init__()
        self.uploads: list[Upload] = []
        self.refusals: list[str] = []
        self.hold: asyncio.Event | None = None  # Answer only once this is set.
        self._script: deque[str | Failure] = deque()

    @property
    def url(self) -> str:
        return f"http://{LOOPBACK}:{self.port}/v1"

    @property
    def table(self) -> Json:
        """For [voice] in the settings."""
        return {"base_url": self.url, "api_key": self.key, "name": self.name}

    def script(self, *answers: str | Failure) -> None:
        self._script.extend(answers)

    async def uploaded(self, count: int, timeout: float = 20) -> Upload:
        arrived = await self.changes.until(lambda: len(self.uploads) >= count, timeout)
        assert arrived, f"Only {len(self.uploads)} of {count} uploads. Refusals: {self.refusals}"
        return self.uploads[count - 1]

    async def handle(self, request: web.Request) -> web.Response:
        readers = {"/v1/audio/transcriptions": self._read_form, "/v1/chat/completions": self._read_chat}
        if request.method != "POST" or request.path not in readers:
            return _failed(Failure(404, f"Invalid URL ({request.method} {request.path})"))
        if (given := request.headers.get("Authorization")) != f"Bearer {self.key}":
            return _failed(Failure(401, f"Incorrect API key provided: {given}.", "invalid_api_key"))
        try:
            if not (upload := await readers[request.path](request)):
                return _failed(Failure(404, "The model does not exist.", "model_not_found"))
            self.uploads.append(upload)
            self.changes.announce()
            if self.hold:
                await self.hold.wait()
            require(self._script, "The script ran out.")
        except Refused as refused:
            self.refusals.append(str(refused))
            return _failed(Failure(400, str(refused)))
        if isinstance(answer := self._script.popleft(), Failure):
            return _failed(answer)
        if upload.protocol == "openai":
            return web.json_response({"text": answer})
        choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": answer}}
        return web.json_response({"object": "chat.completion", "model": self.qwen_name, "choices": [choice]})

    async def _read_form(self, request: web.Request) -> Upload | None:
        require(request.content_type == "multipart/form-data", "Could not parse multipart form.")
        form = await request.post()
        require(set(form) <= _FORM_FIELDS, f"Unknown fields: {set(form) - _FORM_FIELDS}")
        require(isinstance(file := form.get("file"), web.FileField), "'file' is a required property.")
        audio = file.file.read()
        require(len(audio) <= 25 * 2**20, "Maximum content size limit exceeded.")
        _check_audio(audio, file.filename.rpartition(".")[2], form.get("language"))
        return Upload("openai", form.get("language"), audio) if form.get("model") == self.name else None

    async def _read_chat(self, request: web.Request) -> Upload | None:
        require(request.content_type == "application/json", "The body must be JSON.")
        body = await request.json()
        options = body.get("asr_options", {})
        require(set(body) <= {"model", "messages", "asr_options"}, f"Unknown parameters among {set(body)}")
        require(set(options) <= {"language", "enable_itn"}, f"Unknown asr_options among {set(options)}")
        match body.get("messages"):
            case [{"role": "user", "content": [{"type": "input_audio", "input_audio": {"data": str(uri)}}]}]:
                data = re.fullmatch(r"data:([\w/]+);base64,(.+)", uri)
            case _:
                raise Refused("There must be one user message, with one part of type input_audio.")
        require(data, "The provided URL does not appear to be valid.")
        require(len(uri) <= 10_000_000, "The audio is too large.")
        try:
            audio = base64.b64decode(data[2], validate=True)
        except binascii.Error:
            raise Refused("The audio is not base64.") from None
        _check_audio(audio, _TYPES.get(data[1], ""), options.get("language"))
        return Upload("qwen", options.get("language"), audio) if body.get("model") == self.qwen_name else None


def _check_audio(audio: bytes, claimed: str, language: str | None) -> None:
    require(
        claimed in _SIGNATURES and re.match(_SIGNATURES[claimed], audio, re.DOTALL), "Invalid file format."
    )
    require(language is None or re.fullmatch("[a-z]{2,3}", language), f"Invalid language {language!r}.")


def _failed(failure: Failure) -> web.Response:
    body = error_body(failure.status, failure.message, failure.code)
    return web.json_response(body, status=failure.status, headers=failure.headers)
