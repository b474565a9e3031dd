"""Fits one level's SVM and tree, and how the two combine."""

import zlib
from dataclasses import dataclass

import numpy as np
from scipy.special import logit
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

from turnkeeper.features import lexical
from turnkeeper.features.row import LEVELS, SOUND, WORDS
from turnkeeper.models.scorers import TREE_LIMIT
from turnkeeper_export.training.pause.rows import Rows
from turnkeeper_export.training.pause.svm import ReducedSvm

FOLDS = 4
# More support vectors, or a narrower kernel, gain nothing on speakers who were held out.
_SUPPORT = {"full": 1400, "encoder": 1400, "words": 500, "sound": 500}
_COST = 0.3  # with a wide kernel: a closer fit wins on our corpora and loses on any other
# Each part's share of the kernel's distance, with the encoder and without it.
_SPREAD = {
    True: {"sound": 0.02, "words": 0.025, "encoder": 0.2},
    False: {"sound": 0.4, "words": 0.15},
}
# The parser's state reaches the thresholds by rule, and only the tree sees it as a feature.
_TREE_ONLY = (*lexical.UNDERSTANDING, *lexical.UNDERSTANDING_CHANGE)
_LEAST_TREE_WEIGHT = 0.15  # beside the encoder it would get none, and it alone sees that state
_TREE_ROWS = 12_000  # a pruned tree has stopped changing by then


@dataclass(frozen=True)
class Fitted:
    names: tuple[str, ...]
    svm: ReducedSvm
    tree: DecisionTreeClassifier
    blend: tuple[float, float, float]  # the SVM's weight, the tree's, and a bias
    held_out: np.ndarray  # each row's evidence from models that never saw its speaker

    def evidence(self, features: np.ndarray) -> np.ndarray:
        scores = _scores(self.svm.decision_function(features), self.tree, features)
        return np.asarray(scores @ self.blend[:2] + self.blend[2])


def balance(rows: Rows, shares: dict[str, float]) -> np.ndarray:
    """Row weights that give each corpus its share, half to ends and half to pauses.

    Otherwise a model learns to name the corpus. A longer pause weighs more, since only a long
    one can be cut into.
    """
    weights = np.where(rows.finished, 1, np.clip(rows.gap / 0.25, 0.4, 1.5))
    for corpus in np.unique(rows.corpus):
        for finished in (False, True):
            part = (rows.corpus == corpus) & (rows.finished == finished)
            weights[part] *= shares[corpus] / max(weights[part].sum(), 1e-9)
    return np.asarray(weights / weights.mean())


def folds(rows: Rows) -> np.ndarray:
    """Whole groups, dealt in turn within each corpus, so that a small corpus reaches every fold."""
    fold = np.zeros(len(rows), int)
    for corpus in np.unique(rows.corpus):
        part = rows.corpus == corpus
        fold[part] = np.unique(rows.group[part], return_inverse=True)[1] % FOLDS
    return fold


def judging(level: str, rows: Rows) -> np.ndarray:
    """The rows that nothing in this level has learnt, once their fold is held out."""
    return rows.unheard | ("encoder" not in LEVELS[level])


def fit_tree(
    features: np.ndarray, labels: np.ndarray, weights: np.ndarray
) -> DecisionTreeClassifier:
    """Entropy splits and pruning, as in the C4.5 that Sato used."""
    tree = DecisionTreeClassifier(
        criterion="entropy",
        max_depth=8,
        min_weight_fraction_leaf=0.005,
        ccp_alpha=1e-3,
        random_state=0,
    )
    used = np.flatnonzero(weights)
    used = used[:: len(used) // _TREE_ROWS + 1]
    return tree.fit(features[used], labels[used], weights[used])


def fit_level(level: str, rows: Rows, weights: np.ndarray, fold: np.ndarray) -> Fitted:
    """`rows` must all have what the level needs."""
    names = rows.names_of(level)
    features, labels = rows.columns(names), rows.finished
    svm = ReducedSvm(_scale(names, features, weights), _SUPPORT[level], _COST)
    basis = svm.prepare(features, weights, _priority(rows))
    scores = np.zeros((len(rows), 2))
    for number in np.unique(fold):
        held = fold == number
        decisions = basis[held] @ svm.solve(basis, labels, weights * ~held)
        scores[held] = _scores(
            decisions, fit_tree(features, labels, weights * ~held), features[held]
        )
    blend = _blend(scores, labels, weights * judging(level, rows))
    svm.adopt(svm.solve(basis, labels, weights))
    tree = fit_tree(features, labels, weights)
    return Fitted(names, svm, tree, blend, scores @ blend[:2] + blend[2])


def _blend(
    scores: np.ndarray, labels: np.ndarray, weights: np.ndarray
) -> tuple[float, float, float]:
    """A logistic regression on held-out scores, in which the tree keeps a say."""
    svm, tree = LogisticRegression().fit(scores, labels, weights).coef_[0]
    mix = np.array([svm, max(tree, _LEAST_TREE_WEIGHT)])
    fitted = LogisticRegression().fit(scores @ mix[:, None], labels, weights)
    svm, tree = (mix * fitted.coef_[0, 0]).tolist()
    return svm, tree, float(fitted.intercept_[0])


def _scores(
    decisions: np.ndarray, tree: DecisionTreeClassifier, features: np.ndarray
) -> np.ndarray:
    share = np.clip(tree.predict_proba(features)[:, 1], TREE_LIMIT, 1 - TREE_LIMIT)
    return np.stack([decisions, logit(share)], axis=1)


def _scale(names: tuple[str, ...], features: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Sound is standardised. Words and the encoder's components keep their relative sizes, so
    that a rare category or a faint component is not blown up."""
    variance = np.average((features - np.average(features, 0, weights)) ** 2, 0, weights)
    parts = np.array(
        ["sound" if n in SOUND else "words" if n in WORDS else "encoder" for n in names]
    )
    least = np.select([parts == "sound", parts == "words"], [1e-6, 0.25], np.inf)
    scale = np.where(parts == "encoder", 1, np.maximum(variance, least) ** -0.5)
    scale[np.isin(names, _TREE_ONLY)] = 0
    for part, spread in _SPREAD["encoder" in parts].items():
        total = (variance * scale**2)[parts == part].sum()
        scale[parts == part] *= np.sqrt(spread / max(total, 1e-9))
    return scale.astype(np.float32)


def _priority(rows: Rows) -> np.ndarray:
    keys = (zlib.crc32(row.tobytes()) for row in rows.columns(SOUND))
    return (np.fromiter(keys, float, len(rows)) + 0.5) / 2**32
