"""Synthesised household sounds that are not speech, and must open no turn."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from turnkeeper.units import RATE, Samples


def _shaped(length: int, rng: Generator, gain: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """Noise whose amplitude at each frequency is `gain` of it, in hertz."""
    size = 1 << (length - 1).bit_length()
    spectrum = np.fft.rfft(rng.standard_normal(size)) * gain(np.fft.rfftfreq(size, 1 / RATE) + 1)
    noise = np.fft.irfft(spectrum)[:length]
    return np.asarray(noise / noise.std())


def _tone(phase: np.ndarray, partials: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return np.asarray(weights.astype("f") @ np.sin(np.outer(partials, phase).astype("f")))


def hum(length: int, rng: Generator) -> np.ndarray:
    phase = 2 * np.pi * rng.choice([50, 60, 100, 120]) * np.arange(length) / RATE
    partials = np.arange(1, rng.integers(3, 14))
    return _tone(phase, partials, rng.random(len(partials)) / partials ** rng.uniform(0, 1.5))


def fan(length: int, rng: Generator) -> np.ndarray:
    slope, blades = rng.uniform(0, 1.1), rng.uniform(5, 40)
    flutter = 1 + rng.uniform(0, 0.3) * np.sin(2 * np.pi * blades * np.arange(length) / RATE)
    air = _shaped(length, rng, lambda hertz: (hertz + 80) ** -slope)
    return np.asarray(air * flutter + rng.uniform(0, 0.5) * hum(length, rng))


def tap(length: int, rng: Generator) -> np.ndarray:
    centre = rng.uniform(800, 4000)
    water = _shaped(length, rng, lambda hertz: np.exp(-(np.log(hertz / centre) ** 2)))
    gurgle = _shaped(length, rng, lambda hertz: hertz < 14)
    return np.asarray(water * (1 + rng.uniform(0.1, 0.4) * gurgle))


def _notes(length: int, rng: Generator, lowest: int, ringing: bool) -> np.ndarray:
    """A melody on one instrument: struck and ringing, or held with vibrato."""
    partials = np.arange(1.0, rng.integers(2, 7 if ringing else 20))
    if ringing and rng.random() < 0.5:
        partials **= rng.uniform(1.1, 1.5)  # a bell's are not harmonic
    weights = rng.uniform(0.3, 1, len(partials)) / partials ** rng.uniform(0.5, 2)
    beat, decay = rng.uniform(0.12, 0.5), rng.uniform(2, 9) if ringing else rng.uniform(0, 2)
    vibrato = 0 if ringing else rng.uniform(0, 0.02)
    out, start = np.zeros(length), int(rng.uniform(0, 0.5) * RATE)
    while start < length:
        step = int(beat * rng.choice([1, 1, 2, 4]) * RATE)
        t = np.arange(min(step + RATE // 2 * ringing, length - start)) / RATE
        hertz = 440 * 2 ** ((lowest + rng.choice([0, 2, 4, 5, 7, 9, 12, 16]) - 69) / 12)
        phase = 2 * np.pi * hertz * t + hertz * vibrato / 5.5 * np.sin(2 * np.pi * 5.5 * t)
        envelope = np.minimum(np.minimum(t, t[::-1]) / (0.004 if ringing else 0.03), 1)
        audible = weights * (partials * hertz < RATE / 2)
        out[start : start + len(t)] += (
            _tone(phase, partials, audible) * envelope * np.exp(-decay * t)
        )
        start += step
    return out


def chimes(length: int, rng: Generator) -> np.ndarray:
    tune = _notes(length, rng, int(rng.integers(64, 88)), ringing=True)
    return np.asarray(tune * (np.arange(length) / RATE % rng.uniform(2, 4) < rng.uniform(0.6, 1.6)))


def music(length: int, rng: Generator) -> np.ndarray:
    key = int(rng.integers(40, 56))
    voices = [_notes(length, rng, key + 12 * octave, rng.random() < 0.4) for octave in range(3)]
    since_beat = np.arange(length) / RATE % rng.uniform(0.2, 0.7)
    drums = fan(length, rng) * np.exp(-rng.uniform(15, 60) * since_beat) * (rng.random() < 0.4)
    return np.asarray(rng.random(4) ** 3 @ np.array([*voices, drums]))


SOUNDS = {sound.__name__: sound for sound in (chimes, fan, hum, tap, music)}


def household(name: str, length: int, rng: Generator) -> Samples:
    """`length` samples of one of `SOUNDS`, at no particular level."""
    return SOUNDS[name](length, rng).astype(np.float32)
