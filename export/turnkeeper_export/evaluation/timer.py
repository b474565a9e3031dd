"""Silence timers, and policies that choose between two timers by a score."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from turnkeeper.units import FRAME_SECONDS
from turnkeeper_export.corpus.turns import CorpusTurn
from turnkeeper_export.evaluation.metric import EARLY_SECONDS, NO_ANSWER_SECONDS

WAITS = np.arange(1, 91) * 0.02  # seconds: the timers that are tried
COMMON_WAIT = 0.7  # seconds: Home Assistant's and OVOS's


@dataclass(frozen=True, slots=True)
class Silence:
    start: float
    stop: float  # the end of the next voiced frame, which is when it is known; or of the audio


def silences(voiced: Sequence[bool]) -> list[Silence]:
    """Every stretch without voice that follows one with it."""
    flags = np.array([False, *voiced, True], np.int8)
    starts, stops = (np.flatnonzero(np.diff(flags) == step) for step in (-1, 1))
    return [
        Silence(start * FRAME_SECONDS, min(stop + 1, len(voiced)) * FRAME_SECONDS)
        for start, stop in zip(starts, stops[1:], strict=True)
    ]


def outcomes(pauses: Sequence[Silence], waits: np.ndarray, turn: CorpusTurn) -> np.ndarray:
    """Cut-ins and delay of each policy. `waits` has a row for each pause, or one for all.

    A timer takes nothing back, so its first answer after the end stands.
    """
    waits = np.broadcast_to(waits, (len(pauses), waits.shape[-1]))
    cut_ins, delay = np.zeros(waits.shape[1]), np.full(waits.shape[1], NO_ANSWER_SECONDS)
    for pause, wait in zip(pauses[::-1], waits[::-1], strict=True):
        t = pause.start + wait
        fires, early = t < pause.stop - 1e-6, t < turn.end - EARLY_SECONDS
        cut_ins += fires & early
        delay = np.where(fires & ~early, np.maximum(t - turn.end, 0), delay)
    return np.stack([cut_ins, delay + (np.nan if turn.open_end else 0)], axis=1)
