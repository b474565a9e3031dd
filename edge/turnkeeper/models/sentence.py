"""Whether the words so far are a finished sentence, by a small recurrent network."""

from collections.abc import Mapping, Sequence

import numpy as np

from turnkeeper.features.lexical import category
from turnkeeper.runtime import session

RECENT = 16  # words
START, UNKNOWN = "<start>", "<unknown>"
_MOST_DIGITS = 17  # a card's number has sixteen
_ENGLISH_WORDS = 8  # the last so many must be mostly ones that it knows
_MORE_DIGITS = {"double": 1, "triple": 2, "hundred": 2}
_DOUBLE_FIGURES = ("ten", "eleven", "twelve", "teen", "ty")


def tokens(words: Sequence[str]) -> list[str]:
    """A digit in a long number stands for its place, so that the network need not count."""
    named, digits, before = [START], 0, ""
    for word in words:
        kind = category(word)
        if kind == "digit":  # "fifty" and "hundred" have made room for what follows them
            digits += not before.endswith(("ty", "hundred"))
        elif kind == "number" and word.endswith(_DOUBLE_FIGURES):
            digits += 2 * (before != "hundred")
        elif word in _MORE_DIGITS:
            digits += _MORE_DIGITS[word]
        elif kind != "filler":
            digits = 0
        counted = digits > 2 and kind == "digit"
        named.append(f"<digit {min(digits, _MOST_DIGITS)}>" if counted else word)
        before = word
    return named


def number(token: str, vocabulary: Mapping[str, int]) -> int:
    """An unknown word is known by its ending, if that is a common one."""
    for form in (token, f"-{token[-3:]}", f"-{token[-2:]}", f"-{token[-1:]}"):
        if form in vocabulary:
            return vocabulary[form]
    return vocabulary[UNKNOWN]


class Sentences:
    def __init__(self, network: bytes, vocabulary: bytes) -> None:
        self._network = session(network)
        self._vocabulary = {word: at for at, word in enumerate(vocabulary.decode().splitlines())}

    def __call__(self, words: Sequence[str]) -> float | None:
        """Log odds that the turn ends after these words. `None` if they are not English."""
        recent = tokens(words[-2 * RECENT :])[-RECENT:]
        last = recent[-min(_ENGLISH_WORDS, len(words)) :]
        if not words or 2 * sum(token in self._vocabulary for token in last) <= len(last):
            return None
        numbers = np.array([number(token, self._vocabulary) for token in recent], np.float32)
        return float(self._network.run(None, {"words": numbers})[0].item())
