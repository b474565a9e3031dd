"""Runs a bundle and a silence timer over a corpus, at every eagerness."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from turnkeeper.engine.options import Options
from turnkeeper.events import Backchannel, Event
from turnkeeper.models.thresholds import DEFAULT_EAGERNESS
from turnkeeper_export.corpus.turns import CorpusTurn
from turnkeeper_export.evaluation import metric, timer
from turnkeeper_export.evaluation.metric import EAGERNESS, Sweep
from turnkeeper_export.playthrough import Playthrough
from turnkeeper_export.work import ModelName, spread

DEFAULT_COLUMN = EAGERNESS.index(DEFAULT_EAGERNESS)
COMMON_TIMER_COLUMN = int(np.argmin(abs(timer.WAITS - timer.COMMON_WAIT)))


@dataclass(frozen=True)
class Measured:
    """One bundle on one corpus."""

    respond: Sweep
    turn_end: Sweep
    timer: Sweep  # on the same voice activity
    events: list[list[Event]]  # each turn's at the default eagerness, without their audio

    def backchannels(self) -> tuple[int, int]:
        """How many there were, and how many of them fell on a true end."""
        on_end = [
            event.t >= turn.end and not turn.open_end
            for turn, events in zip(self.respond.turns, self.events, strict=True)
            for event in events
            if isinstance(event, Backchannel)
        ]
        return len(on_end), sum(on_end)


def measure(model: ModelName, turns: Sequence[CorpusTurn], expect: bool = False) -> Measured:
    """With `expect`, the engine is told what each turn was an answer to."""
    results = spread(partial(_measure_turn, model, expect), turns, turns[0].corpus)
    *outcomes, events = zip(*results, strict=True)
    respond, turn_end, timed = (Sweep.of(turns, each) for each in outcomes)
    return Measured(respond, turn_end, timed, list(events))


def _measure_turn(model: ModelName, expect: bool, turn: CorpusTurn) -> tuple[object, ...]:
    take = Playthrough(model.runner(), turn.samples())
    kind = turn.expect if expect else None
    plays = [take.play(Options(eagerness, expect=kind)).events for eagerness in EAGERNESS]
    return (
        [metric.outcome(metric.responds(events), turn) for events in plays],
        [metric.outcome(metric.turn_ends(events), turn) for events in plays],
        timer.outcomes(timer.silences(take.voiced), timer.WAITS, turn),
        [without_audio(event) for event in plays[DEFAULT_COLUMN]],
    )


def without_audio(event: Event) -> Event:
    return replace(event, audio=None) if hasattr(event, "audio") else event  # type: ignore[call-arg]
