"""Made-up "mm-hm"s, short words and coughs, in many voices."""

import subprocess
import tempfile
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.random import Generator

from turnkeeper.audio.files import read
from turnkeeper.units import RATE, Samples
from turnkeeper_export.corpus.turns import CorpusTurn
from turnkeeper_export.synthetic import throat
from turnkeeper_export.synthetic.piper import speak

_VARIANTS = "m1 m2 m4 m5 m6 m7 f1 f3 f4 f5 klatt klatt2 klatt3 Andy Annie david edward grandma"
# Piper's voices have a path, espeak-ng's a variant, and Flite's neither. The splits share none.
VOICES = {
    "train": (
        "en_US/ljspeech/medium/en_US-ljspeech-medium",
        "en_GB/cori/high/en_GB-cori-high",
        *(f"en-us+{variant}" for variant in _VARIANTS.split()),
        *("slt", "rms", "awb", "kal16"),
    ),
    "dev": ("en_US/john/medium/en_US-john-medium", "en-gb+m3", "en-gb+f2"),
}
# Phonemes, for both synthesisers spell "mm-hm" out letter by letter.
PIPER_HUMS = [
    f"[[{first}h{second}]]{mark}"
    for first in ("m", "mm", "əm", "ʌm", "")
    for second in ("ˈm̩", "ˈmm", "ˈəm", "ˈʌm")  # noqa: RUF001
    for mark in ".?"
] + ["[[mːhˈmː]].", "hmm.", "uh-huh.", "uh huh?"] * 3  # noqa: RUF001
ESPEAK_HUMS = ("[[m-h'm-]]", "[[mh'Vm]]?", "[[@mh'@m]]", "hmm", "[[m-m-h'm-m-]]?", "uh-huh.")
FLITE_HUMS = ("uh huh", "uh huh?", "hmm", "um hum", "um hum?", "ah hah")
COMMANDS: tuple[str, ...] = (
    "Stop.",
    "Stop!",
    "Wait.",
    "Wait!",
    "No.",
    "No!",
    "Hold on.",
    "Cancel.",
    "No, no.",
)
COMMANDS += ("Hang on.", "What?", "Enough.", "Pause.", "Hey.", "Next.", "Why?", "Be quiet.")
COMMANDS += ("Nope.", "Help.", "Again.", "Mute.", "More.", "Never mind.", "Wrong.", "Oh no.")
AGREEMENTS: tuple[str, ...] = (
    "Yeah.",
    "Yeah!",
    "Yeah?",
    "Okay.",
    "Okay?",
    "Okay!",
    "Yes.",
    "Yep.",
    "Right.",
)
AGREEMENTS += ("Sure.", "All right.", "Yeah,", "Okay,", "Yup.")
_LONGEST = 0.85  # seconds; given so little to say, Piper sometimes babbles on


def say(voice: str, lines: Sequence[str]) -> list[Samples]:
    """Each line, without the silence around it."""
    if "/" in voice:
        return [trimmed(audio) for audio in speak(voice, lines)]
    with tempfile.TemporaryDirectory() as folder:
        for number, line in enumerate(lines):
            path = f"{folder}/{number:04}.wav"
            espeak = ["espeak-ng", "-v", voice, "-w", path, line]
            flite = ["flite", "-voice", voice, "-o", path, "-t", line]
            subprocess.run(espeak if "+" in voice else flite, check=True)
        return [trimmed(read(path)) for path in sorted(Path(folder).iterdir())]


class ShortSounds:
    """`turns` lend their speakers' larynxes."""

    def __init__(self, turns: Sequence[CorpusTurn], split: str) -> None:
        self._turns = turns
        self.hums: list[Samples] = []
        self.commands: list[Samples] = []
        self.agreements: list[Samples] = []
        for voice in VOICES[split]:
            plain = ESPEAK_HUMS if "+" in voice else FLITE_HUMS
            hums, takes = (PIPER_HUMS * 2, 4) if "/" in voice else (plain, 1)
            scripts = hums, COMMANDS * takes, AGREEMENTS * 2 * takes
            said = iter(say(voice, [line for script in scripts for line in script]))
            for kept, script in zip(
                (self.hums, self.commands, self.agreements), scripts, strict=True
            ):
                kept += [each for each in islice(said, len(script)) if len(each) <= _LONGEST * RATE]

    def hum(self, rng: Generator) -> Samples:
        if (draw := rng.random()) < 0.5:
            return _in_another_voice(self.hums, rng)
        hum = throat.hummed(throat.buzz(rng) if draw < 0.65 else self.larynx(rng), rng)
        return throat.opened(hum, rng) if rng.random() < 0.4 else hum

    def word(self, rng: Generator) -> Samples:
        return _in_another_voice(self.commands, rng)

    def agreement(self, rng: Generator) -> Samples:
        return _in_another_voice(self.agreements, rng)

    def cough(self, rng: Generator) -> Samples:
        return throat.cough(rng) if rng.random() < 0.4 else throat.rough_cough(rng)

    def larynx(self, rng: Generator) -> Samples:
        while True:
            turn = self._turns[int(rng.integers(len(self._turns)))]
            start, end = (int(edge * RATE) for edge in turn.speech[0])
            if (
                end - start > RATE // 2
                and (source := throat.larynx(turn.samples()[start:end])) is not None
            ):
                return source


def _in_another_voice(sounds: Sequence[Samples], rng: Generator) -> Samples:
    sound = sounds[int(rng.integers(len(sounds)))]
    return throat.revoiced(sound, rng) if rng.random() < 0.7 else sound


def trimmed(audio: Samples) -> Samples:
    first, last = np.flatnonzero(abs(audio) > 0.03 * abs(audio).max())[[0, -1]]
    return audio[first:last]
