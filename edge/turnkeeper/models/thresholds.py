"""How evidence and eagerness set Zhao's two thresholds. Every number comes from the bundle."""

import math
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from turnkeeper.tuning import tuned

DEFAULT_EAGERNESS = 0.5


@dataclass(frozen=True, slots=True)
class Waits:
    """Seconds of silence."""

    action: float  # before `respond`
    listening: float  # before `turn_end`


@dataclass(frozen=True, slots=True)
class Lean:
    """What something that we know adds to a pause."""

    evidence: float = 0.0  # log odds that the turn is finished
    listening: float = 0.0  # seconds: the least listening threshold

    def __add__(self, other: "Lean") -> "Lean":
        return Lean(self.evidence + other.evidence, max(self.listening, other.listening))


class Curve:
    """Straight lines between points, level beyond the ends."""

    def __init__(self, points: Sequence[Sequence[float]]) -> None:
        self._xs = [float(x) for x, _ in points]
        self._ys = [float(y) for _, y in points]
        if not points or sorted(set(self._xs)) != self._xs:
            raise ValueError("a threshold curve must run from left to right")
        if not all(abs(value) <= 1e6 for value in self._xs + self._ys):
            raise ValueError("a threshold curve must be finite")

    def __call__(self, x: float) -> float:
        right = bisect_right(self._xs, x)
        if right in (0, len(self._xs)):
            return self._ys[min(right, len(self._xs) - 1)]
        share = (x - self._xs[right - 1]) / (self._xs[right] - self._xs[right - 1])
        return self._ys[right - 1] + share * (self._ys[right] - self._ys[right - 1])


_NOTHING = Curve([[0, 0]])


@dataclass(frozen=True, slots=True)
class Wording:
    """From the sentence model's log odds of an end, to a `Lean`."""

    evidence: Curve = _NOTHING
    listening: Curve = _NOTHING

    def lean(self, odds: float | None) -> Lean:
        return Lean() if odds is None else Lean(self.evidence(odds), self.listening(odds))


@dataclass(frozen=True, slots=True)
class Rules:
    """What the context adds to the models' evidence, in their log odds."""

    parses: Mapping[str, Lean] = field(default_factory=dict)  # by the parser's state
    kinds: Mapping[str, Lean] = field(default_factory=dict)  # by what was asked
    one_word: Mapping[str, float] = field(default_factory=dict)  # after `yes_no`, by its category
    guessed: Wording = Wording()  # for PocketSphinx's words
    read: Wording = Wording()  # for the reader's
    told: Wording = Wording()  # for the app's
    trust: Curve = _NOTHING  # the share of `read` that counts, by the reader's confidence
    sound_share: float = 0.0  # of the models' evidence, in whether our reading holds a turn open
    misread_below: float = 0.0  # evidence below which the words get the benefit of the doubt
    marks: Mapping[str, Curve] = field(default_factory=dict)  # by its odds of a comma, and so on
    slot_awaited: float = 0.0  # the slot that was asked for is still empty
    slot_given: float = 0.0
    number_given: Lean = Lean()  # a number has all the digits of a phone number
    cut_in: float = 0.0  # for each time that this person went on after a `respond`
    per_hold_second: float = 0.0  # whoever has paused long in this turn may well do so again
    stirring: float = 0.0  # while a breath or a faint sound is heard
    least_speech: float = 0.0  # from the sound judge, at a pause: no more than this is a noise
    likely_speech: float = 0.0  # enough to interrupt the device
    surely_speech: float = 0.0  # the same of a doubted sound; and no later noise voids the turn
    acknowledgement: float = 0.0  # the judge must be this sure of one: a missed "stop" is worse
    read_word: Curve = _NOTHING  # the reader's say against that judge's, by its confidence
    backchannel: float = -math.inf  # one fits only below this evidence


class Thresholds:
    def __init__(self, spec: Mapping[str, Any]) -> None:
        self.timer_evidence = tuned(float, spec["timer_evidence"])  # when no model answers
        self.rules = tuned(Rules, spec.get("rules", {}))
        self._action, self._listening = Curve(spec["action"]), Curve(spec["listening"])
        self._boost = Curve(spec["boost"])
        self._shortest, self._longest = Curve(spec["shortest"]), Curve(spec["longest"])

    def waits(self, evidence: float, eagerness: float) -> Waits:
        """Eagerness adds to the evidence. At its two ends it also bounds the wait outright, so
        that the knob spans the same delays whatever the model makes of a speaker."""
        boosted = evidence + self._boost(eagerness)
        action = min(
            max(self._action(boosted), self._shortest(eagerness)), self._longest(eagerness)
        )
        return Waits(action, max(self._listening(boosted), action))
