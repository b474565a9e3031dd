"""Bare answers: what may be said when the app has asked for one slot, such as "ten minutes"."""

from collections import defaultdict

from turnkeeper.words.domain.grammar import ANY_WORD, Grammar, Sentence
from turnkeeper.words.domain.parser import LEADING

_OPENERS = ("it's", "just", "about", "make it", "in", "on", "at", "to", "for", "from", "with", "by")
_ARTICLES = ("the", "a", "my")
_MOST_UNITS = 30  # more words than this after a value are no unit of it
_MOST_LISTS = 100  # a slot that more lists fill is nothing that an app would ask for
_ANSWER = Sentence((), frozenset(), bare=True)
WORDS = sorted({word for phrase in (*_OPENERS, *_ARTICLES, "one") for word in phrase.split()})


def add_answers(grammar: Grammar) -> None:
    """A value may follow a few small words, and be followed by what a template has after it."""
    lists: dict[str, set[int]] = defaultdict(set)
    resumes: dict[str, set[int]] = defaultdict(set)
    for call in (call for node in grammar.nodes for call in node.calls):
        lists[call.slot].add(call.entry)
        resumes[call.slot].add(call.resume)
    for slot, entries in lists.items():
        if len(entries) > _MOST_LISTS:
            continue
        units = sorted(_next_words(grammar, resumes[slot]) - LEADING | {"one"})
        units = units if len(units) <= _MOST_UNITS else []
        start = grammar.answers[slot] = grammar.new_node()
        wild = {entry for entry in entries if ANY_WORD in grammar.nodes[entry].words}
        ends = [grammar.add_call(start, slot, entry) for entry in sorted(wild)]
        if listed := sorted(entries - wild):
            led = _optional(grammar, _optional(grammar, start, _OPENERS), _ARTICLES)
            values = [grammar.add_call(led, slot, entry) for entry in listed]
            ends.append(_optional(grammar, grammar.join(values), units))
        grammar.nodes[grammar.join(ends)].sentence = _ANSWER


def _next_words(grammar: Grammar, nodes: set[int]) -> set[str]:
    """Such as "minutes" after a number, or "lights" after a room."""
    reached = list(nodes)
    words: set[str] = set()
    for at in reached:  # the list grows as it is read
        node = grammar.nodes[at]
        words.update(node.words)
        reached += [jump for jump in node.jumps if jump not in nodes]
        nodes.update(node.jumps)
    return words


def _optional(grammar: Grammar, at: int, phrases: tuple[str, ...] | list[str]) -> int:
    return grammar.join([at, *(grammar.add_words(at, tuple(each.split())) for each in phrases)])
