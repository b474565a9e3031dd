"""Whether to believe the recogniser. Its network fits much other speech to a sentence.

Such a fit matches the sound badly, and tends to be short or broken off. The weights were chosen on
the training speakers of the drink orders and of the other corpora.
"""

from collections.abc import Sequence
from dataclasses import replace

from turnkeeper.words.decoder import Word
from turnkeeper.words.heard import Heard, Parse

# Doubt is in the acoustic score's unit, nats a frame.
STRICT, USUAL, LENIENT = 3.0, 3.6, 6.5  # the most allowed, at a strictness of 1, 0.5 and 0
LETTER, MOST_LETTERS = 0.03, 60  # each takes this much away: a long fit is no accident
LATER_LETTER, SHORT = 0.05, 25  # and each of those past a short sentence this much more
WORST_WORD = 0.025  # for each nat by which one word fits worse than the rest: it stands for another
NOT_WHOLE = 0.6  # this much more is still enough to wait, though not to act


def verified(path: Sequence[Word], heard: Heard, strictness: float) -> Heard:
    fitted = path[: len(path) - heard.after]
    if not fitted:
        return heard
    doubt = -sum(word.score for word in fitted) / sum(word.frames for word in fitted)
    doubt += WORST_WORD * max(-word.score - doubt * word.frames for word in fitted)
    letters = min(sum(len(word.text) for word in fitted), MOST_LETTERS)
    doubt -= LETTER * letters + LATER_LETTER * max(letters - SHORT, 0)
    extreme = STRICT if strictness > 0.5 else LENIENT
    spare = USUAL + (extreme - USUAL) * abs(2 * strictness - 1) - doubt
    if spare < 0:
        return Heard(heard.words, unparsed=len(path), after=len(path))
    return (
        replace(heard, slots={}) if heard.parse is Parse.UNFINISHED and spare < NOT_WHOLE else heard
    )
