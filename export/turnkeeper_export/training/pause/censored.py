"""Pauses that the device broke into: they lasted at least so long, and no more is known.

Taking them for ends would teach a model its own cut-ins. Leaving them out is no better: a quick
device hides just the ends that the model was sure of, and those that remain look like holds. So
each is completed by its probability, which is one step of EM for censored data.

Until then, such a pause has minus the silence that was heard for its gap.
"""

from dataclasses import replace

import numpy as np
from scipy.special import expit, logit

from turnkeeper.features.prosody import HOLD_SECONDS
from turnkeeper.models.model import Model
from turnkeeper_export.corpus.turns import CorpusTurn
from turnkeeper_export.training.pause.collect import turn_rows
from turnkeeper_export.training.pause.rows import Rows
from turnkeeper_export.work import ModelName

_PRIOR_STEPS = 20  # of EM for the share of ends, which has settled long before


def rows_of(model: ModelName, turn: CorpusTurn, read: bool = False) -> Rows:
    """A turn's pauses, with the last one censored if nothing shows that it was the end."""
    silence = turn.recorded[1] - turn.end
    if not (turn.open_end and HOLD_SECONDS <= silence < np.inf):
        return turn_rows(model, turn, read)
    rows = turn_rows(model, replace(turn, open_end=False), read)
    return replace(rows, gap=np.where(rows.finished, np.float32(-silence), rows.gap))


def completed(rows: Rows, known: Rows, start: Model) -> Rows:
    """`known` are the rows that `start` was fitted to: they say how long holds last."""
    censored = rows.gap < 0
    if not censored.any():
        return rows
    silence = -rows.gap[censored]
    gaps = np.sort(known.gap[~known.finished])
    outlast = (len(gaps) - np.searchsorted(gaps, silence) + 1) / (len(gaps) + 1)
    # The models' evidence is for even odds, and these speakers have odds of their own.
    odds, share = evidence(rows.where(censored), start) - np.log(outlast), 0.5
    for _ in range(_PRIOR_STEPS):
        finished = expit(odds + logit(share))
        share = (rows.finished.sum() + finished.sum() + 1) / (len(rows) + 2)
    gap = rows.gap.copy()
    gap[censored] = np.where(np.random.default_rng(0).random(len(odds)) < finished, np.inf, silence)
    return replace(rows, gap=gap)


def evidence(rows: Rows, model: Model) -> np.ndarray:
    """Each row's, from the best-informed level that can score it, as in the engine."""
    scores, waiting = np.zeros(len(rows)), np.ones(len(rows), bool)
    for scorer in model.scorers:
        table = rows.columns(model.bundle.manifest["levels"][scorer.level]["features"])
        for index in np.flatnonzero(waiting & np.isfinite(table).all(axis=1)):
            scores[index], waiting[index] = scorer.score(table[index, None]).evidence, False
    return scores
