"""Where in the free reading each of a domain's words may have been said."""

from bisect import bisect_left
from collections.abc import Iterable

import numpy as np

from turnkeeper.words.domain.grammar import Grammar
from turnkeeper.words.reader.sounds import PHONE, SWAP, Sounds, align, table

_A_PHONE, _A_WORD = 6, 3  # what a word may cost and still be there
_GUESSED = 6  # tenths of its cost remain if the recogniser heard the word too
_LONG_LIST = 300  # first words. Of all such lists, only so many words are compared in full
_CLOSE = 4  # phones that differ by no more count as the same, in choosing those

Spots = dict[str, list[tuple[int, int]]]  # by word: the phone before which it ends, and its cost


class Spotter:
    def __init__(self, grammar: Grammar, sounds: Sounds) -> None:
        phrases = {" ".join(phrase) for phrase in grammar.skip_phrases}
        self._words = sorted(grammar.sounds.keys() | phrases)
        self._known = grammar.sounds
        self._table = table([sounds.of(word.split()) for word in self._words])
        self._lengths = np.count_nonzero(self._table, axis=0)
        common = phrases | _outside_long_lists(grammar)
        self._always = np.array([word in common for word in self._words])

    def __call__(self, heard: bytes, guess: Iterable[str]) -> list[Spots]:
        """By the phone at which they start. The recogniser's `guess` speaks for its words."""
        guessed = np.zeros(len(self._words), bool)
        guessed[[bisect_left(self._words, word) for word in guess if word in self._known]] = True
        chosen = self._likely(heard, self._always | guessed)
        costs, starts = align(self._table[:, chosen], heard)
        costs = np.where(guessed[chosen], costs * _GUESSED // PHONE, costs)
        ends, columns = np.nonzero(costs <= _A_PHONE * self._lengths[chosen] + _A_WORD)
        spots: list[Spots] = [{} for _ in costs]
        found = starts[ends, columns], chosen[columns], ends, costs[ends, columns]
        for start, word, end, cost in zip(*(part.tolist() for part in found), strict=True):
            if end > start:
                spots[start].setdefault(self._words[word], []).append((end, cost))
        return spots

    def _likely(self, heard: bytes, always: np.ndarray) -> np.ndarray:
        """The words with the largest share of their pairs of phones among those heard."""
        if always.all():
            return np.arange(len(self._words))
        phones = np.frombuffer(heard, np.uint8)
        likeness = np.maximum(1 - SWAP[:, phones] / (2 * _CLOSE), 0).astype(np.float32)
        pairs = (likeness[:, None, :-1] * likeness[None, :, 1:]).max(axis=2, initial=0)
        shares = pairs[self._table[:-1], self._table[1:]].sum(axis=0) / self._lengths
        order = np.argsort(-(shares + always), kind="stable")
        return order[: np.count_nonzero(always) + _LONG_LIST]


def _outside_long_lists(grammar: Grammar) -> set[str]:
    reached, seen = [0, *grammar.answers.values()], set()
    words: set[str] = set()
    for at in reached:  # the list grows as it is read
        node = grammar.nodes[at]
        if at not in seen and len(node.words) <= _LONG_LIST:
            seen.add(at)
            words.update(node.words)
            reached += [*node.words.values(), *node.jumps]
            reached += [to for call in node.calls for to in (call.entry, call.resume)]
    return words
