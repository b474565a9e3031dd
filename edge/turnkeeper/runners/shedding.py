"""Which stages a stream goes without, and when it tries them again. Time is a count of frames."""

from collections.abc import Sequence

from turnkeeper.runners.meter import Meter
from turnkeeper.units import frames

# Misses in a row that shed a stage. Words are asked for eight times a second, and each answer
# covers the whole turn, so they can ride out a longer hiccup.
STRIKES = {"transcript": 2, "words": 3, "encoder": 2, "models": 2}
FIRST_REST, LONGEST_REST = frames(2.0), frames(60.0)  # before a shed stage is tried again
_PROVEN = 20  # answers in a row on time: the overload has passed


class Ladder:
    """`stages` go in their order, and come back in reverse.

    A late stage first sheds those before it, which may free the processor that it lacked.
    """

    def __init__(self, stages: Sequence[str], meter: Meter) -> None:
        self.shed: tuple[str, ...] = ()
        self._stages, self._meter = tuple(stages), meter
        self._misses = dict.fromkeys(stages, 0)
        self._on_time = dict.fromkeys(stages, 0)
        self._rests = dict.fromkeys(stages, FIRST_REST)
        self._countdown = 0  # frames until the last stage shed comes back

    def allows(self, stage: str) -> bool:
        if stage in self.shed:
            self._meter.skipped[stage] += 1
            return False
        return True

    def answered(self, stage: str) -> None:
        self._misses[stage] = 0
        self._on_time[stage] += 1
        if self._on_time[stage] >= _PROVEN:
            self._rests[stage] = FIRST_REST

    def missed(self, stage: str) -> None:
        self._meter.missed[stage] += 1
        self._misses[stage] += 1
        self._on_time[stage] = 0
        if self._misses[stage] >= STRIKES[stage] and stage not in self.shed:
            self.shed = self._stages[: len(self.shed) + 1]
            self._meter.sheds[self.shed[-1]] += 1
            self._countdown = self._rests[stage]
            self._rests[stage] = min(2 * self._rests[stage], LONGEST_REST)

    def tick(self) -> None:
        """A frame has passed."""
        self._countdown -= 1
        if self.shed and self._countdown <= 0:
            self._meter.recoveries[self.shed[-1]] += 1
            self.shed = self.shed[:-1]
            self._countdown = FIRST_REST
