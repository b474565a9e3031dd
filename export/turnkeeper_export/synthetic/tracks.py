"""Labelled stretches of sound, and the ways to put them together."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator
from scipy import signal

from turnkeeper.units import FRAME, FRAME_SECONDS, RATE, Samples
from turnkeeper_export.corpus.turns import Span

UNKNOWN = -1.0
_SOON_FRAMES = 8  # "about to speak" means within 0.26 s
_SPANS = ("speech", "hums", "made_up", "unsure")


@dataclass(frozen=True)
class Track:
    audio: Samples
    speech: Sequence[Span] = ()
    hums: Sequence[Span] = ()  # the speech that is only an "mm-hm"
    made_up: Sequence[Span] = ()  # padding and joins, which say nothing of who is about to speak
    unsure: Sequence[Span] = ()  # nobody could tell whether this is the person

    @property
    def seconds(self) -> float:
        return len(self.audio) / RATE

    def sounding(self, audio: np.ndarray) -> "Track":
        return replace(self, audio=audio.astype(np.float32, copy=False))

    def louder(self, decibels: float) -> "Track":
        return self.sounding(self.audio * 10 ** (decibels / 20))

    def cut(self, start: float, stop: float) -> "Track":
        start = max(start, 0.0)
        audio = self.audio[int(start * RATE) : int(stop * RATE)]
        stop = start + len(audio) / RATE
        spans = (
            [
                (max(a, start) - start, min(b, stop) - start)
                for a, b in getattr(self, name)
                if start < b and a < stop
            ]
            for name in _SPANS
        )
        return Track(audio, *spans)

    def faster(self, twelfths: int) -> "Track":
        """At so many twelfths of its speed: a smaller or a larger person."""
        audio = signal.resample_poly(self.audio, 12, twelfths).astype(np.float32)
        return Track(audio, *(_shifted(getattr(self, name), 0, 12 / twelfths) for name in _SPANS))

    def fading(self, rng: Generator) -> "Track":
        """The speaker turns away, trails off or turns back, somewhere in the middle."""
        (first, _), (_, last) = self.speech[0], self.speech[-1]
        at, decibels = rng.uniform(0.7 * first + 0.3 * last, last), rng.uniform(6, 23)
        if len(self.speech) > 1 and rng.random() < 0.4:
            at = self.speech[int(rng.integers(len(self.speech) - 1))][1] + 0.1
        times = np.arange(len(self.audio), dtype=np.float32) / RATE
        away = np.clip((times - at) / rng.choice([0.005, 0.1, 0.6]), 0, 1)
        away = 1 - away if rng.random() < 0.15 else away
        dull = signal.lfilter([0.3], [1, -0.7], self.audio) if rng.random() < 0.3 else self.audio
        return self.sounding(
            ((1 - away) * self.audio + away * dull) * 10 ** (-away * decibels / 20)
        )

    def labels(self) -> np.ndarray:
        """For each frame: speaking, about to speak, and humming; 1, 0 or `UNKNOWN`."""
        times = (np.arange(len(self.audio) // FRAME) + 0.5) * FRAME_SECONDS
        speaking, humming, made_up, unsure = (
            np.any([times < 0, *((a <= times) & (times < b) for a, b in getattr(self, name))], 0)
            for name in _SPANS
        )
        soon = np.convolve(speaking, np.ones(_SOON_FRAMES + 1))[_SOON_FRAMES:] > 0
        labels = np.stack([speaking, soon, humming], axis=1).astype(np.float32)
        labels[made_up | speaking, 1] = labels[~speaking, 2] = labels[unsure] = UNKNOWN
        return labels


def mixed(placed: Sequence[tuple[float, Track]]) -> Track:
    """Each track from its time on. They may overlap."""
    audio = np.zeros(max(int(at * RATE) + len(track.audio) for at, track in placed), np.float32)
    for at, track in placed:
        audio[int(at * RATE) :][: len(track.audio)] += track.audio
    spans = (
        sorted(span for at, track in placed for span in _shifted(getattr(track, name), at, 1))
        for name in _SPANS
    )
    return Track(audio, *spans)


def in_a_row(tracks: Sequence[Track]) -> Track:
    starts = np.cumsum([0] + [track.seconds for track in tracks]).tolist()
    return mixed(list(zip(starts, tracks, strict=False)))


def silence(seconds: float) -> Track:
    return Track(np.zeros(int(seconds * RATE), np.float32), made_up=[(0, seconds)])


def _shifted(spans: Sequence[Span], shift: float, scale: float) -> list[Span]:
    return [(start * scale + shift, end * scale + shift) for start, end in spans]
