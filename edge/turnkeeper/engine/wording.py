"""What the words say of whether the sentence is finished, where no domain can tell."""

from collections.abc import Callable, Sequence

from turnkeeper.engine.turn import Turn
from turnkeeper.features.lexical import category
from turnkeeper.models.thresholds import Lean, Rules

_BROKEN_OFF = (",", "-", "...", "\u2026", "\u2014")  # as a recogniser writes a sentence that hangs
_HANGING = -10.0  # log odds of an end after those
# The reader expects a whole sentence, so it writes these for a last word that leads on.
_MISREAD = {"there": "the", "her": "the", "eh": "a", "ah": "a", "too": "to"}
_BEFORE_THERE = ("you", "hi", "hello", "hey", "over")  # after these it is no misreading


def by_wording(
    turn: Turn, sound: float, sentence: Callable[[Sequence[str]], float | None], rules: Rules
) -> Lean:
    """The better the recogniser, the more its words count. Ours makes English of any language,
    but is unsure of it. `sound` is the models' evidence, which settles a doubtful wording."""
    words, reading = turn.heard.words, turn.reading
    odds = sentence(words)
    if turn.told is not None:
        return rules.told.lean(_HANGING if turn.told.endswith(_BROKEN_OFF) else odds)
    if not reading:
        return rules.guessed.lean(odds)
    doubtful = sound < rules.misread_below
    if doubtful and len(words) > 1 and words[-1] in _MISREAD and words[-2] not in _BEFORE_THERE:
        odds = sentence((*words[:-1], _MISREAD[words[-1]]))
    elif not doubtful and _dictated(words):  # the reader drops digits, so it cannot count them
        odds = None
    lean, trust = rules.read.lean(odds), rules.trust(reading.confidence)
    held = rules.read.lean(None if odds is None else odds + rules.sound_share * sound).listening
    marks = sum(curve(getattr(reading.ending, mark)) for mark, curve in rules.marks.items())
    return Lean(trust * lean.evidence + marks, trust * held)


def _dictated(words: Sequence[str]) -> bool:
    """They end in a number, or in something spelled."""
    last = [category(word) for word in words[-2:]]
    return "letter" in last or last[-1:] in (["digit"], ["number"])
