"""The texts of a domain that sound most like the free reading: a beam search, phone by phone."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate
from operator import itemgetter

from turnkeeper.words.domain.grammar import ANY_WORD, SENTENCE_START, Call, Grammar, Place, Words
from turnkeeper.words.domain.parser import LEADING
from turnkeeper.words.domain.paths import Walker
from turnkeeper.words.reader.sounds import EXTRA, Sounds, distance
from turnkeeper.words.reader.spotter import Spots, Spotter

# Costs are in tenths of a phone.
_BEAM, _WIDTH = 16, 35  # texts at a phone, and how far behind the best
_AT_A_PLACE = 3  # texts, with other values, that have reached the same place in the domain
_HOPELESS, _HOPELESS_A_PHONE = 35, 4  # past these, the search gives up
_WILD = 3  # for each phone that a wildcard takes, so that a template's own word is preferred
_PASSED = 2  # more for a phone that no word has
_SKIPPED = 3  # times the cost of a skip word, which would otherwise soak up any other
_KEPT = 512  # places whose ways on are remembered
_MOST_WAYS = 300  # on from one place

Near = tuple[int, Words]  # a text and its cost
Column = dict[tuple[Place, Words], Near]  # those that end at one phone, by their values' words
Way = tuple[dict[str, int], Call | None, Words, int]  # a node's arcs, after any unheard small word


class Nearest:
    def __init__(self, grammar: Grammar, walker: Walker, sounds: Sounds) -> None:
        self._grammar, self._walker, self._sounds = grammar, walker, sounds
        self._spotter = Spotter(grammar, sounds)
        self._skips = [" ".join(phrase) for phrase in grammar.skip_phrases]
        self._unheard = {word: distance(sounds.of([word]), b"") for word in sorted(LEADING)}
        self._ways = lru_cache(_KEPT)(self._find_ways)

    def __call__(self, free: Words, guess: Words, expected: str | None) -> list[list[Near]]:
        """The nearest texts to the first of the free words, to the first two, and so on."""
        heard = self._sounds.of(free)
        edges = list(accumulate((len(self._sounds.of([word])) for word in free), initial=0))
        wilds = dict(zip(edges, zip(free, edges[1:], strict=True), strict=False))
        spots, found = self._spotter(heard, guess), []
        columns: list[Column] = [{} for _ in spots]
        least = [_HOPELESS + _HOPELESS_A_PHONE * at - _WIDTH for at in range(len(spots))]
        starts = SENTENCE_START, self._grammar.answers.get(expected, SENTENCE_START)
        columns[0] = {((start, None), ()): (0, ()) for start in starts}
        for at, column in enumerate(columns):
            texts = _pruned(column, min(least[at:]) + _WIDTH)  # a longer text counts too
            if at and at in edges:
                found.append([near for _, near in texts])
            for (place, values), (cost, words) in texts if at < len(heard) else ():
                passed = at + 1, place, (), (), int(EXTRA[heard[at]]) + _PASSED
                steps = self._words_on(place, spots[at], wilds.get(at), at)
                for end, reached, more, valued, price in (passed, *steps):
                    key, total = (reached, values + valued), cost + price
                    if total < columns[end].get(key, (least[end] + _WIDTH + 1,))[0]:
                        columns[end][key] = total, words + more
                        least[end] = min(least[end], total)
        return found

    def _words_on(
        self, place: Place, spots: Spots, wild: tuple[str, int] | None, at: int
    ) -> Iterator[tuple[int, Place, Words, Words, int]]:
        """Each one's last phone, the place after it, its words, those of a value, and its cost."""
        for phrase in self._skips:
            for end, cost in spots.get(phrase, ()):
                yield end, place, tuple(phrase.split()), (), _SKIPPED * cost
        for arcs, call, unheard, price in self._ways(place):
            few, many = (arcs, spots) if len(arcs) < len(spots) else (spots, arcs)
            for word in few:
                if word in many:
                    reached, more = self._grammar.merged((arcs[word], call)), (*unheard, word)
                    for end, cost in spots[word]:
                        yield end, reached, more, (word,) if call else (), price + cost
            if wild and ANY_WORD in arcs:
                word, end = wild
                cost = price + _WILD * (end - at)
                yield end, (arcs[ANY_WORD], call), (*unheard, word), (), cost

    def _find_ways(self, place: Place) -> list[Way]:
        nodes = self._grammar.nodes
        ways: list[Way] = [
            (nodes[at].words, call, (), 0) for (at, call), _ in self._walker.stops(place)
        ]
        for arcs, call, _, _ in ways[:_MOST_WAYS]:
            for word, cost in self._unheard.items():
                stops = self._walker.stops((arcs[word], call)) if word in arcs else []
                ways += [(nodes[at].words, inner, (word,), cost) for (at, inner), _ in stops]
        cheapest = {(id(way[0]), way[1]): way for way in sorted(ways, key=itemgetter(3))[::-1]}
        return sorted(cheapest.values(), key=itemgetter(3))[:_MOST_WAYS]


def _pruned(column: Column, most: int) -> list[tuple[tuple[Place, Words], Near]]:
    kept: list[tuple[tuple[Place, Words], Near]] = []
    seen: dict[Place, int] = {}
    for key, near in sorted(column.items(), key=itemgetter(1)):
        if near[0] > most or len(kept) == _BEAM:
            break
        seen[key[0]] = count = seen.get(key[0], 0) + 1
        if count <= _AT_A_PLACE:
            kept.append((key, near))
    return kept
