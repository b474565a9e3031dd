"""What the words say of whether the sentence is finished, where no domain can tell."""

from collections.abc import Callable, Sequence

from turnkeeper.engine.turn import Turn
from turnkeeper.models.thresholds import Lean, Rules

_BROKEN_OFF = (",", "-", "...", "\u2026", "\u2014")  # as a recogniser writes a sentence that hangs
_HANGING = -10.0  # log odds of an end after those


def by_wording(turn: Turn, sentence: Callable[[Sequence[str]], float | None], rules: Rules) -> Lean:
    """The better the recogniser, the more its words count. Ours makes English of any language,
    but is unsure of it."""
    odds, reading = sentence(turn.heard.words), turn.reading
    if turn.told is not None:
        return rules.told.lean(_HANGING if turn.told.endswith(_BROKEN_OFF) else odds)
    if not reading:
        return rules.guessed.lean(odds)
    lean, trust = rules.read.lean(odds), rules.trust(reading.confidence)
    marks = sum(curve(getattr(reading.ending, mark)) for mark, curve in rules.marks.items())
    return Lean(trust * lean.evidence + marks, trust * lean.listening)
