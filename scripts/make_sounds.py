"""Synthesise the README's sample and the tests' sounds.

    python scripts/make_sounds.py

Needs `piper-tts` (GPL, so it runs as a separate program) and `huggingface-hub`. Both voices were
trained on public-domain recordings. Piper draws noise at each run, so the files come out a little
different each time.
"""

from pathlib import Path

import numpy as np
import soundfile

from turnkeeper.units import RATE
from turnkeeper_export.synthetic.piper import speak

ROOT = Path(__file__).parent.parent
SPEECH_RMS = 0.07  # -23 dBFS
ROOM_TONE_RMS = 0.0005  # -66 dBFS
SILENT_DB = -38  # below the loudest 10 ms of an utterance

# A comma at the end leaves the intonation unfinished. A number is a pause, in seconds.
SOUNDS = {
    "request": ("ljspeech", ["Turn on the kitchen lights."]),
    "question": ("ljspeech", ["What is the weather like today?"]),
    "yes": ("ljspeech", ["Yes."]),
    "wake": ("ljspeech", ["Hey Jarvis."]),
    "stop": ("john", ["Stop."]),
    "unfinished": ("ljspeech", ["I would like to set a timer for the,"]),
    "rest": ("ljspeech", ["pasta, for twelve minutes."]),
    "phone_number": (
        "ljspeech",
        ["five five five,", 0.6, "two one three,", 0.6, "four seven nine eight."],
    ),
    "coffee": ("ljspeech", ["Can I get a large latte with soy milk."]),
    "long": (
        "ljspeech",
        [
            "Tomorrow will start cloudy with a light wind from the west and there may be some "
            "rain in the afternoon before the sky clears again later in the evening."
        ],
    ),
    "second_voice": ("john", ["Wait a moment please and play some music in the living room."]),
    "mm_hm": ("john", ["[[mhˈʌm]]."]),  # noqa: RUF001
}
SAMPLE = (
    "ljspeech",
    [0.6, "Remind me to call my,", 0.95, "mother tomorrow morning.", 2, "Play some music.", 2],
)


def say(voice: str, text: str) -> np.ndarray:
    """One utterance, with the silence trimmed from both ends."""
    (speech,) = speak(f"en_US/{voice}/medium/en_US-{voice}-medium", [text])
    hop = RATE // 100
    power = np.add.reduceat(speech**2, np.arange(0, len(speech), hop))
    (loud,) = np.nonzero(power > power.max() * 10 ** (SILENT_DB / 10))
    speech = speech[loud[0] * hop : (loud[-1] + 1) * hop]
    return speech * SPEECH_RMS / speech.std()


def write(path: Path, voice: str, script: list[str | float]) -> None:
    audio = np.concatenate(
        [
            say(voice, part) if isinstance(part, str) else np.zeros(round(part * RATE))
            for part in script
        ]
    )
    audio += np.random.default_rng(0).normal(0, ROOM_TONE_RMS, len(audio))
    soundfile.write(path, audio, RATE, "PCM_16")


if __name__ == "__main__":
    for sound, recipe in SOUNDS.items():
        write(ROOT / f"tests/sounds/{sound}.flac", *recipe)
    write(ROOT / "edge/turnkeeper/data/sample.flac", *SAMPLE)
