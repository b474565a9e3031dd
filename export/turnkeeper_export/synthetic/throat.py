"""Models of the throat and nose, for the "mm-hm"s and coughs that the corpora lack."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator
from scipy import linalg, signal

from turnkeeper.features.contours import HOP_SECONDS, contours
from turnkeeper.units import RATE, Samples

_LPC_ORDER, _LPC_HOP = 18, 320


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


def revoiced(sound: Samples, rng: Generator) -> Samples:
    """As another person might say it: pitch, length of throat and pace each change on their own.

    Resampling moves the formants, and pitch-synchronous overlap-add (Moulines and Charpentier 1990)
    the rest.
    """
    times = np.arange(0, len(sound), throat := rng.uniform(0.78, 1.1))
    edge = RATE // 25  # longer than any period
    sound = np.pad(np.interp(times, np.arange(len(sound)), sound), edge).astype(np.float32)
    voice = contours(sound[: len(sound) // 2 * 2])
    voiced = voice.periodicity > 0.6
    if not voiced.any():
        return sound[edge:]
    periods = RATE / 62 / 2 ** (signal.medfilt(voice.pitch) / 12)
    stretch = np.clip(RATE / rng.uniform(85, 230) / np.median(periods[voiced]), 0.7, 2)
    pace, at = rng.uniform(0.75, 1.25) / throat, 0.0
    made = np.zeros(int(len(sound) / pace) + 2 * edge, np.float32)
    while (source := edge + int(at * pace)) < len(sound) - edge:
        hop = min(int((source - edge / 2) / HOP_SECONDS / RATE), len(voiced) - 1)
        period = int(periods[hop]) if voiced[hop] else int(rng.integers(60, 100))
        if voiced[hop]:
            source += int(sound[source - period // 2 :][:period].argmax()) - period // 2
        grain = sound[source - period : source + period] * np.hanning(2 * period)
        made[edge + int(at) - period :][: 2 * period] += grain
        at += period * (stretch if voiced[hop] else 1)
    return made[edge : edge + int(at)]


def opened(hum: Samples, rng: Generator) -> Samples:
    """A hum whose lips part for the second syllable: "m-hum"."""
    bands = ((450, 750), (1000, 1500), (2200, 2900))
    formants = [(rng.uniform(*band), rng.uniform(100, 200), 1) for band in bands]
    vowel = resonate(signal.lfilter([1, -0.9], [1], hum), formants)
    start = rng.uniform(0.35, 0.55)
    times = start + np.array([0, 0.06, 0.12, 0.2]) * rng.uniform(1, 1.8)
    mouth = np.interp(np.linspace(0, 1, len(hum)), times, [0, 1, 1, 0]) * rng.uniform(0.3, 0.9)
    loudness = rng.uniform(1, 2.5) * hum.std() / vowel.std()
    return ((1 - mouth) * hum + mouth * loudness * vowel).astype(np.float32)


def rough_cough(rng: Generator) -> Samples:
    """Bursts of any colour, through which the vocal folds may rattle."""
    bands = ((200, 500), (500, 1000), (1100, 2000), (2200, 4500))
    formants = [(rng.uniform(*b), rng.uniform(120, 400), 10 ** rng.uniform(-1, 0)) for b in bands]
    bursts = []
    for _ in range(rng.integers(1, 4)):
        time = np.linspace(0, 1, round(rng.uniform(0.15, 0.45) * RATE))
        wander = np.interp(time, np.linspace(0, 1, 40), rng.normal(1, rng.uniform(0.03, 0.2), 40))
        pitch = rng.uniform(130, 420) * (1 - rng.uniform(0, 0.4) * time) * wander
        folds = signal.sawtooth(2 * np.pi * np.cumsum(pitch) / RATE)
        rattle = np.interp(time, [0, 0.2, 0.5, 0.8, 1], 2 * rng.random(5) ** 2)
        times = [0, rng.uniform(0.02, 0.1), 0.35, 0.75, 1]
        loudness = np.interp(time, times, [0, 1, rng.uniform(0.15, 0.7), rng.uniform(0.05, 0.5), 0])
        burst = (rng.standard_normal(len(time)) + rattle * folds) * loudness * rng.uniform(0.4, 1)
        bursts += [burst, np.zeros(round(rng.uniform(0.02, 0.15) * RATE))]
    return resonate(np.concatenate(bursts[:-1]), formants)
