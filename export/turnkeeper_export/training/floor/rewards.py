"""The cost model of Zhao §5, and the optimal-stopping oracle of §6.2."""

from collections.abc import Sequence

import numpy as np

from turnkeeper_export.training.floor.episodes import Episode


def turns_per_slot(episodes: Sequence[Episode]) -> float:
    """E[S], for a system that asks for one slot, waits to the end and confirms what it heard.

    Each try costs the question and a confirmation for each slot heard, so it is 2 at best.
    """
    asked = sum(episode.asked for episode in episodes)
    correct = sum(episode.correct[-1] for episode in episodes)
    incorrect = sum(episode.incorrect[-1] for episode in episodes)
    return float((asked + correct + incorrect) / max(correct, 1))


def rewards(episode: Episode, turns_per_slot: float) -> np.ndarray:
    """The turns of dialogue saved by stopping at each partial (equation 4)."""
    return -1 + (turns_per_slot - 1) * episode.correct - episode.incorrect


def oracle(rewards: np.ndarray) -> np.ndarray:
    """Stop wherever no later partial is better: backward induction, undiscounted."""
    return rewards >= np.maximum.accumulate(rewards[::-1])[::-1]


def confirmed(votes: np.ndarray, in_a_row: int) -> np.ndarray:
    """Where so many votes to stop have come in a row."""
    return np.convolve(votes, np.ones(in_a_row, int))[: len(votes)] == in_a_row


def first_stop(stops: np.ndarray) -> int:
    """The partial at which the turn ends: the first stop, or else the last partial."""
    return int(stops.argmax()) if stops.any() else len(stops) - 1
