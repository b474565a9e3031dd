"""How differently two texts sound. The reader spells by ear: "rose" for "roast"."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

import numpy as np

from turnkeeper.words.dictionary import CODES, VOWELS, coded
from turnkeeper.words.letters import guessed

# Costs are in tenths of a phone. Taking one phone for another costs less within these groups.
PHONE = 10
_ALIKE = {
    6: (VOWELS, "P T K", "B D G", "F TH S HH", "V DH Z B", "L R W", "L OW", "L N", "M B", "CH T"),
    4: ("P B F", "T D", "K G", "F V", "M N NG", "SH CH JH ZH", "SH S", "R ER", "Y IY", "D DH"),
    3: ("S Z", "AH IH EH", "IH IY", "AA AO AH", "AE EH", "AH ER", "OW AO", "UH UW", "EY EH"),
}
_FAINT, _FAINTLY = "AH IH HH T D R L Y W", 6  # these are often added or lost
_ALIKE_A_PHONE = 3  # between two spellings of one word
_NEVER = 1000
_STARTS = 1024  # a cost is multiplied by this, so that it can carry the place where it began


def _costs() -> tuple[np.ndarray, np.ndarray]:
    """Of swapping two phones, and of adding or losing one. Code 0 pads a short word."""
    swap, extra = np.full((len(CODES) + 1,) * 2, PHONE), np.full(len(CODES) + 1, PHONE)
    for cost, groups in _ALIKE.items():
        for group in groups:
            swap[np.ix_(list(coded(group)), list(coded(group)))] = cost
    np.fill_diagonal(swap, 0)
    extra[list(coded(_FAINT))] = _FAINTLY
    swap[0], extra[0] = _NEVER, 0
    return swap.astype(np.int32), extra.astype(np.int32)


SWAP, EXTRA = _costs()


class Sounds:
    """A domain's words have their own pronunciations, and the others are guessed."""

    def __init__(self, known: Mapping[str, bytes]) -> None:
        self._known = known
        self._guessed = lru_cache(1024)(lambda word: coded(guessed(word)))
        self._guessed("ready")  # loads the rules

    def of(self, words: Iterable[str]) -> bytes:
        return b"".join(self._known.get(word) or self._guessed(word) for word in words)

    def alike(self, one: str, other: str) -> bool:
        ours, theirs = self.of([one]), self.of([other])
        return one == other or distance(ours, theirs) <= _ALIKE_A_PHONE * len(ours)


def table(sounds: Sequence[bytes]) -> np.ndarray:
    """A column of phones for each."""
    padded = np.array(sounds, bytes)
    return np.ascontiguousarray(padded.view(np.uint8).reshape(-1, padded.itemsize).T)


def distance(one: bytes, other: bytes) -> int:
    """The cost of the cheapest edits that turn one into the other."""
    return int(align(table([one]), other, anywhere=False)[0][-1, 0])


def align(words: np.ndarray, heard: bytes, anywhere: bool = True) -> tuple[np.ndarray, np.ndarray]:
    """For each place in `heard` and each word of a table: the cost of the word if it ends there,
    and where it then starts."""
    phones = np.frombuffer(heard, np.uint8)
    passed = np.r_[0, EXTRA[phones].cumsum()].astype(np.int32)[:, None] * _STARTS
    swaps, extras = (SWAP[:, phones] - EXTRA[phones]).T * _STARTS, EXTRA * _STARTS
    # Less what it costs to pass every phone, so that passing one is a running minimum.
    rows = (np.arange(len(passed), dtype=np.int32)[:, None] - passed) * anywhere
    for column in words[: np.count_nonzero(words.any(axis=1))]:
        matched = rows[:-1] + swaps[:, column]
        rows = rows + extras[column]
        np.minimum(rows[1:], matched, out=rows[1:])
        np.minimum.accumulate(rows, out=rows)
    return np.divmod(rows + passed, _STARTS)
