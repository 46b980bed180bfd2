"""Which clips are worth uploading. The audio is only ever in memory."""

import asyncio
import contextlib
import logging
import sys
from collections.abc import Mapping

from config.language import Phrase, PlainError

log = logging.getLogger(__name__)

_SHORTEST_SECONDS = 1.0
_LEAST_SOUND_SECONDS = 0.15  # more than the tap of a finger
_ROUNDING_SECONDS = 0.5  # platforms count whole seconds, and a clip of just the limit must pass
_DECODING_SECONDS = 30

_TOO_SHORT = Phrase(
    "That voice note is under a second long, so it was not transcribed.", "这条语音不到一秒，没有识别。"
)
_TOO_LONG = Phrase(
    "That voice note is too long: the limit is {limit:g} seconds.", "这条语音太长：上限为 {limit:g} 秒。"
)
_SILENT = Phrase("That voice note is silent, so it was not transcribed.", "这条语音没有声音，没有识别。")
UNDECODABLE = Phrase(
    "That voice note is in a format that I cannot decode, so please send it as text.",
    "这条语音的格式无法解码，请改发文字。",
)


def check_length(seconds: float, longest: float) -> None:
    if seconds < _SHORTEST_SECONDS:
        raise PlainError(_TOO_SHORT)
    if seconds > longest + _ROUNDING_SECONDS:
        raise PlainError(_TOO_LONG.format(limit=longest))


async def check_clip(clip: bytes, longest: float, *, length_known: bool, env: Mapping[str, str]) -> None:
    """Raises PlainError if it must not be uploaded. `length_known`: the platform's figure has passed."""
    if measured := await _measure(clip, longest + _ROUNDING_SECONDS, env):
        seconds, sound = measured
        check_length(seconds, longest)
        if sound < _LEAST_SOUND_SECONDS:
            raise PlainError(_SILENT)
    elif not (clip and length_known):  # or else the provider may try: it knows more formats, such as M4A
        raise PlainError(UNDECODABLE)


async def _measure(clip: bytes, longest: float, env: Mapping[str, str]) -> tuple[float, float] | None:
    pipe = asyncio.subprocess.PIPE
    decoder = await asyncio.create_subprocess_exec(
        *(sys.executable, "-I", "-m", "agent.speech.decoder", str(longest)),
        stdin=pipe,
        stdout=pipe,
        stderr=pipe,
        env={**env, "OPENBLAS_NUM_THREADS": "1"},
    )
    try:
        output, errors = await asyncio.wait_for(decoder.communicate(clip), _DECODING_SECONDS)
    except TimeoutError:
        output, errors = b"", b"timed out"
    finally:
        if decoder.returncode is None:
            with contextlib.suppress(ProcessLookupError):
                decoder.kill()
            await decoder.wait()
    if decoder.returncode:
        log.warning("The audio decoder failed (%s): %r", decoder.returncode, errors.splitlines()[-1:])
    elif output:
        seconds, sound = map(float, output.split())
        return seconds, sound
    return None
