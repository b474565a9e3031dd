"""The pause SVM and the decision tree, at each level of information."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from turnkeeper.errors import TurnkeeperError
from turnkeeper.features.row import LEVELS, Row, level_names
from turnkeeper.runtime import session
from turnkeeper.units import Vector

TREE_LIMIT = 0.02  # a pure leaf is not certain: its probability stays this far from 0 and 1


@dataclass(frozen=True, slots=True)
class Score:
    level: str
    svm: float  # the decision value; positive for a finished turn
    tree: float  # the leaf's share of finished turns
    evidence: float  # the two combined: log odds that the turn is finished


class Scorer:
    """One level's two models. They pick their columns by name, so releases may add features."""

    def __init__(
        self, level: str, spec: Mapping[str, Any], svm: bytes, tree: bytes, encoder_count: int
    ) -> None:
        self.level = level
        names = level_names(level, encoder_count)
        if unknown := [name for name in spec["features"] if name not in names]:
            raise TurnkeeperError(
                f"its {level} models take the feature {unknown[0]!r:.40}, which this turnkeeper "
                "does not measure; upgrade turnkeeper, or export the bundle again"
            )
        self._columns = np.array([[names.index(name) for name in spec["features"]]])
        self._svm_weight, self._tree_weight, self._bias = map(float, spec["blend"])
        self._svm, self._tree = session(svm), session(tree)

    def features(self, row: Row) -> Vector | None:
        parts = [getattr(row, part) for part in LEVELS[self.level]]
        if any(part is None for part in parts):
            return None
        features: Vector = np.concatenate(parts)[self._columns]
        return features if np.isfinite(features).all() else None  # ONNX scores a NaN in silence

    def score(self, features: Vector) -> Score:
        svm = float(self._svm.run(["decision"], {"features": features})[0].flat[-1])
        tree = float(self._tree.run(["probabilities"], {"features": features})[0][0, 1])
        share = min(max(tree, TREE_LIMIT), 1 - TREE_LIMIT)
        evidence = self._svm_weight * svm + self._tree_weight * math.log(share / (1 - share))
        return Score(self.level, svm, tree, evidence + self._bias)


def best_score(scorers: Sequence[Scorer], row: Row) -> Score | None:
    """The score of the first level that has all it needs."""
    for scorer in scorers:
        if (features := scorer.features(row)) is not None:
            return scorer.score(features)
    return None
