"""Fits the curves from evidence to waits, by simulating the timers on scored pauses."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from turnkeeper.features.prosody import HOLD_SECONDS
from turnkeeper.models.thresholds import DEFAULT_EAGERNESS, Curve
from turnkeeper_export.training.pause.rows import Rows

Points = list[list[float]]
Wait = Callable[[np.ndarray], np.ndarray]  # from evidence to seconds

_OVERHEAD = 0.05  # seconds that voice activity, breaths and missed turns add to the mean delay
_BLUR = 0.025  # seconds: a pause might as well have been this much longer
_BOOSTS = np.linspace(-6, 6, 41)[:, None]
_KNOTS = np.array([-6, -4, -2.5, -1.5, -0.75, 0, 0.75, 1.5])
_TRIES = 400
_STEEPER, _SOONER = np.arange(1, 2.3, 0.125), np.arange(0, 2.6, 0.125)  # that a household may get
_LEAST_GAIN = 0.02  # seconds
_RISK = 1 / 500  # more cut-ins a turn, that a household may be expected to get
_MOST_RISK = 0.1  # more for each hold, however seldom they pause: they have guests


@dataclass(frozen=True)
class Scored:
    """The evidence at each end, and at each pause that the speaker ended, with its length."""

    ends: np.ndarray
    pauses: np.ndarray
    gaps: np.ndarray

    @classmethod
    def of(cls, rows: Rows, evidence: np.ndarray) -> Self:
        return cls(evidence[rows.finished], evidence[~rows.finished], rows.gap[~rows.finished])

    def delay(self, wait: Wait) -> np.ndarray:
        return np.asarray(wait(self.ends).mean(-1) + _OVERHEAD)

    @property
    def holds(self) -> int:
        return int((self.gaps >= HOLD_SECONDS).sum())

    def cut_ins(self, wait: Wait) -> np.ndarray:
        """For each hold."""
        cuts = expit((self.gaps - wait(self.pauses)) / _BLUR).sum(-1)
        return np.asarray(cuts / max(self.holds, 1))


def best_curve(
    sets: Sequence[Scored], delays: Sequence[float], limits: tuple[float, float]
) -> Points:
    """The shape that cuts in least at those mean delays, when each set may shift it as it likes.
    It falls from the second of `limits` to the first, in seconds."""

    def points(steps: np.ndarray) -> Points:
        shares = np.cumsum(np.exp(np.r_[steps, -np.inf][::-1]))[::-1]
        return np.c_[_KNOTS, np.interp(shares, [0, shares[0]], limits)].round(3).tolist()

    def cut_ins(steps: np.ndarray) -> np.ndarray:
        wait = waiting(points(steps), _BOOSTS)
        return np.array(
            [np.interp(delays, s.delay(wait)[::-1], s.cut_ins(wait)[::-1]) for s in sets]
        )

    straight = np.log(np.diff(_KNOTS))
    before = cut_ins(straight) + 0.01
    options = {"maxfev": _TRIES, "xtol": 0.05}
    best = minimize(
        lambda x: (cut_ins(x) / before).mean(), straight, method="Powell", options=options
    )
    return points(best.x)


def boost_for(sets: Sequence[Scored], curve: Points, delay: float) -> float:
    """What to add to the evidence for that mean delay."""
    delays = np.mean([each.delay(waiting(curve, _BOOSTS)) for each in sets], axis=0)
    return round(float(np.interp(delay, delays[::-1], _BOOSTS[::-1, 0])), 2)


def waiting(curve: Points, boost: float | np.ndarray) -> Wait:
    xs, ys = np.array(curve).T
    return lambda evidence: np.interp(evidence + boost, xs, ys)


def brisker(spec: Mapping[str, Any], own: Scored, others: Scored) -> tuple[Points, Points] | None:
    """The action and listening curves for people who seldom pause, or `None` if they gain nothing.

    Waits get shorter where these people's turns end, and longer where only holds fall. None more of
    their own pauses may be cut into. Those are few, so the holds of `others` give the risk to the
    ones that are yet to come.
    """
    boost = Curve(spec["boost"])(DEFAULT_EAGERNESS)
    half_a_cut_in = 0.5 / max(own.holds, 1)
    risk = min(_RISK * len(own.ends) / (own.holds + 1), _MOST_RISK)

    def best(curve: Points) -> tuple[float, Points]:
        now, found = waiting(curve, boost), []
        most = own.cut_ins(now) + half_a_cut_in, others.cut_ins(now) + risk
        for steeper, sooner in product(_STEEPER.tolist(), _SOONER.tolist()):
            moved = [[round((x - boost - sooner) / steeper + boost, 3), y] for x, y in curve]
            wait = waiting(moved, boost)
            if own.cut_ins(wait) <= most[0] and others.cut_ins(wait) <= most[1]:
                found.append((float(own.delay(now) - own.delay(wait)), moved))
        return max(found, default=(0.0, curve))

    (gain, action), (later_gain, listening) = best(spec["action"]), best(spec["listening"])
    return (action, listening) if max(gain, later_gain) >= _LEAST_GAIN else None
