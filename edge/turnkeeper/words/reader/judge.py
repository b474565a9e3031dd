"""Which sentence of the domain was said, if any.

The free reading may be one as it stands. If not, the texts that sound most like it are put to the
reader in one pass, and the best of them must then be believed.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from operator import eq
from typing import NamedTuple

from turnkeeper.words.domain.grammar import Grammar, Words
from turnkeeper.words.domain.parser import LEADING, Parser
from turnkeeper.words.domain.paths import HESITATIONS
from turnkeeper.words.heard import Heard, Parse
from turnkeeper.words.reader.belief import Evidence, belief
from turnkeeper.words.reader.nearest import Near, Nearest
from turnkeeper.words.reader.sounds import PHONE, Sounds
from turnkeeper.words.reading import Passage

_MOST_PHONES = 250  # about 70 words: a longer turn must be a sentence as it stands
_RIVALS, _WIDTH = 4, 3.5  # texts with other slots that the reader compares, and phones between them
# In choosing among them, these count for so many phones.
_A_NAT, _BROKEN_OFF, _SECONDED, _A_PHONE_COVERED = 0.15, 2.0, -0.8, 0.45
_NATS_A_PHONE = 3.0  # the usual loss, for a text that the reader cannot be asked about
_STRICTEST = 2.0  # log odds that a strictness of 1 asks for; 0.5 asks for none

Losses = Callable[[Sequence[Words]], list[float]]  # nats behind the free reading, of each text


class Rival(NamedTuple):
    cost: float  # phones
    heard: Heard
    broken_off: bool
    seconded: bool  # by the recogniser
    loss: float = 0.0

    @property
    def rank(self) -> float:
        fit = _BROKEN_OFF * self.broken_off + _SECONDED * self.seconded
        return self.cost + fit + _A_NAT * self.loss


class Judge:
    def __init__(self, grammar: Grammar, strictness: float, networked: bool) -> None:
        """The recogniser's words carry more weight if it searches the domain as a network."""
        self._parser, self._sounds = Parser(grammar), Sounds(grammar.sounds)
        self._nearest = Nearest(grammar, self._parser.walker, self._sounds)
        self._least, self._networked = _STRICTEST * (2 * strictness - 1), networked

    def __call__(self, words: Words, passage: Passage, losses: Losses, unsure: float) -> Heard:
        """`words` are the passage's. `unsure` is their negative log probability."""
        heard, guess = self._judged(words, passage, losses, unsure), passage.guess
        cut_short = heard.parse is Parse.EXTENDABLE and heard.slots == guess.slots
        if cut_short and self._networked and _leads_on(guess) and not passage.cut_off:
            # The reader likes whole sentences, and may drop a last "with".
            longer = self._parser.read(heard.words + guess.words[-1:], passage.expected)
            return longer if longer.parse is Parse.UNFINISHED else heard
        return heard

    def _judged(self, words: Words, passage: Passage, losses: Losses, unsure: float) -> Heard:
        said = passage.before.words + words
        plain, guess = (self._parser.read(w, passage.expected) for w in (said, passage.guess.words))
        guessed = guess.slots_if_cut if passage.cut_off else guess.slots
        disputed = guess.parse >= Parse.EXTENDABLE and guessed != plain.slots
        free = tuple(word for word in said if word not in HESITATIONS)
        if plain.parse >= Parse.EXTENDABLE and not disputed:
            return plain
        if not 0 < len(self._sounds.of(free)) <= _MOST_PHONES:
            return plain
        found = self._nearest(free, guess.words, passage.expected)
        covered = self._covered(found, free, passage) if passage.cut_off else len(free)
        free, rest = free[:covered], free[covered:]
        rivals = self._rivals(found[covered - 1], free, passage)

        def believed(rival: Rival) -> bool:
            agreed = rival.heard.slots == guessed and bool(guessed or guess.parse)
            evidence = Evidence(rival.loss, unsure, agreed, rival.broken_off)
            text = rival.heard.words
            return text == free or belief(text, free, self._sounds, evidence) > self._least

        if not any(map(believed, rivals)):  # even with no loss, so the pass is saved
            return plain
        if len(rivals) > 1 or rivals[0].cost:
            rivals = _with_losses(rivals, passage.before.words, None if rest else losses)
        best = min(rivals, key=lambda rival: rival.rank)
        if not believed(best) or (best.heard.words == free and not rest):
            return plain
        return replace(best.heard, words=best.heard.words + rest)

    def _rivals(self, texts: list[Near], free: Words, passage: Passage) -> list[Rival]:
        """The nearest text for each meaning."""
        rivals: dict[object, Rival] = {}
        guess = passage.guess  # it has a parse only if the recogniser believes it
        endings = [free[-1], guess.words[-1]] if _leads_on(guess) else [free[-1]]
        for cost, words in texts:
            if cost / PHONE > texts[0][0] / PHONE + _WIDTH:
                break
            if (heard := self._parser.read(words, passage.expected)).parse is not Parse.NONE:
                broken_off = heard.parse is Parse.UNFINISHED and not any(
                    self._sounds.alike(words[-1], last) for last in endings
                )
                meaning = *sorted(heard.slots.items()), heard.parse is Parse.UNFINISHED, broken_off
                unfinished = (each.parse is Parse.UNFINISHED for each in (heard, guess))
                seconded = guess.parse and heard.slots == guess.slots and eq(*unfinished)
                rivals.setdefault(meaning, Rival(cost / PHONE, heard, broken_off, bool(seconded)))
        ranked = sorted(rivals.values(), key=lambda rival: rival.rank)
        return [rival for rival in ranked[:_RIVALS] if rival.rank <= ranked[0].rank + _WIDTH]

    def _covered(self, found: list[list[Near]], free: Words, passage: Passage) -> int:
        """How many of the words are best taken for a whole sentence, after which talk ran on."""

        def rank(count: int) -> float:
            heards = (
                (cost, self._parser.read(w, passage.expected)) for cost, w in found[count - 1]
            )
            cost = next((cost for cost, heard in heards if heard.parse >= Parse.EXTENDABLE), 1e9)
            return cost / PHONE - _A_PHONE_COVERED * len(self._sounds.of(free[:count]))

        return min(range(len(free), 0, -1), key=rank)


def _leads_on(guess: Heard) -> bool:
    return guess.parse is Parse.UNFINISHED and guess.words[-1] in LEADING


def _with_losses(rivals: list[Rival], before: Words, losses: Losses | None) -> list[Rival]:
    """The reader can be asked only about texts that leave the settled words as they are."""
    texts = [rival.heard.words for rival in rivals]
    if losses and all(text[: len(before)] == before != text for text in texts):
        lost = losses([text[len(before) :] for text in texts])
    else:
        lost = [_NATS_A_PHONE * rival.cost for rival in rivals]
    return [rival._replace(loss=loss) for rival, loss in zip(rivals, lost, strict=True)]
