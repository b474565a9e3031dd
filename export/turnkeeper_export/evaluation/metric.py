"""Cut-ins per hold against mean delay.

A cut-in is an answer earlier than 0.1 s before a turn's end, cancelled or not. The delay runs
from the end to the first later answer that stands, and is 2 s if none comes.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from turnkeeper.events import Cancel, Event, Respond, TurnEnd
from turnkeeper_export.corpus.turns import CorpusTurn

DELAYS = (0.3, 0.6)  # seconds: where the curve is read
EAGERNESS = tuple(step / 8 for step in range(9))
EARLY_SECONDS, NO_ANSWER_SECONDS = 0.1, 2.0
RESAMPLES = 400


def outcome(answers: Iterable[tuple[float, bool]], turn: CorpusTurn) -> tuple[int, float]:
    """A turn's cut-ins and delay, from each answer's time and whether it stood."""
    cut_ins, delay = 0, None
    for t, stood in answers:
        if t < turn.end - EARLY_SECONDS:
            cut_ins += 1
        elif stood and delay is None:
            delay = max(t - turn.end, 0.0)
    if turn.open_end:
        return cut_ins, np.nan
    return cut_ins, NO_ANSWER_SECONDS if delay is None else delay


def responds(events: Iterable[Event]) -> list[tuple[float, bool]]:
    answers = []
    for event in events:
        if isinstance(event, Respond):
            answers.append((event.t, True))
        elif isinstance(event, Cancel):
            answers[-1] = answers[-1][0], False
    return answers


def turn_ends(events: Iterable[Event]) -> list[tuple[float, bool]]:
    """An end that only the end of the file brought about is no answer."""
    ends = [event for event in events if isinstance(event, TurnEnd)]
    return [(event.t, event.reason != "end_of_input") for event in ends]


def frontier(delays: np.ndarray, cut_ins: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The settings that no faster setting beats, from fast to slow."""
    order = np.lexsort((cut_ins, delays))
    delays, cut_ins = delays[order], cut_ins[order]
    best = cut_ins <= np.minimum.accumulate(cut_ins)
    return delays[best], cut_ins[best]


@dataclass(frozen=True)
class Sweep:
    """One system on one corpus: a row for each turn, and a column for each of its settings."""

    turns: Sequence[CorpusTurn]
    cut_ins: np.ndarray
    delays: np.ndarray  # NaN where a turn's end is not known

    @classmethod
    def of(cls, turns: Sequence[CorpusTurn], outcomes: Sequence[object]) -> "Sweep":
        table = np.array(outcomes, float)
        return cls(turns, table[..., 0], table[..., 1])

    @property
    def holds(self) -> np.ndarray:
        return np.array([len(turn.holds) for turn in self.turns])

    def points(self, weights: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Mean delay and cut-ins per hold at each setting. `weights` count turns repeatedly."""
        weights = np.ones(len(self.turns)) if weights is None else weights
        ended = weights * ~np.isnan(self.delays[:, 0])
        delays = ended @ np.nan_to_num(self.delays) / max(ended.sum(), 1)
        return delays, weights @ self.cut_ins / max(weights @ self.holds, 1)

    def at_delays(self, weights: np.ndarray | None = None) -> np.ndarray:
        """Cut-ins per hold at each of `DELAYS`; NaN where no setting is that fast."""
        return np.asarray(np.interp(DELAYS, *frontier(*self.points(weights)), left=np.nan))

    def resampled(self) -> np.ndarray:
        """`at_delays` over bootstrap samples of speakers: the same samples for every system."""
        _, groups = np.unique([turn.group for turn in self.turns], return_inverse=True)
        count = groups.max() + 1
        draws = np.random.default_rng(0).multinomial(count, np.ones(count) / count, RESAMPLES)
        return np.array([self.at_delays(draw[groups]) for draw in draws])
