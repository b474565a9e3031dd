"""A small domain as a finite-state network for PocketSphinx, with a way out to a loop of phones.

It is searched exactly, so it gets more slots right than a trigram model, but its cost grows with
its arcs. The loop takes most unrelated speech, and the verifier turns down much of the rest.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

from turnkeeper.words.dictionary import LOOSE_PHONES
from turnkeeper.words.domain.grammar import ANY_WORD, SENTENCE_START, Grammar, Place

MAX_ARCS = 4000  # past this, the trigram model is cheaper to search
MAX_PHONES = 30_000  # on all arcs: PocketSphinx takes over a kilobyte for each
MAX_PLACES = 100_000  # visited while building: under a second
FILLED_PAUSES = ("um", "uh")
# The weights of arcs. They are not normalised, so a long list costs its values nothing.
PHONE = 0.08  # in the loop; any higher, and it swallows the sentences of unfamiliar voices
ENTER = 2e-3  # from the loop to the start of a sentence
GO_ON = 0.7  # from a whole sentence to an unfinished one: noise is easily taken for "and"
ASIDE = 0.003  # a skip word or a filled pause


class Junction(NamedTuple):
    """The weights at a kind of state."""

    pause: float
    leave: float  # for the loop


# Unrelated speech soon pays for a dear way out, where a burst of noise does not.
AT_START = Junction(pause=1.0, leave=0.5)
AT_END = Junction(pause=1.0, leave=2e-3)
BETWEEN_WORDS = Junction(pause=0.5, leave=1e-3)
INSIDE_VALUE = Junction(pause=0.02, leave=3e-4)


class State(NamedTuple):
    arcs: tuple[tuple[str, int], ...]
    ends: bool
    in_value: bool


class _TooLarge(Exception):
    pass


def domain_network(
    grammar: Grammar, sounds: Mapping[str, Sequence[str]], answers: bool = False
) -> str | None:
    """The network as text, or None if the domain is too large for one or has a wildcard."""
    starts = [SENTENCE_START, *grammar.answers.values()] if answers else [SENTENCE_START]
    try:
        states = _minimal_states(grammar, starts)
    except (_TooLarge, RecursionError):
        return None
    start, loop = len(states) - 1, len(states)
    arcs = [(loop, loop, 1.0, "<sil>"), (loop, start, ENTER, "")]
    arcs += [(loop, loop, PHONE, phone) for phone in LOOSE_PHONES]
    for at, state in enumerate(states):
        for word, to in state.arcs:
            arcs.append((at, to, GO_ON if state.ends and not states[to].ends else 1.0, word))
        if state.ends or at == start:
            junction = AT_START if at == start else AT_END
            asides = (*FILLED_PAUSES, *sorted(grammar.skip_words))
        elif state.in_value:
            junction, asides = INSIDE_VALUE, ()
        else:
            junction, asides = BETWEEN_WORDS, FILLED_PAUSES
        arcs += [(at, at, junction.pause, "<sil>"), (at, loop, junction.leave, "")]
        arcs += [(at, at, ASIDE, word) for word in asides]
    sizes = {word: sum(len(way.split()) for way in ways) for word, ways in sounds.items()}
    if sum(sizes.get(word, 1) for *_, word in arcs) > MAX_PHONES:
        return None
    lines = ["FSG_BEGIN domain", f"NUM_STATES {loop + 1}", f"START_STATE {start}"]
    lines += [f"FINAL_STATE {loop}"]
    lines += [f"TRANSITION {at} {to} {weight:f} {word}" for at, to, weight, word in arcs]
    return "\n".join([*lines, "FSG_END\n"])


def _minimal_states(grammar: Grammar, starts: list[int]) -> list[State]:
    """One state for each distinct set of ways to go on. The first state comes last."""
    numbers: dict[State, int] = {}
    places_left, arcs_left = MAX_PLACES, MAX_ARCS

    @cache
    def number(origins: frozenset[Place]) -> int:
        nonlocal places_left, arcs_left
        places: set[Place] = set()
        for origin in origins:
            stops = grammar.stops(origin)
            places.update(stop for stop, _ in stops)
            if (places_left := places_left - len(stops)) < 0:
                raise _TooLarge
        onward = defaultdict(set)
        for at, call in places:
            for word, following in grammar.nodes[at].words.items():
                onward[word].add((following, call))
        if arcs_left < len(onward) or ANY_WORD in onward:
            raise _TooLarge
        state = State(
            tuple((word, number(frozenset(onward[word]))) for word in sorted(onward)),
            ends=any(grammar.nodes[at].sentence for at, _ in places),
            in_value=all(call and call in {c for _, c in origins} for _, call in places),
        )
        if state not in numbers:
            arcs_left -= len(state.arcs)
        return numbers.setdefault(state, len(numbers))

    number(frozenset((start, None) for start in starts))
    return list(numbers)
