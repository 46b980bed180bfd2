"""A program that reads a clip from standard input, and prints its length and how much of it is sound.

As a process of its own, it keeps numpy's memory, and any crash on a bad clip, out of the service.
"""

import io
import sys

import soundfile

_WINDOW_SECONDS = 0.05
# Sound is what rises 10 dB above the clip's own hiss, so a whisper counts and a quiet room does not.
_ABOVE_HISS = 10 ** (10 / 20)
_NEVER_SOUND, _ALWAYS_SOUND = 10 ** (-70 / 20), 10 ** (-45 / 20)  # in dB of full scale


def measure(content: bytes, longest: float) -> tuple[float, float]:
    """Stops just past `longest` seconds: a small file can hold days of silence."""
    seconds, levels = 0.0, []
    with soundfile.SoundFile(io.BytesIO(content)) as clip:
        frames = max(1, round(clip.samplerate * _WINDOW_SECONDS))
        while seconds <= longest and len(window := clip.read(frames, dtype="float32", always_2d=True)):
            seconds += len(window) / clip.samplerate
            # The deviation, because a microphone's constant offset is no sound.
            levels.append(float(window.std(axis=0).max()))
    hiss = sorted(levels)[len(levels) // 5] if levels else 0
    threshold = min(max(hiss * _ABOVE_HISS, _NEVER_SOUND), _ALWAYS_SOUND)
    return round(seconds, 3), round(sum(level > threshold for level in levels) * _WINDOW_SECONDS, 3)


if __name__ == "__main__":
    try:
        lengths = measure(sys.stdin.buffer.read(), float(sys.argv[1]))
    except soundfile.SoundFileError:
        sys.exit()  # no output: not a format that is known here
    print(*lengths)
