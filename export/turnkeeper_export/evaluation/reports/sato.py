"""Sato's Tables 3 and 4: how well a pruned tree decides at each pause, and from which features."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy.stats import beta
from sklearn.model_selection import GroupKFold, KFold
from sklearn.tree import DecisionTreeClassifier

from turnkeeper.features.lexical import READING
from turnkeeper.features.prosody import HOLD_SECONDS
from turnkeeper.features.row import SOUND_GROUPS, WORD_GROUPS
from turnkeeper_export.training.pause.rows import Rows

FOLDS = 10
PAPER_HOLD_SHARE = 0.363
PAPER = {  # accuracies in its Tables 3 and 4
    "pruned tree": 0.839,
    "slots are full": 0.762,
    "always take the turn": 0.637,
    "full set": 0.839,
    "without categories": 0.818,
    "without final word category": 0.842,
    "without number of words": 0.849,
    "without understanding state": 0.787,
    "without understanding state change": 0.846,
    "without duration": 0.844,
    "without prosody": 0.855,
    "categories and understanding state only": 0.852,
    "understanding state only": 0.764,
}
# The paper decides 0.75 s into a pause, by when our reader has answered too.
_GROUPS = WORD_GROUPS | {"reader": READING} | SOUND_GROUPS
LEAST = 2 * FOLDS  # holds, and ends
_MOST_ROWS = 4000  # as many as the paper had; the 200 fits take some seconds
_SPLIT_BITS = 15  # a split must save what it costs to name a feature and a threshold, or is pruned
_CONFIDENCE = 0.25  # C4.5's default, for its pessimistic estimate

Figures = dict[str, float | None]


def tables(rows: Rows) -> dict[str, Any] | None:
    """`None` without words, or with too few pauses. Each figure is given twice: for the pauses
    as they are, and weighted so that holds have the paper's share."""
    rows = rows.where(rows.has_level("words") & (rows.gap >= HOLD_SECONDS))
    rows = rows.where(np.sort(np.random.default_rng(0).permutation(len(rows))[:_MOST_ROWS]))
    ends = rows.finished
    if min(ends.sum(), (~ends).sum()) < LEAST:
        return None
    share = 1 - ends.mean()
    weightings = {
        "accuracy": np.ones(len(rows)),
        "at_paper_share": np.where(
            ends, (1 - PAPER_HOLD_SHARE) / (1 - share), PAPER_HOLD_SHARE / share
        ),
    }
    by_speaker = len(np.unique(rows.group)) >= FOLDS
    splitter = GroupKFold(FOLDS) if by_speaker else KFold(FOLDS)
    folds = list(splitter.split(ends, groups=rows.group if by_speaker else None))

    def scored(decide: Callable[[np.ndarray], np.ndarray]) -> Figures:
        return {
            name: round(float(np.average(decide(weights) == ends, weights=weights)), 4)
            for name, weights in weightings.items()
        }

    def tree_on(groups: Sequence[str]) -> Figures:
        features = rows.columns([name for group in groups for name in _GROUPS[group]])
        features = np.nan_to_num(features)  # a bundle may have no reader
        figures = scored(lambda weights: _held_out(features, ends, weights, folds))
        return figures | {"predicted": _predicted(features, ends)}

    sets = {
        "full set": list(_GROUPS),
        **{f"without {gone}": [group for group in _GROUPS if group != gone] for gone in _GROUPS},
        "categories and understanding state only": ["categories", "understanding state"],
        "understanding state only": ["understanding state"],
    }
    ablation = {name: tree_on(groups) for name, groups in sets.items()}
    full = rows.columns(["parse_extendable", "parse_finished"]).sum(axis=1) > 0
    return {
        "pauses": len(rows),
        "hold_share": round(float(share), 4),
        "table_3": {
            "pruned tree": ablation["full set"],
            "slots are full": scored(lambda _: full) if full.any() else {},
            "always take the turn": scored(lambda _: np.ones_like(ends)),
        },
        "table_4": ablation,
    }


def as_tables(figures: dict[str, Any]) -> dict[str, list[list[str]]]:
    """Each table's title, and its lines of cells."""
    columns = {
        "accuracy": f"{FOLDS}-fold",
        "predicted": "predicted",
        "at_paper_share": f"at {PAPER_HOLD_SHARE:.0%} holds",
    }

    def lines(table: dict[str, Figures]) -> list[list[str]]:
        return [["", *columns.values(), "the paper"]] + [
            [
                name if row else f"{name} (needs a domain)",
                *(f"{row[key]:.1%}" if key in row else "-" for key in columns),
                f"{PAPER[name]:.1%}" if name in PAPER else "-",
            ]
            for name, row in table.items()
        ]

    pauses = f"{figures['pauses']} pauses, {figures['hold_share']:.0%} of them holds"
    return {
        f"Accuracy of the pause decision (Sato, Table 3): {pauses}": lines(figures["table_3"]),
        "The tree with feature groups left out (Sato, Table 4)": lines(figures["table_4"]),
    }


def _fit(features: np.ndarray, ends: np.ndarray, weights: np.ndarray) -> DecisionTreeClassifier:
    tree = DecisionTreeClassifier(
        criterion="entropy", max_depth=8, ccp_alpha=_SPLIT_BITS / len(ends), random_state=0
    )
    return tree.fit(features, ends, weights)


def _held_out(
    features: np.ndarray, ends: np.ndarray, weights: np.ndarray, folds: Sequence[Any]
) -> np.ndarray:
    decided = np.zeros_like(ends)
    for train, test in folds:
        decided[test] = _fit(features[train], ends[train], weights[train]).predict(features[test])
    return decided


def _predicted(features: np.ndarray, ends: np.ndarray) -> float:
    """C4.5's own estimate: each leaf's training error, raised to its upper confidence limit."""
    tree = _fit(features, ends, np.ones(len(ends)))
    _, leaf, sizes = np.unique(tree.apply(features), return_inverse=True, return_counts=True)
    errors = np.bincount(leaf, tree.predict(features) != ends)
    limits = beta.ppf(1 - _CONFIDENCE, errors + 1, sizes - errors)
    return round(float(1 - limits @ sizes / len(ends)), 4)
