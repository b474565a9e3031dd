"""Refits a bundle's pause models to a user's corpus, wherever that makes them better."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from zipfile import BadZipFile

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs
from sklearn.metrics import roc_auc_score

from turnkeeper.errors import TurnkeeperError
from turnkeeper.features.prosody import HOLD_SECONDS
from turnkeeper.models.bundle import Bundle
from turnkeeper.models.model import Model
from turnkeeper.models.scorers import Scorer
from turnkeeper.models.thresholds import DEFAULT_EAGERNESS, Curve
from turnkeeper_export.training.draft import Draft
from turnkeeper_export.training.pause import rows as stored
from turnkeeper_export.training.pause.censored import completed, evidence
from turnkeeper_export.training.pause.fit import Fitted, balance, fit_level, folds, judging
from turnkeeper_export.training.pause.rows import Rows
from turnkeeper_export.training.pause.waits import Scored, brisker, waiting

LEAST_EXAMPLES = 20  # of holds and of ends: with fewer, a better model cannot be told from luck
MAX_ROWS = 40_000  # kept in a bundle, and fitted to from each side
MAX_TURNS = 12_000  # of a user's, which give about so many rows
_WAIT_ROWS = 6000  # of a bundle's, which stand in for the holds that a household lacks
_THREADS = 4  # one for each level; more would only take memory
_HALF_SAY = 75  # holds at which the user's rows weigh half as much as the bundle's together


@dataclass(frozen=True)
class Verdict:
    """One level's `misranked` on speakers that it has not heard."""

    level: str
    before: float
    after: float

    @property
    def refitted(self) -> bool:
        return self.after <= self.before


def stored_rows(bundle: Bundle) -> Rows:
    """The pauses that a bundle was fitted to."""
    if stored.IN_BUNDLE not in bundle.files:
        raise TurnkeeperError(f"{bundle.label}: this bundle keeps no training rows")
    try:
        return Rows.from_bytes(bundle.read(stored.IN_BUNDLE))
    except (ValueError, KeyError, EOFError, BadZipFile) as error:
        raise bundle.damaged(f"its training rows do not load ({error})") from error


def examples(rows: Rows) -> tuple[int, int]:
    """How many holds and how many ends. Most pauses that the device broke into are ends."""
    holds = (rows.gap >= HOLD_SECONDS) & ~rows.finished
    return int(holds.sum()), int((rows.finished | (rows.gap < 0)).sum())


def minutes_wanted(rows: Rows, minutes: float) -> int:
    """About how much more to record, at the rate so far; 0 if there is enough."""
    scarcest = min(examples(rows))
    if scarcest >= LEAST_EXAMPLES:
        return 0
    return (
        math.ceil(max(minutes, 0.2) * (LEAST_EXAMPLES / max(scarcest, 1) - 1)) if scarcest else 10
    )


def refit(draft: Draft, start: Model, new: Rows) -> Iterator[Verdict]:
    """Fit each of `start`'s levels to its own rows and `new`. `draft` gets those that gain."""
    old = stored_rows(start.bundle)
    new = completed(_capped(new, MAX_ROWS).only(old.names), old, start)
    shares = _shares(draft.manifest["shares"], old, new)
    rows = Rows.from_bytes(Rows.join([old, new]).to_bytes())  # as a later refit will find them
    is_new, changed = np.arange(len(rows)) >= len(old), False
    threads = Parallel(min(effective_n_jobs(None), _THREADS), "threading", return_as="generator")
    jobs = (delayed(_refit_level)(start, s, rows, is_new, shares) for s in start.scorers)
    for verdict, fitted in filter(None, threads(jobs)):
        if verdict.refitted:
            usable = rows.where(rows.has_level(verdict.level))
            draft.put(verdict.level, fitted, usable.columns(fitted.names))
            changed = True
        yield verdict
    if changed:
        draft.files[stored.IN_BUNDLE] = _capped(rows, MAX_ROWS).to_bytes()
        draft.manifest["shares"] = shares


def refit_waits(draft: Draft, start: Model, new: Rows) -> tuple[float, float] | None:
    """For speakers with too few holds to learn from. Gives by how many seconds their `respond`
    and their `turn_end` now come sooner, or `None` if `draft` stays as it was."""
    old, spec = stored_rows(start.bundle), draft.manifest["thresholds"]
    old = _capped(old.where(old.unheard), _WAIT_ROWS)
    new = completed(new, old, start)
    own, others = (Scored.of(rows, evidence(rows, start)) for rows in (new, old))
    if not (curves := brisker(spec, own, others)):
        return None
    boost, gains = Curve(spec["boost"])(DEFAULT_EAGERNESS), []
    for name, curve in zip(("action", "listening"), curves, strict=True):
        gains.append(
            float(own.delay(waiting(spec[name], boost)) - own.delay(waiting(curve, boost)))
        )
        spec[name] = curve
    return gains[0], gains[1]


def fit_levels(draft: Draft, rows: Rows, levels: Sequence[str]) -> dict[str, float]:
    """Fit from `rows` alone, and keep them in the draft. Gives each level's `misranked`."""
    draft.files[stored.IN_BUNDLE] = _capped(rows, MAX_ROWS).to_bytes()
    rows, errors = Rows.from_bytes(draft.files[stored.IN_BUNDLE]), {}
    for level in levels:
        usable = rows.where(rows.has_level(level))
        weights = balance(usable, draft.manifest["shares"])
        fitted = fit_level(level, usable, weights, folds(usable))
        draft.put(level, fitted, usable.columns(fitted.names))
        errors[level] = misranked(usable, fitted.held_out, weights * judging(level, usable))
    return errors


def misranked(rows: Rows, evidence: np.ndarray, weights: np.ndarray) -> float:
    """How often a pause inside a turn outscores an end. Eagerness cannot mend this."""
    return round(1 - float(roc_auc_score(rows.finished, evidence, sample_weight=weights)), 5)


def _refit_level(
    start: Model, scorer: Scorer, rows: Rows, is_new: np.ndarray, shares: dict[str, float]
) -> tuple[Verdict, Fitted] | None:
    """`None` if the new rows cannot judge this level."""
    level, usable, manifest = scorer.level, rows.has_level(scorer.level), start.bundle.manifest
    rows, is_new = rows.where(usable), is_new[usable]
    fold, new = folds(rows), rows.where(is_new)
    if new.finished.all() or not new.finished.any():
        return None
    fitted = fit_level(level, rows, balance(rows, shares), fold)
    if np.isin(new.group, rows.group[~is_new]).any():
        # The start has heard these speakers, so judge it as it would be without each fold's.
        weights = np.full(len(rows), 1e-9)
        weights[~is_new] = balance(rows.where(~is_new), manifest["shares"])
        before = fit_level(level, rows, weights, fold).held_out[is_new]
    else:
        table = new.columns(manifest["levels"][level]["features"])
        before = np.array([scorer.score(row[None]).evidence for row in table])
    judged = balance(new, shares)
    after = fitted.held_out[is_new]
    return Verdict(level, misranked(new, before, judged), misranked(new, after, judged)), fitted


def _shares(shares: dict[str, float], old: Rows, new: Rows) -> dict[str, float]:
    """The more holds the user brings, the more say their corpora get. Speakers that the bundle
    has heard teach it little, so they can only double their share: more costs everyone else."""
    corpora = np.unique(new.corpus).tolist()
    others = sum(share for corpus, share in shares.items() if corpus not in corpora) or 1

    def say(rows: Rows) -> float:
        holds = examples(rows)[0]
        return others * holds / (holds + _HALF_SAY) / len(corpora)

    most, unheard = say(new), say(new.where(~np.isin(new.group, old.group)))
    had = {corpus: shares.get(corpus, 0) for corpus in corpora}
    return shares | {name: max(min(most, 2 * had[name] + unheard), had[name]) for name in had}


def _capped(rows: Rows, most: int) -> Rows:
    """An even sample, in which the biggest corpora give way first."""
    _, corpus, sizes = np.unique(rows.corpus, return_inverse=True, return_counts=True)
    rank = np.random.default_rng(0).random(len(rows)) * sizes[corpus]
    return rows.where(np.sort(np.argsort(rank)[:most]))
