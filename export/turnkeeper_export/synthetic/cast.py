"""Who and what can be heard in a scene. Every track comes at `LEVEL`."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
from numpy.random import Generator

from turnkeeper.audio.echo.canceller import EchoCanceller
from turnkeeper.audio.files import read
from turnkeeper.features.lexical import acknowledges
from turnkeeper.units import RATE, Samples
from turnkeeper_export.corpus.turns import CorpusTurn, Span, by_corpus
from turnkeeper_export.synthetic.household import SOUNDS, household
from turnkeeper_export.synthetic.overlaps import Talker, echo_of
from turnkeeper_export.synthetic.scenes import Scenery, scaled, speech_rms
from turnkeeper_export.synthetic.short_sounds import ShortSounds
from turnkeeper_export.synthetic.tracks import Track, in_a_row

LEVEL = 0.05  # RMS, before the scene's own gain
_TURNS_PER_CORPUS = 1300
_SHARES = {"languages": 3.0, "calls": 2.0, "learners": 2.0}  # of the picks; others have 1
_FLUENT = ("languages", "coffee")  # their speakers can pass for a television's or a device's
_BRIEF_SECONDS = 0.7
_CANCELLER_DELAY = 256  # samples


class Cast:
    def __init__(
        self, turns: Sequence[CorpusTurn], scenery: Scenery, short: ShortSounds, rng: Generator
    ) -> None:
        self.scenery, self._short, self._rng = scenery, short, rng
        corpora = {name: _mostly_with_holds(each, rng) for name, each in by_corpus(turns).items()}
        self._anyone = [turn for corpus in corpora.values() for turn in corpus]
        shares = [_SHARES.get(t.corpus, 1.0) / len(corpora[t.corpus]) for t in self._anyone]
        self._odds = np.cumsum(shares) / sum(shares)
        self._fluent = [turn for turn in self._anyone if turn.corpus in _FLUENT]
        self._brief = [turn for turn in turns if turn.end - turn.speech[0][0] < _BRIEF_SECONDS]
        written = [(t, acknowledges(t.text.lower().split())) for t in self._brief if t.text]
        self._by_agreeing = [[t for t, agrees in written if agrees == each] for each in (0, 1)]

    def turn(self) -> Track:
        """One in eight gets a small child's pitch."""
        rng = self._rng
        track = _track(self._anyone[np.searchsorted(self._odds, rng.random())])
        if (draw := rng.random()) < 0.3:
            return track.faster(int(rng.integers(15, 21) if draw < 0.12 else rng.integers(10, 15)))
        return track

    def word(self) -> Track:
        """A real one-word answer, or the start of any turn."""
        rng = self._rng
        if self._brief and rng.random() < 0.6:
            return _track(self._brief[int(rng.integers(len(self._brief)))]).faster(
                int(rng.integers(11, 15))
            )
        return self.turn()

    def fluent(self) -> Track:
        return _track(self._fluent[int(self._rng.integers(len(self._fluent)))])

    def monologue(self, seconds: float, pick: str = "turn") -> Track:
        """Turns run together with short breaks, some louder and some softer."""
        rng, talks = self._rng, list[Track]()
        spread, longest_break = rng.uniform(0, 7 if pick == "turn" else 3), rng.uniform(0.1, 0.7)
        while sum(talk.seconds for talk in talks) < seconds:
            talk = getattr(self, pick)()
            (first, _), (_, last) = talk.speech[0], talk.speech[-1]
            talk = replace(talk, made_up=[(0, first), (last, last + 1)])
            talk = talk.cut(first - 0.1, last + rng.uniform(0.03, longest_break))
            talks.append(talk.louder(rng.uniform(-spread, spread)))
        return in_a_row(talks)

    def short(self) -> Track:
        """An "mm-hm", or a word in the same voices, so that no voice stands for a hum."""
        kind = self._rng.choice(["hum", "word", "agreement"], p=[0.55, 0.3, 0.15])
        return self.made_up(str(kind))

    def made_up(self, kind: str) -> Track:
        """`kind` names a method of `ShortSounds`."""
        audio = scaled(getattr(self._short, kind)(self._rng), LEVEL)
        span = [(0.3, 0.3 + len(audio) / RATE)]
        audio = np.pad(audio, (int(0.3 * RATE), RATE))
        return Track(audio, span, span if kind == "hum" else (), [(0, len(audio) / RATE)])

    def real_word(self, agreeing: bool) -> Track:
        """A short answer that is only a "yes" or an "okay", or else one that is not."""
        turns = self._by_agreeing[agreeing] or self._brief
        return _track(turns[int(self._rng.integers(len(turns)))]).faster(
            int(self._rng.integers(10, 15))
        )

    def sound(self) -> Track:
        """Anything but speech."""
        rng = self._rng
        if (draw := rng.random()) < 0.8:
            return Track(scaled(self.scenery.sound(rng), LEVEL))
        if draw < 0.86:
            return Track(np.pad(scaled(self._short.cough(rng), LEVEL), RATE // 4))
        name = "music" if draw < 0.94 else str(rng.choice(list(SOUNDS)))
        return Track(scaled(household(name, 5 * RATE, rng), LEVEL))

    def over_the_device(self, audio: Samples) -> Samples:
        """What the echo canceller makes of `audio` while the device talks."""
        rng = self._rng
        played = scaled(self.monologue(len(audio) / RATE, "fluent").audio[: len(audio)], 0.08)
        talker = Talker(rng.uniform(-3, 12), cheap=rng.random() < 0.6, upset=rng.random() < 0.5)
        echo = echo_of(played, talker, self.scenery, rng, upset_seconds=int(rng.integers(5, 20)))
        return EchoCanceller().process(audio + echo, played)[_CANCELLER_DELAY:]


def _mostly_with_holds(corpus: Sequence[CorpusTurn], rng: Generator) -> list[CorpusTurn]:
    """Only a hold shows what it sounds like when someone is about to go on."""
    rank = rng.random(len(corpus)) / [1 + 2 * len(turn.holds) for turn in corpus]
    return [corpus[index] for index in np.argsort(rank)[:_TURNS_PER_CORPUS]]


def _track(turn: CorpusTurn) -> Track:
    audio = np.divide(_audio(turn.audio, turn.speech), 1024, dtype=np.float32)
    return Track(audio, turn.speech, made_up=[(turn.recorded[1], len(audio) / RATE)])


@cache
def _audio(path: Path, speech: tuple[Span, ...]) -> np.ndarray:
    """Scaled up, so that a quiet room does not round away in half precision."""
    audio = read(path)
    return (audio * (1024 * LEVEL / speech_rms(audio, speech))).astype(np.float16)
