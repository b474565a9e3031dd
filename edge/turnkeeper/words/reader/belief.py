"""Whether a text of the domain is what was said, given that the free reading differs from it.

The weights are log odds, rounded from a logistic regression on the training speakers' drink orders
and calls, and on synthesised requests and near misses.
"""

import re
from difflib import SequenceMatcher
from typing import NamedTuple

from turnkeeper.words.domain.grammar import Words
from turnkeeper.words.reader.sounds import PHONE, Sounds, distance

_PRIOR = -2.7
_A_PHONE, _MOST_PHONES = 0.21, 35  # of the text: a long likeness is no accident
_EXCESS, _ALLOWED = (
    -1.3,
    0.35,
)  # for each phone that the worst stretch is off, past this share of it
_LOSS = -0.17  # for each nat by which the reader finds the text less likely than its own
_UNSURE, _MOST_UNSURE = 0.37, 8.0  # for each nat by which it doubts its own
_AGREED = 2.0  # the recogniser found the same slots
_BROKEN_OFF = -4.0  # the text is neither whole, nor ends on a word that was heard last
# A little sound can carry much meaning. These count against a text that leaves them out.
_DENIALS = "no not don't never without except instead but isn't doesn't didn't won't can't"
_QUESTIONS = "is are was were did does do has have who why when where which"
_NUMBER = re.compile(  # but not those that sound like other words
    "three|five|six|seven|nine|ten|eleven|twelve|twenty|hundred|thousand"
    "|(thir|four?|for|fif|six|seven|eigh|nine)(teen|ty)"
)
_DENIED, _ASKED, _RENUMBERED = -10.0, -4.0, -3.0
_SAME_SOUND = 0.2  # share of its phones by which a stretch may be off, and be only another spelling


class Evidence(NamedTuple):
    loss: float  # nats, as is the next
    unsure: float
    agreed: bool
    broken_off: bool


def belief(text: Words, free: Words, sounds: Sounds, evidence: Evidence) -> float:
    worst, meaning = -float("inf"), 0.0
    for kind, a, b, c, d in SequenceMatcher(None, text, free, autojunk=False).get_opcodes():
        if kind != "equal":
            ours, theirs = sounds.of(text[a:b]), sounds.of(free[c:d])
            off, size = distance(ours, theirs) / PHONE, max(len(ours), len(theirs))
            worst = max(worst, off - _ALLOWED * size)
            if off > _SAME_SOUND * size:
                meaning += _meaning(free[c:d], text[a:b], opens=c == 0)
            if off and any(map(_NUMBER.fullmatch, {*free[c:d]} - {*text[a:b]})):
                meaning += _RENUMBERED
    return (
        _PRIOR
        + _A_PHONE * min(len(sounds.of(text)), _MOST_PHONES)
        + _EXCESS * max(worst, -_ALLOWED * _MOST_PHONES)
        + _LOSS * evidence.loss
        + _UNSURE * min(evidence.unsure, _MOST_UNSURE)
        + _AGREED * evidence.agreed
        + _BROKEN_OFF * evidence.broken_off
        + meaning
    )


def _meaning(lost: Words, instead: Words, opens: bool) -> float:
    denied = {*lost}.difference(instead).intersection(_DENIALS.split())
    asked = opens and lost[:1] and lost[0] in _QUESTIONS.split()
    return _DENIED * bool(denied) + _ASKED * bool(asked)
