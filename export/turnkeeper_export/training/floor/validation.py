"""The policies of Zhao §7.5 on held-out turns, and the figures of Tables 6-8."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from turnkeeper.models.floor import IN_A_ROW
from turnkeeper_export.training.floor.episodes import CONDITIONS, Episode
from turnkeeper_export.training.floor.policy import folds, learn
from turnkeeper_export.training.floor.rewards import first_stop, oracle, rewards, turns_per_slot

FOLDS = 10
GHIGI_SECONDS = 3.0  # their rule cuts in on a longer turn, once it has a slot
WAIT, ORACLE, GHIGI = "wait to the end", "oracle", "3 s rule"
LEARNED, SMOOTHED, EAGER = "learned", "learned, smoothed", "learned, eager"


def cross_validate(episodes: Sequence[Episode]) -> dict[str, Any]:
    cost_of_slot = turns_per_slot(episodes)
    gains = [rewards(episode, cost_of_slot) for episode in episodes]
    fold = folds(episodes, FOLDS)
    learned = [
        learn([episode for episode, k in zip(episodes, fold, strict=True) if k != number])
        for number in range(FOLDS)
    ]
    held_out = list(zip(episodes, (learned[k] for k in fold), strict=True))
    stops = {
        WAIT: [np.zeros(len(gain), bool) for gain in gains],
        ORACLE: [oracle(gain) for gain in gains],
        GHIGI: [(episode.seconds > GHIGI_SECONDS) & episode.parsed for episode in episodes],
        LEARNED: [policy.stops(episode, 1) for episode, policy in held_out],
        SMOOTHED: [policy.stops(episode, IN_A_ROW) for episode, policy in held_out],
        EAGER: [policy.stops(episode, 1, eager=True) for episode, policy in held_out],
    }
    return {
        "turns": len(episodes),
        "turns_per_slot": round(cost_of_slot, 3),
        "classification": {
            name: _classification(stops[name], stops[ORACLE], fold)
            for name in (GHIGI, LEARNED, SMOOTHED, EAGER)
        },
        "policies": {name: _outcome(episodes, gains, stops[name]) for name in stops},
    }


def _classification(
    stops: Sequence[np.ndarray], truth: Sequence[np.ndarray], fold: np.ndarray
) -> dict[str, float]:
    """Over partials: the mean of the folds, and its standard error."""
    counts = [((a & b).sum(), a.sum(), b.sum()) for a, b in zip(stops, truth, strict=True)]
    hits, said, due = (np.bincount(fold, column) for column in np.transpose(counts))
    return _mean("precision", hits[said > 0] / said[said > 0]) | _mean("recall", hits / due)


def _outcome(
    episodes: Sequence[Episode], gains: Sequence[np.ndarray], stops: Sequence[np.ndarray]
) -> dict[str, Any]:
    reward, gain, seconds, whole, correct, incorrect = np.transpose(
        [
            (r[at], r[at] - r[-1], e.seconds[at], e.seconds[-1], e.correct[at], e.incorrect[at])
            for e, r, at in zip(episodes, gains, map(first_stop, stops), strict=True)
        ]
    )
    conditions = np.array([episode.condition for episode in episodes])
    figures = {
        "reward": reward.mean(),
        "duration_decrease": 1 - seconds.sum() / whole.sum(),
        "no_parse": (correct + incorrect == 0).mean(),
        "correct_slots": correct.mean(),
        "incorrect_slots": incorrect.mean(),
    }
    by_condition = {
        name: round(float(gain[conditions == name].mean()), 4)
        for name in CONDITIONS
        if name in conditions
    }
    rounded = {name: round(float(value), 4) for name, value in figures.items()}
    return rounded | _mean("gain", gain) | {"gain_by_condition": by_condition}


def _mean(name: str, values: np.ndarray) -> dict[str, float]:
    mean, error = (values.mean(), values.std() / len(values) ** 0.5) if len(values) else (0, 0)
    return {name: round(float(mean), 4), f"{name}_error": round(float(error), 4)}
