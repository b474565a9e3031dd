"""Every way in which the words so far can begin a sentence of the domain.

Each word must have its place. Only skip words, hesitations and articles may be passed over, so
"don't turn it off" has no path at all.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, islice
from typing import NamedTuple

from turnkeeper.words.domain.grammar import ANY_WORD, SENTENCE_START, Grammar, Place, Slots, Words

HESITATIONS = frozenset({"um", "uh", "er", "ah", "hmm", "umm", "uhm", "erm"})
ARTICLES = ("a", "an", "the")  # people and recognisers both add and drop them
# Without this, "turn on the" would be a whole request for a thing called "on".
_NOT_IN_NAMES = {
    "on",
    "off",
    "to",
    "for",
    "in",
    "at",
    "of",
    "and",
    "is",
    "are",
    "not",
    "don't",
    "me",
}
SKIPPED, ARTICLE, WILD = 1, 2, 3  # what a word costs a path, unless the template has it there
MAX_PATHS = 300  # kept from word to word: enough for all of Home Assistant's own sentences
MAX_WAYS = 3000  # tried for one word, of which only a template that explodes has more
_KEPT_STEPS = 128  # a turn's partials, or a search, mostly repeat the same few
_KEPT_STOPS = 20_000  # places


class Path(NamedTuple):
    cost: int = 0
    slots: Slots = ()
    value_words: Words = ()  # of the list value under way
    fitted: int = 0  # words that a template or a list has, apart from articles
    framing: int = 0  # those of them outside the lists
    wild: bool = False  # a wildcard took the last word
    guessed: bool = False  # a wildcard stood in for one of Home Assistant's own lists


Paths = dict[Place, Path]


@dataclass(frozen=True, slots=True, eq=False)
class State:
    paths: Paths
    asides: tuple[tuple[Words, Paths], ...] = ()  # the rest of a skip phrase, and what it breaks

    def __bool__(self) -> bool:
        return bool(self.paths or self.asides)


class Walker:
    """Goes from state to state. It only caches, so threads may share one."""

    def __init__(self, grammar: Grammar) -> None:
        self._grammar, self._nodes = grammar, grammar.nodes
        self._stops: dict[Place, list[tuple[Place, str | None]]] = {}
        self._stops_kept = 0
        self._skips: dict[str, list[Words]] = {}
        for first, *rest in grammar.skip_phrases:
            self._skips.setdefault(first, []).append(tuple(rest))
        self.start = lru_cache(_KEPT_STEPS)(self._start)
        self.after = lru_cache(_KEPT_STEPS)(self._after)

    def _start(self, expected: str | None) -> State:
        entries = [self._grammar.answers.get(expected), SENTENCE_START]
        ways = (self._spread((entry, None), Path()) for entry in entries if entry is not None)
        return State(_cheapest(chain(*ways), MAX_WAYS))

    def _after(self, state: State, word: str) -> State:
        paths = state.paths
        ways = [self._take(place, path, word) for place, path in paths.items()]
        asides = [(rest[1:], held) for rest, held in state.asides if rest[0] == word]
        if word in HESITATIONS:
            return State(_cheapest(chain(*ways, paths.items()), MAX_WAYS), state.asides)
        if word in self._skips or word in ARTICLES:  # but a wildcard keeps them as its own
            tame = {at: path for at, path in paths.items() if not self._is_wild(at)}
            asides += [(rest, tame) for rest in self._skips.get(word, ())]
            ways.append(_charged(tame, ARTICLE) if word in ARTICLES else iter(()))
        ways += [_charged(held, SKIPPED) for rest, held in asides if not rest]
        unended = tuple((rest, held) for rest, held in asides if rest and held)
        return State(_cheapest(chain(*ways), MAX_PATHS), unended[:MAX_PATHS])

    def _is_wild(self, place: Place) -> bool:
        return ANY_WORD in self._nodes[place[0]].words

    def _take(self, place: Place, path: Path, word: str) -> Iterator[tuple[Place, Path]]:
        at, call = place
        arcs = self._nodes[at].words
        wild = ANY_WORD in arcs and word not in HESITATIONS
        if (following := arcs.get(ANY_WORD if wild else word)) is None:
            return
        guessed = call is not None and call.entry in self._grammar.stand_ins
        if guessed and (word in _NOT_IN_NAMES or (path.value_words and word in ARTICLES)):
            return
        longer = Path(
            path.cost + WILD * wild,
            path.slots,
            (*path.value_words, word) if call else (),
            path.fitted + (not wild and word not in ARTICLES),
            path.framing + (not call and word not in ARTICLES),
            wild,
            path.guessed or guessed,
        )
        yield from self._spread((following, call), longer)

    def _spread(
        self, place: Place, path: Path, assume: bool = True
    ) -> Iterator[tuple[Place, Path]]:
        """Carry a path to each place where it can wait for a word, and past one unsaid article."""
        for stop, value in self.stops(place):
            carried, (at, call) = path, stop
            if value is not None and place[1] is not None:
                if not assume:
                    continue  # the article would be all or the end of a value
                slots = (*path.slots, (place[1].slot, value or " ".join(path.value_words)))
                carried = path._replace(slots=slots, value_words=())
            yield stop, carried
            arcs = self._nodes[at].words
            for article in (word for word in ARTICLES if assume and word in arcs):
                said = (*carried.value_words, article) if call else ()
                poorer = carried._replace(cost=carried.cost + ARTICLE, value_words=said)
                yield from self._spread((arcs[article], call), poorer, assume=False)

    def stops(self, place: Place) -> list[tuple[Place, str | None]]:
        if (stops := self._stops.get(place)) is None:
            if self._stops_kept > _KEPT_STOPS:
                self._stops, self._stops_kept = {}, 0
            stops = self._stops[place] = self._grammar.stops(place)[:MAX_WAYS]
            self._stops_kept += len(stops) + 1
        return stops


def _charged(paths: Paths, cost: int) -> Iterator[tuple[Place, Path]]:
    return ((place, path._replace(cost=path.cost + cost)) for place, path in paths.items())


def _cheapest(ways: Iterable[tuple[Place, Path]], most: int) -> Paths:
    paths: Paths = {}
    for place, path in islice(ways, MAX_WAYS):
        if place not in paths or path.cost < paths[place].cost:
            paths[place] = path
    return dict(sorted(paths.items(), key=lambda entry: entry[1].cost)[:most])
