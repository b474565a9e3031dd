"""From a turn's words to its slots, and how far they get in a sentence of the domain."""

import re
from collections.abc import Sequence

from turnkeeper.words.domain.grammar import Grammar, Place, Sentence, Slots, Words
from turnkeeper.words.domain.paths import ARTICLES, HESITATIONS, Path, State, Walker
from turnkeeper.words.heard import UNKNOWN, Heard, Parse

# No request ends in one of these.
LEADING = {*ARTICLES, *HESITATIONS, "my", "our", "and", "or", "with", "to", "for", "of", "in", "at"}
# Said in place of an answer, so that no wildcard takes it for one.
DISMISSAL = re.compile(
    r".*\b(never ?mind|forget (about )?(it|that)|don't know|doesn't matter|not sure)\b.*"
    r"|((oh|actually|no|nope|nothing|none|cancel|stop|skip|it|that|thanks|thank you)( |$))+"
)


class Parser:
    def __init__(self, grammar: Grammar) -> None:
        self.walker, self._nodes = Walker(grammar), grammar.nodes

    def states(self, words: Sequence[str], expected: str | None = None) -> list[State]:
        """Before any word, and after each one for as long as they fit."""
        states = [self.walker.start(expected)]
        for word in words:
            if word == UNKNOWN or not (state := self.walker.after(states[-1], word)):
                break
            states.append(state)
        return states

    def read(self, words: Sequence[str], expected: str | None = None) -> Heard:
        """A bare answer counts as a sentence if it fills the `expected` slot."""
        words, states = tuple(words), self.states(words, expected)
        if len(states) > len(words) and (heard := self._whole(words, states[-1])):
            return heard
        wholes = (self._whole(words[:n], states[n]) for n in range(len(states) - 1, 0, -1))
        opening = next(filter(None, wholes), Heard())
        if len(states) > len(words) and (heard := self._unfinished(words, states[-1], opening)):
            return heard
        after = len(words) - len(opening.words)
        return Heard(
            words, unparsed=len(words) + 1 - len(states), after=after, opening=opening.slots
        )

    def _whole(self, words: Words, state: State) -> Heard | None:
        ends = [
            (path, sentence)
            for (at, _), path in state.paths.items()
            if (sentence := self._nodes[at].sentence) and _is_whole(path, sentence)
        ]
        if not ends or not words or words[-1] in HESITATIONS:
            return None
        asked = {path.slots[0][0] for path, sentence in ends if sentence.bare}

        def rank(end: tuple[Path, Sentence]) -> tuple[int, bool, bool]:
            """A bare answer gives way to a sentence, but not to a bare value in another slot."""
            path, bare = end[0], end[1].bare
            return path.cost + path.framing * bare, asked.isdisjoint(dict(path.slots)), bare

        path, sentence = min(ends, key=rank)
        slots = dict(sentence.slots) | _joined(path.slots)
        rivals = (at for (at, _), rival in state.paths.items() if rival.cost <= path.cost)
        if path.wild or any(self._nodes[at].words for at in rivals):
            return Heard(words, slots, Parse.EXTENDABLE, telling=sentence.bare and not path.wild)
        return Heard(words, slots, Parse.FINISHED, telling=not path.guessed)

    def _unfinished(self, words: Words, state: State, opening: Heard) -> Heard | None:
        begun = {place: path for place, path in state.paths.items() if path.fitted}
        if not begun:
            return None
        least = min(path.cost for path in begun.values())
        best = {place: path for place, path in begun.items() if path.cost == least}
        slots = _agreed(best)
        if slots and slots.items() <= opening.slots.items():
            slots = dict(opening.slots)  # a sentence's fixed slots outlast "and"
        required = (self._nodes[call.resume if call else at].required for at, call in best)
        missing = tuple(sorted(frozenset.intersection(*required) - slots.keys()))
        # "Stop" also begins "stop the timer", and a wildcard can take any request for a beginning.
        plain = len(words) > 1 and not any(path.wild or path.guessed for path in best.values())
        telling = words[-1] in LEADING or (plain and bool(slots or missing))
        return Heard(words, slots, Parse.UNFINISHED, missing=missing, telling=telling)


def _is_whole(path: Path, sentence: Sentence) -> bool:
    if path.wild:
        value = path.slots[-1][1]
        if value.rpartition(" ")[2] in LEADING or (sentence.bare and DISMISSAL.fullmatch(value)):
            return False
    if not (path.fitted or (path.slots and (sentence.bare or not path.guessed))):
        return False
    return sentence.required <= {name for name, _ in (*sentence.slots, *path.slots)}


def _agreed(paths: dict[Place, Path]) -> dict[str, str]:
    """The slots that all agree on: "a timer for ten" may go on to hours or to minutes."""
    settled = [path for path in paths.values() if not path.value_words] or [*paths.values()]
    first, *others = (path.slots[: -1 if path.wild else None] for path in settled)
    return _joined(tuple(slot for slot in first if all(slot in other for other in others)))


def _joined(slots: Slots) -> dict[str, str]:
    joined: dict[str, str] = {}
    for name, value in slots:
        joined[name] = f"{joined[name]}, {value}" if name in joined else value
    return joined
