"""Fits the numbers between the models' evidence and a wait: the curves, and what context adds.

A model is too sure of itself on speech unlike its own. So these are fitted to speakers that the
encoder has not learnt from, as scored by an SVM and a tree that had never heard their corpus.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from turnkeeper.commands import EXPECTATIONS
from turnkeeper.features.prosody import HOLD_SECONDS
from turnkeeper_export.training.pause.collect import EXPECTED
from turnkeeper_export.training.pause.rows import Rows
from turnkeeper_export.training.pause.waits import Scored, best_curve, boost_for

CORPORA = ("calls", "learners", "dictation", "languages")  # real speech with enough holds
_READ_AT = (0.3, 0.6)  # seconds of mean delay
_DELAYS = (1.4, 0.9, 0.64, 0.5, 0.37, 0.28, 0.22, 0.185, 0.17)  # at each eighth of eagerness
_ACTION, _LISTENING = (0.12, 1.9), (0.42, 1.9)  # seconds: the shortest and longest waits
_END_DELAY = 0.6  # seconds to `turn_end`, before the words hold some turns open
_SURE_ENDS = ((3.0, 0.4), (5.5, 0.25))  # more evidence than the sound alone gives, and its wait
_MARK_RANGE = (-4.0, 3.0)  # log odds of a comma, and of another word
_MARK_SHARE = 0.5  # of the fitted slope: in the engine, the sentence model says much the same
_KIND_DOUBT = 15  # holds at which half of a kind's own shift is believed
_MOST_SHIFT = 1.5


def curves(rows: Rows, unheard: np.ndarray, familiar: np.ndarray) -> dict[str, Any]:
    """Their shapes come from the `unheard` scores. Eagerness is spaced by the mean of both."""
    parts = [part for name in CORPORA if (part := rows.corpus == name).any()]
    strange, known = (
        [Scored.of(rows.where(part), evidence[part]) for part in parts]
        for evidence in (unheard, familiar)
    )
    action = best_curve(strange, _READ_AT, _ACTION)
    boosts = [boost_for([*strange, *known], action, delay) for delay in _DELAYS]
    listening = best_curve(strange, [_END_DELAY], _LISTENING)
    shift = boosts[len(boosts) // 2] - boost_for(known, listening, _END_DELAY)
    listening += [[listening[-1][0] + more, wait] for more, wait in _SURE_ENDS]
    return {
        "action": action,
        "listening": [[round(x + shift, 2), wait] for x, wait in listening],
        "boost": [[step / (len(boosts) - 1), boost] for step, boost in enumerate(boosts)],
    }


def marks(rows: Rows, unheard: np.ndarray, weights: np.ndarray) -> dict[str, Any]:
    """What the reader's odds of a comma and of another word add to the sound's evidence."""
    names: Sequence[str] = ("comma", "word")
    odds = rows.columns([f"reading_{name}" for name in names]).clip(*_MARK_RANGE)
    used = np.isfinite(odds).all(axis=1) & np.isin(rows.corpus, CORPORA)
    table = np.c_[unheard, odds][used]
    own, *slopes = LogisticRegression().fit(table, rows.finished[used], weights[used]).coef_[0]
    means = np.average(odds[used], 0, weights[used])
    return {
        name: [[x, round(float((x - mean) * _MARK_SHARE * slope / own), 2)] for x in _MARK_RANGE]
        for name, slope, mean in zip(names, slopes, means, strict=True)
    }


def kind_shifts(rows: Rows, evidence: np.ndarray) -> dict[str, float]:
    """How much likelier an end is after each kind of question than the evidence says, against
    answers of any kind. A kind with few holds is believed only in part."""
    kinds, real = rows.columns([EXPECTED])[:, 0], rows.gap >= HOLD_SECONDS

    def shift(part: np.ndarray) -> float:
        ends, odds = rows.finished[part].sum(), evidence[part]
        return float(brentq(lambda x: expit(odds + x).sum() + expit(x) - ends - 0.5, -20, 20))

    usual, shifts = shift(real & np.isfinite(kinds)), {}
    for number, kind in enumerate(EXPECTATIONS):
        if holds := ((part := real & (kinds == number)) & ~rows.finished).sum():
            own = (shift(part) - usual) * holds / (holds + _KIND_DOUBT)
            shifts[kind] = round(float(np.clip(own, -_MOST_SHIFT, _MOST_SHIFT)), 2)
    return shifts
