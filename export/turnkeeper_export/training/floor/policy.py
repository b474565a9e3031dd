"""An RBF SVM that imitates the oracle: F-score selection, grid search and threshold (§6.3-7.6)."""

import copy
import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.model_selection import GroupKFold

from turnkeeper.features.partials import NAMES
from turnkeeper.models.floor import IN_A_ROW
from turnkeeper_export.training.floor.episodes import Episode
from turnkeeper_export.training.floor.rewards import (
    confirmed,
    first_stop,
    oracle,
    rewards,
    turns_per_slot,
)
from turnkeeper_export.training.onnx_export import check_parity, to_onnx
from turnkeeper_export.training.pause.svm import ReducedSvm

KEPT_FEATURES = (48, 150)  # of the highest F-scores; the grid search chooses
WIDTHS = (0.25, 1.0)  # gamma, times the number of features
COSTS = (1.0, 10.0)
GRID_FOLDS = 5
THRESHOLDS = np.linspace(-0.4, 1.2, 17)  # on the decision value, whose margins are at -1 and 1
PAPERS_PRECISION = 0.93
SUPPORT = 192  # vectors
MOST_ROWS = 6000  # to fit on: neighbouring partials are nearly the same


@dataclass(frozen=True)
class FloorSvm:
    svm: ReducedSvm
    thresholds: dict[int, float]  # by the number of votes in a row
    eager: float  # the lowest threshold that has the paper's precision

    def stops(self, episode: Episode, in_a_row: int, eager: bool = False) -> np.ndarray:
        decisions = self.svm.decision_function(episode.features)
        threshold = self.eager if eager else self.thresholds[in_a_row]
        return _stops(episode, decisions, threshold, in_a_row)

    def onnx(self, features: np.ndarray) -> bytes:
        """The smoothed policy's model, with its threshold moved to 0, checked on `features`."""
        svm = copy.copy(self.svm)
        svm.intercept_ = np.float32(svm.intercept_ - self.thresholds[IN_A_ROW])
        model = to_onnx(svm, len(NAMES), final_types=[("decision", None)])
        check_parity(model, "decision", features, svm.decision_function(features))
        return model


def learn(episodes: Sequence[Episode]) -> FloorSvm:
    cost_of_slot = turns_per_slot(episodes)
    gains = [rewards(episode, cost_of_slot) for episode in episodes]
    features = np.concatenate([episode.features for episode in episodes])
    labels = np.concatenate([oracle(gain) for gain in gains])
    lengths = [len(gain) for gain in gains]
    svm, decisions = _grid_search(features, labels, np.repeat(folds(episodes, GRID_FOLDS), lengths))
    held_out = list(zip(episodes, gains, np.split(decisions, np.cumsum(lengths)), strict=False))

    def best_threshold(in_a_row: int) -> float:
        """For the highest reward on held-out turns; among equals, the one that stops soonest."""
        totals = [
            sum(gain[first_stop(_stops(e, d, threshold, in_a_row))] for e, gain, d in held_out)
            for threshold in THRESHOLDS
        ]
        return float(THRESHOLDS[np.argmax(np.round(totals, 6))])

    parsed = np.concatenate([episode.parsed for episode in episodes])
    votes = ((threshold, labels[parsed & (decisions > threshold)]) for threshold in THRESHOLDS)
    precise = (threshold for threshold, due in votes if due.sum() >= PAPERS_PRECISION * len(due))
    thresholds = {in_a_row: best_threshold(in_a_row) for in_a_row in (1, IN_A_ROW)}
    return FloorSvm(svm, thresholds, float(next(precise, THRESHOLDS[-1])))


def folds(episodes: Sequence[Episode], count: int) -> np.ndarray:
    """Each episode's fold. Speakers are kept apart, where there are enough of them."""
    groups: Sequence[object] = [episode.group for episode in episodes]
    if len(set(groups)) < count:
        groups = range(len(episodes))
    fold = np.zeros(len(episodes), int)
    for number, (_, held_out) in enumerate(GroupKFold(count).split(fold, groups=groups)):
        fold[held_out] = number
    return fold


def f_scores(features: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Chen and Lin's: the distance between the classes' means, over their spread."""
    classes = [rows for rows in (features[labels], features[~labels]) if len(rows)]
    between = sum((rows.mean(0) - features.mean(0)) ** 2 for rows in classes)
    return np.asarray(between / (sum(rows.var(0) for rows in classes) + 1e-9))


def _grid_search(
    features: np.ndarray, labels: np.ndarray, fold: np.ndarray
) -> tuple[ReducedSvm, np.ndarray]:
    """The SVM with the best cross-validated F-measure, and its held-out decision values."""
    ranks = np.argsort(np.argsort(-f_scores(features, labels), kind="stable"))
    spread = features.std(0) + 1e-3
    rng = np.random.default_rng(0)
    fitted = rng.permutation(len(labels)) < MOST_ROWS
    priority = rng.random(len(labels))
    best = -1.0
    for kept, width in itertools.product(KEPT_FEATURES, WIDTHS):
        # A column that is left out gets the scale 0, so the model takes every feature.
        svm = ReducedSvm((ranks < kept) * np.sqrt(width / kept) / spread, SUPPORT, 0)
        basis = svm.prepare(features, np.ones(len(labels)), priority)
        for svm.cost in COSTS:
            decisions = np.zeros(len(labels))
            for number in range(GRID_FOLDS):
                solution = svm.solve(basis, labels, fitted & (fold != number))
                decisions[fold == number] = basis[fold == number] @ solution
            stops = decisions > 0
            f_measure = 2 * (stops & labels).sum() / max(stops.sum() + labels.sum(), 1)
            if f_measure > best:
                best, chosen = f_measure, (copy.copy(svm), basis, decisions)
    svm, basis, decisions = chosen
    return svm.adopt(svm.solve(basis, labels, np.ones(len(labels)))), decisions


def _stops(episode: Episode, decisions: np.ndarray, threshold: float, in_a_row: int) -> np.ndarray:
    """What `FloorJudge` answers at each partial."""
    return confirmed((decisions > threshold) & episode.parsed, in_a_row)
