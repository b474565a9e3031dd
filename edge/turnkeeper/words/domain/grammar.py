"""A domain's sentences as a graph of words, whose size follows the templates' and not their
expansion's. Each list is a graph of its own, which sentences call into.
"""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

ANY_WORD = "*"  # the arc of a wildcard list
SENTENCE_START = 0

Words = tuple[str, ...]
Slots = tuple[tuple[str, str], ...]


class Call(NamedTuple):
    """Go through a list, put its value in a slot, and come back."""

    slot: str
    entry: int
    resume: int


Place = tuple[int, Call | None]  # a node, and the call that led into its list


class Sentence(NamedTuple):
    """What holds for a sentence that ends here."""

    slots: Slots
    required: frozenset[str]
    bare: bool = False  # it is only an answer to the app's question


@dataclass(slots=True)
class Node:
    words: dict[str, int] = field(default_factory=dict)
    jumps: tuple[int, ...] = ()  # to nodes that follow without a word
    calls: tuple[Call, ...] = ()
    uses: int = 0  # templates and values that pass through here
    value: str | None = None  # a list's value ends here; "" stands for the words as spoken
    sentence: Sentence | None = None
    required: frozenset[str] = frozenset()  # by every sentence that passes through here


@dataclass
class Grammar:
    nodes: list[Node] = field(default_factory=lambda: [Node()])
    skip_phrases: tuple[Words, ...] = ()
    answers: dict[str | None, int] = field(
        default_factory=dict
    )  # where each slot's bare ones start
    stand_ins: set[int] = field(default_factory=set)  # wildcards for lists that the file lacks
    sounds: dict[str, bytes] = field(default_factory=dict)  # each word's first pronunciation, coded

    @property
    def skip_words(self) -> set[str]:
        return {word for phrase in self.skip_phrases for word in phrase}

    def __getstate__(self) -> dict[str, Any]:
        """The nodes by column. One by one, unpickling them would double their memory."""
        columns = [[getattr(node, name) for node in self.nodes] for name in Node.__slots__]
        return vars(self) | {"nodes": columns}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, nodes=list(map(Node, *state["nodes"])))

    def new_node(self) -> int:
        self.nodes.append(Node())
        return len(self.nodes) - 1

    def add_words(self, at: int, words: tuple[str, ...]) -> int:
        """Extend the graph from a node, sharing any path that is already there."""
        for word in words:
            arcs = self.nodes[at].words
            if word not in arcs:
                arcs[word] = self.new_node()
            at = arcs[word]
            self.nodes[at].uses += 1
        return at

    def join(self, ends: list[int]) -> int:
        """A node that follows any of these."""
        if len(set(ends)) == 1:
            return ends[0]
        joined = self.new_node()
        for end in dict.fromkeys(ends):
            self.nodes[end].jumps += (joined,)
        return joined

    def add_call(self, at: int, slot: str, entry: int) -> int:
        node = self.nodes[at]
        call = next((c for c in node.calls if (c.slot, c.entry) == (slot, entry)), None)
        if call is None:
            call = Call(slot, entry, self.new_node())
            node.calls += (call,)
        self.nodes[call.resume].uses += 1
        return call.resume

    def stops(self, origin: Place) -> list[tuple[Place, str | None]]:
        """The places that follow without a word, each with the list value passed on the way."""
        reached: list[tuple[Place, str | None]] = [(origin, None)]
        seen = set(reached)
        for (at, call), value in reached:  # the list grows as it is read
            node = self.nodes[at]
            onward = [((jump, call), value) for jump in node.jumps]
            onward += [((inner.entry, inner), value) for inner in node.calls]
            if call and node.value is not None:
                filled = node.value if call == origin[1] else value
                onward.append(((call.resume, None), filled))
            reached += [step for step in onward if step not in seen]
            seen.update(onward)
        waiting = ((step, self.nodes[step[0][0]]) for step in reached)
        return [step for step, node in waiting if node.words or node.sentence]

    def merged(self, place: Place) -> Place:
        """The same place, under the name that it has for every way of reaching it."""
        at, call = place
        while not ((node := self.nodes[at]).words or node.calls or node.sentence):
            if len(node.jumps) + (node.value is not None) != 1:
                break
            at, call = (node.jumps[0], call) if node.jumps or not call else (call.resume, None)
        return at, call

    def spread_required(self) -> None:
        """A sentence's nodes always come after those that lead to them."""
        for node in reversed(self.nodes):
            onward = (*node.words.values(), *node.jumps, *(call.resume for call in node.calls))
            sets = {self.nodes[at].required for at in onward}
            sets |= {node.sentence.required} if node.sentence else set()
            if sets:
                node.required = sets.pop() if len(sets) == 1 else frozenset.intersection(*sets)

    def vocabulary(self) -> set[str]:
        return {word for node in self.nodes for word in node.words} | self.skip_words

    def slot_names(self) -> tuple[str, ...]:
        called = {call.slot for node in self.nodes for call in node.calls}
        fixed = {name for node in self.nodes if node.sentence for name, _ in node.sentence.slots}
        return tuple(sorted(called | fixed))
