"""Synthesised answers, "mm-hm"s and coughs: no corpus here has any."""

import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.random import Generator
from scipy import linalg, signal

from turnkeeper.audio.files import read
from turnkeeper.features.contours import HOP_SECONDS, contours
from turnkeeper.units import RATE, Samples
from turnkeeper_export.synthetic.piper import speak

# Piper's voices have a path, and espeak-ng's have none. The two splits share no voice.
VOICES = {
    "train": (
        "en_US/ljspeech/medium/en_US-ljspeech-medium",
        *(f"en-us+{variant}" for variant in ("m1", "m2", "m4", "f1", "f3", "f4")),
        "en_GB/cori/high/en_GB-cori-high",
    ),
    "dev": ("en_US/john/medium/en_US-john-medium", "en-gb+m3", "en-gb+f2"),
}
# Phonemes, for both synthesisers spell "mm-hm" out letter by letter.
PIPER_HUMS = ("[[mhˈʌm]].", "[[m̩hˈm̩]].", "[[mːhˈmː]].", "[[əmhˈəm]].", "hmm.")  # noqa: RUF001
ESPEAK_HUMS = ("[[m-h'm-]]", "[[mh'Vm]]", "hmm")
COMMANDS = ("Stop.", "Stop!", "Wait.", "No.", "Hold on.", "Be quiet.", "Cancel.", "Shut up.")
_PIPER_TAKES = 5  # it draws new noise for each
_LPC_ORDER, _LPC_HOP = 18, 320


def say(voice: str, lines: Sequence[str]) -> list[Samples]:
    """Each line, without the silence around it."""
    if "/" in voice:
        return [_trimmed(audio) for audio in speak(voice, lines)]
    with tempfile.TemporaryDirectory() as folder:
        for number, line in enumerate(lines):
            path = f"{folder}/{number:04}.wav"
            subprocess.run(["espeak-ng", "-v", voice, "-w", path, line], check=True)
        return [_trimmed(read(path)) for path in sorted(Path(folder).iterdir())]


def short_sounds(split: str) -> dict[str, list[Samples]]:
    """By kind. Synthesisers open the mouth for "mm-hm" more than people do."""
    scripts = {}
    for voice in VOICES[split]:
        hums, takes = (PIPER_HUMS, _PIPER_TAKES) if "/" in voice else (ESPEAK_HUMS, 1)
        scripts[voice] = {
            "mm-hm, synthesised": hums * takes,
            "uh-huh, synthesised": ("uh-huh.", "uh huh") * takes,
            "stop, synthesised": COMMANDS * (1 + (takes > 1)),
        }
    return by_kind(scripts)


def by_kind(scripts: Mapping[str, Mapping[str, Sequence[str]]]) -> dict[str, list[Samples]]:
    """Each voice says its lines of each kind."""
    sounds: dict[str, list[Samples]] = {}
    for voice, script in scripts.items():
        lines = [(kind, line) for kind, lines in script.items() for line in lines]
        for (kind, _), sound in zip(lines, say(voice, [line for _, line in lines]), strict=True):
            sounds.setdefault(kind, []).append(sound)
    return sounds


def larynx(speech: Samples) -> Samples | None:
    """The longest voiced stretch of real speech with its mouth filtered out, if one lasts 0.3 s."""
    voiced = contours(speech[: len(speech) // 2 * 2]).periodicity > 0.65
    edges = np.flatnonzero(np.diff(voiced, prepend=0, append=0))
    spans = np.rint(edges.reshape(-1, 2) * HOP_SECONDS * RATE).astype(int) + _LPC_HOP
    start, stop = max(spans, key=lambda span: span[1] - span[0], default=(0, 0))
    if stop - start < 0.3 * RATE:
        return None
    pieces = []
    for at in range(start, min(stop, len(speech) - 2 * _LPC_HOP), _LPC_HOP):
        around = speech[at - _LPC_HOP : at + 2 * _LPC_HOP].astype(float)
        tapered = around * np.hanning(len(around))
        lags = signal.correlate(tapered, tapered)[len(around) - 1 :][: _LPC_ORDER + 1]
        lags[0] *= 1.0001
        mouth = linalg.solve_toeplitz(lags[:-1], lags[1:])
        piece = np.convolve(around, np.append(1, -mouth))[_LPC_HOP : 2 * _LPC_HOP]
        pieces.append(piece / piece.std())
    return signal.lfilter([1], [1, -0.95], np.concatenate(pieces)[: round(0.7 * RATE)])


def buzz(rng: Generator) -> Samples:
    """A made-up larynx, whose pitch rises in the second half: 0.35 to 0.7 s."""
    time = np.linspace(0, 1, round(rng.uniform(0.35, 0.7) * RATE))
    rise = np.interp(time, [0, 0.45, 1], [1, 0.95, rng.uniform(1.05, 1.5)])
    phase = 2 * np.pi * np.cumsum(rng.uniform(90, 240) * rise) / RATE
    return np.sum([np.sin(harmonic * phase) / harmonic for harmonic in range(1, 20)], axis=0)


def hummed(source: Samples, rng: Generator) -> Samples:
    """A larynx heard through the nose: two syllables with a breath between."""
    time, middle = np.linspace(0, 1, len(source)), rng.uniform(0.35, 0.55)
    times = [0, 0.06, middle - 0.12, middle, middle + 0.1, 0.9, 1]
    first, dip = rng.uniform(0.5, 1.2), rng.uniform(0.05, 0.4)
    loudness = np.interp(time, times, [0, first, 0.9 * first, dip, 1, 0.7, 0])
    breath = rng.uniform(0.02, 0.1) * rng.standard_normal(len(time))
    formants = (
        (rng.uniform(220, 340), rng.uniform(100, 200), 1),
        (rng.uniform(900, 1400), 250, rng.uniform(0.06, 0.4)),
        (rng.uniform(2000, 2800), 350, rng.uniform(0.04, 0.3)),
    )
    return resonate(source / source.std() * loudness + breath, formants)


def cough(rng: Generator) -> Samples:
    """One to three bursts of breath, half of which end in a rough voiced sound."""
    formants = [(rng.uniform(*band), 400, 1) for band in ((350, 750), (1200, 1900), (2300, 3800))]
    bursts = []
    for number in range(rng.integers(1, 4)):
        time = np.arange(round(rng.uniform(0.25, 0.45) * RATE)) / RATE
        air = rng.standard_normal(len(time)) * np.exp(-time / rng.uniform(0.06, 0.14))
        if rng.random() < 0.5:
            pitch = rng.uniform(150, 350) * (1 - time) + 150 * rng.standard_normal(len(time))
            voice = signal.sawtooth(2 * np.pi * np.cumsum(pitch) / RATE)
            air += 0.5 * voice * np.exp(-(((time - 0.7 * time[-1]) / 0.04) ** 2))
        bursts += [air * 0.7**number, np.zeros(round(rng.uniform(0.02, 0.15) * RATE))]
    return resonate(np.concatenate(bursts[:-1]), formants)


def resonate(source: np.ndarray, formants: Sequence[tuple[float, float, float]]) -> Samples:
    """Each formant is a frequency and a bandwidth in Hz, and a gain."""
    peaks = [
        gain * signal.lfilter(*signal.iirpeak(hertz, hertz / width, RATE), source)
        for hertz, width, gain in formants
    ]
    return np.sum(peaks, axis=0, dtype=np.float32)


def _trimmed(audio: Samples) -> Samples:
    first, last = np.flatnonzero(abs(audio) > 0.03 * abs(audio).max())[[0, -1]]
    return audio[first:last]
