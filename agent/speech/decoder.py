"""A program that reads a clip from standard input, and prints its length and how much of it is sound.

As a process of its own, it keeps numpy's memory, and any crash on a bad clip, out of the service.
"""

import io
import sys

import soundfile

_WINDOW_SECONDS = 0.05
_QUIETEST_SOUND = 10 ** (-55 / 20)  # -55 dB of full scale


def measure(content: bytes, longest: float) -> tuple[float, float]:
    """Stops just past `longest` seconds: a small file can hold days of silence."""
    seconds = sound = 0.0
    with soundfile.SoundFile(io.BytesIO(content)) as clip:
        frames = max(1, round(clip.samplerate * _WINDOW_SECONDS))
        while seconds <= longest and len(window := clip.read(frames, dtype="float32", always_2d=True)):
            length = len(window) / clip.samplerate
            seconds += length
            # The deviation, because a microphone's constant offset is no sound.
            sound += length * bool(window.std(axis=0).max() > _QUIETEST_SOUND)
    return round(seconds, 3), round(sound, 3)


if __name__ == "__main__":
    try:
        lengths = measure(sys.stdin.buffer.read(), float(sys.argv[1]))
    except soundfile.SoundFileError:
        sys.exit()  # no output: not a format that is known here
    print(*lengths)
