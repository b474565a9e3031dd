"""Compile Home Assistant's templates and lists into a grammar, without expanding them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import hassil
from hassil import expression as syntax
from hassil.parser import ParseError

from turnkeeper.words.domain.grammar import ANY_WORD, SENTENCE_START, Grammar, Sentence
from turnkeeper.words.domain.limits import MAX_NODES, MAX_RANGE, MAX_STEPS, MAX_TEMPLATE, MAX_WORD
from turnkeeper.words.domain.source import Item, suggest
from turnkeeper.words.domain.spoken import readings

FRACTIONS = {"halves": 2, "tenths": 10}
# Home Assistant supplies these itself. Where the file does not, they take any words.
HOME_LISTS = ("name", "area", "floor")

# Where a template has got to: for each unfinished word ("light" in "light[s]"), the node before it.
Frontier = dict[str, int]


@dataclass(frozen=True)
class Scope:
    """What a template may refer to."""

    lists: Mapping[str, Item]
    rules: Mapping[str, Item]


class Compiler:
    def __init__(self) -> None:
        self.grammar = Grammar()
        self.origins: dict[str, Item] = {}  # where each word first appears
        self._entries: dict[object, int] = {}  # each list is compiled once
        self._parsed: dict[str, syntax.Expression] = {}
        self._open: list[Item] = []  # the sentence, rules and list values being compiled
        self._steps = 0

    def add_sentence(self, template: Item, scope: Scope, sentence: Sentence) -> None:
        try:
            end = self._close(self._template(template, {"": SENTENCE_START}, scope), template)
        except RecursionError:
            raise template.error("brackets or rules are nested too deeply") from None
        node = self.grammar.nodes[end]
        node.sentence = node.sentence or sentence

    def _template(self, item: Item, frontier: Frontier, scope: Scope) -> Frontier:
        if item in self._open:
            raise item.error("this refers to itself")
        if item.text() not in self._parsed:
            self._parsed[item.text()] = _parse(item)
        self._open.append(item)
        frontier = self._walk(self._parsed[item.text()], frontier, scope, item)
        self._open.pop()
        return frontier

    def _walk(self, part: syntax.Expression, at: Frontier, scope: Scope, item: Item) -> Frontier:
        self._spend(len(at), item)
        match part:
            case syntax.TextChunk():
                return self._text(part.text, at, item)
            case syntax.Alternative():
                return self._merge(self._walk(choice, at, scope, item) for choice in part.items)
            case syntax.Permutation():
                return self._permutation(part.items, at, scope, item)
            case syntax.Group():
                for following in part.items:
                    at = self._walk(following, at, scope, item)
                return at
            case syntax.RuleReference(rule_name=name) if name in scope.rules:
                return self._template(scope.rules[name], at, scope)
            case syntax.RuleReference(rule_name=name):
                raise item.error(f"<{name}> is not in expansion_rules{suggest(name, scope.rules)}")
        assert isinstance(part, syntax.ListReference)
        entry = self._list(part, scope, item)
        before = self._close(at, item)
        self._spend(len(self.grammar.nodes[before].calls) // 10, item)  # each is compared
        return {"": self.grammar.add_call(before, part.slot_name, entry)}

    def _permutation(
        self, parts: list[syntax.Expression], at: Frontier, scope: Scope, item: Item
    ) -> Frontier:
        """One node for each set of parts already said: 2^n of them, where the orders are n!."""
        self._spend(2 ** len(parts), item)
        after: dict[frozenset[int], Frontier] = {frozenset(): {"": self._close(at, item)}}
        for _ in parts:
            ways = defaultdict(list)
            for said, frontier in after.items():
                for i, part in enumerate(parts):
                    if i not in said:
                        ways[said | {i}].append(self._walk(part, frontier, scope, item))
            after = {said: self._merge(frontiers) for said, frontiers in ways.items()}
        return self._merge(after.values())

    def _text(self, text: str, at: Frontier, item: Item) -> Frontier:
        glued, *rest = re.split(r"\s+", text)
        at = {begun + glued: node for begun, node in at.items()}
        for token in rest:
            at = {token: self._close(at, item)}
        return at

    def _close(self, frontier: Frontier, item: Item) -> int:
        """End the unfinished words, and return the node after them."""
        ends = []
        for token, node in frontier.items():
            if len(token) > MAX_WORD:
                raise item.error(f"a word is longer than {MAX_WORD} characters")
            for words in readings(token):
                self._spend(1 + len(words), item)
                self.origins.update((word, item) for word in words if word not in self.origins)
                ends.append(self.grammar.add_words(node, words))
        return self.grammar.join(ends)

    def _merge(self, frontiers: Iterable[Frontier]) -> Frontier:
        nodes = defaultdict(list)
        for frontier in frontiers:
            for token, node in frontier.items():
                nodes[token].append(node)
        return {token: self.grammar.join(ends) for token, ends in nodes.items()}

    def _spend(self, steps: int, item: Item) -> None:
        self._steps += steps
        if self._steps > MAX_STEPS or len(self.grammar.nodes) > MAX_NODES:
            raise (self._open[0] if self._open else item).error(
                "the domain grows too large here: use fewer parts in (a;b;c), "
                "fewer rules within rules, or shorter lists"
            )

    def _list(self, reference: syntax.ListReference, scope: Scope, item: Item) -> int:
        """The first node of a list's own graph."""
        name, bounds = reference.list_name, reference.get_inline_range()
        if scope.lists is _IN_A_VALUE:
            raise item.error(f"a list's value cannot refer to another list, {{{name}}}")
        definition = scope.lists.get(name)
        if not (definition or bounds or name in HOME_LISTS):
            raise item.error(f"{{{name}}} is not in lists{suggest(name, scope.lists)}")
        key = definition or bounds
        if key in self._entries:
            return self._entries[key]
        entry = self._entries[key] = self.grammar.new_node()
        form = {"values": definition} if definition else {}
        if definition and definition.is_mapping:
            form = definition.fields(("values", "range", "wildcard"))
        if "values" in form:
            self._values(entry, form["values"], Scope(_IN_A_VALUE, scope.rules))
        elif "range" in form:
            self._range(entry, form["range"])
        elif definition and not ("wildcard" in form and form["wildcard"].flag()):
            raise definition.error("a list needs 'values', 'range' or 'wildcard: true'")
        elif bounds and not definition:
            self._numbers(entry, bounds, item)
        else:
            word = self.grammar.add_words(entry, (ANY_WORD,))
            self.grammar.nodes[word].words[ANY_WORD] = word
            self.grammar.nodes[word].value = ""
            self.grammar.stand_ins |= set() if definition else {entry}
        return entry

    def _values(self, entry: int, values: Item, scope: Scope) -> None:
        if not values.items():
            raise values.error("the list is empty")
        for value in values.items():
            fields = value.fields(("in", "out", "context", "metadata")) if value.is_mapping else {}
            said = value.field("in") if value.is_mapping else value
            if hassil.is_template(said.text()):
                frontier, written = self._template(said, {"": entry}, scope), ""
            else:
                frontier, written = self._text(said.text(), {"": entry}, said), said.text()
            self._end_value(
                entry, frontier, fields["out"].flat() if "out" in fields else written, said
            )

    def _range(self, entry: int, item: Item) -> None:
        ignored = ("type", "digits", "words", "words_language")
        fields = item.fields(("from", "to", "step", "fractions", "multiplier", *ignored))
        texts = {name: field.text() for name, field in fields.items()}
        try:
            bounds = int(texts["from"]), int(texts["to"]), int(texts.get("step", 1))
            parts = FRACTIONS[texts["fractions"]] if "fractions" in texts else 1
            multiplier = float(texts.get("multiplier", 1))
        except (KeyError, ValueError):
            raise item.error(
                "a range takes whole numbers for 'from', 'to' and 'step', "
                "a number for 'multiplier', and halves or tenths for 'fractions'"
            ) from None
        self._numbers(entry, bounds, item, parts, multiplier)

    def _numbers(
        self, entry: int, bounds: tuple[int, int, int], item: Item, parts: int = 1, times: float = 1
    ) -> None:
        first, last, step = bounds
        if step < 1 or last < first or max(-first, last) >= 10**9:
            raise item.error("a range must count upwards, in numbers under a billion")
        if ((last - first) // step + 1) * parts > MAX_RANGE:
            raise item.error(f"a range may have at most {MAX_RANGE:,} numbers; use a 'step'")
        for whole in range(first, last + 1, step):
            for part in range(parts):
                number = whole + part / parts
                self._end_value(entry, {f"{number:.12g}": entry}, f"{number * times:.12g}", item)

    def _end_value(self, entry: int, frontier: Frontier, value: str, item: Item) -> None:
        end = self._close(frontier, item)
        if end == entry:
            raise item.error("this value has no words to say")
        if self.grammar.nodes[end].value is None:
            self.grammar.nodes[end].value = value


_IN_A_VALUE: Mapping[str, Item] = {}


def _parse(item: Item) -> syntax.Expression:
    text = " ".join(item.text().split())
    if not 0 < len(text) <= MAX_TEMPLATE:
        raise item.error(f"a template needs 1 to {MAX_TEMPLATE:,} characters")
    bare = re.sub(r"\\.", "", text)
    for opening, closing in ("()", "[]", "{}", "<>"):
        if bare.count(opening) != bare.count(closing):
            raise item.error(f"unmatched {opening} {closing} in '{text}'")
    try:
        return hassil.parse_sentence(text).expression
    except (ParseError, AssertionError):
        raise item.error(f"empty or crossed brackets, or | mixed with ; in '{text}'") from None
