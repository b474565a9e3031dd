"""What a turn's partial results say about listening longer: Table 2 of Zhao §6.3."""

import statistics
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from turnkeeper.features.functionals import Functionals
from turnkeeper.features.lexical import category
from turnkeeper.units import Vector
from turnkeeper.words.heard import Heard, Parse

IMMEDIATE = (
    *("final_pause", "longest_pause", "mean_pause", "pause_variance", "partials", "duration"),
    *("stability", "language", "boundary", "word_confidence", "confidence", "words", "nouns"),
    *("slots", "whole_sentence", "parse_transitions", "unparsed", "unparsed_share"),
    # Not in the paper, whose parser could not tell how much of a sentence may still follow.
    *("finished", "unfinished", "words_after", "slots_age"),
)
NAMES = (
    *IMMEDIATE,
    *(f"delta_{name}" for name in IMMEDIATE),
    *(f"{name}_{functional}" for name in IMMEDIATE for functional in Functionals.NAMES),
)
_SETTLED_SECONDS = 1.5  # words or slots that have stood this long are as stable as they get
_MOST_AFTER = 4  # words: by then the speaker has left the domain


class Partials:
    """Follows one turn, in fixed memory."""

    def __init__(self) -> None:
        self._heard = Heard()
        self._count = self._transitions = 0
        self._words_at = self._slots_at = 0.0  # seconds: when they last changed
        self._previous = np.zeros(len(IMMEDIATE))
        self._series = [Functionals() for _ in IMMEDIATE]

    def add(self, heard: Heard, seconds: float, pause: float, pauses: Sequence[float]) -> Vector:
        """The features of `NAMES` at this partial, `seconds` into the turn."""
        heard = replace(heard, slots=heard.slots_if_cut)
        before, self._heard = self._heard, heard
        self._count += 1
        self._transitions += bool(heard.slots) != bool(before.slots)
        if heard.words != before.words:
            self._words_at = seconds
        if heard.slots != before.slots:
            self._slots_at = seconds
        now = np.array(self._immediate(heard, seconds, pause, pauses or (0.0,)), float)
        delta, self._previous = now - self._previous, now
        for series, value in zip(self._series, now.tolist(), strict=True):
            series.add(value)
        functionals = [value for series in self._series for value in series.values()]
        return np.concatenate((now, delta, functionals), dtype=np.float32)

    def _immediate(
        self, heard: Heard, seconds: float, pause: float, pauses: Sequence[float]
    ) -> tuple[float, ...]:
        mean_pause = statistics.fmean(pauses)
        return (
            pause,
            max(pauses),
            mean_pause,
            statistics.fmean((gap - mean_pause) ** 2 for gap in pauses),
            self._count,
            seconds,
            min(seconds - self._words_at, _SETTLED_SECONDS),
            heard.language,
            heard.ending,
            heard.last_acoustic,
            heard.acoustic,
            len(heard.words),
            sum(category(word) == "content" for word in heard.words),
            len(heard.slots),
            heard.parse >= Parse.EXTENDABLE,
            self._transitions,
            heard.unparsed,
            heard.unparsed / max(len(heard.words), 1),
            heard.parse is Parse.FINISHED,
            heard.parse is Parse.UNFINISHED,
            min(heard.after, _MOST_AFTER),
            min(seconds - self._slots_at, _SETTLED_SECONDS) if heard.slots else 0.0,
        )
