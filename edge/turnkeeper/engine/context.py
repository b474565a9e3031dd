"""What is known beyond the sound of a pause: the question asked, the parse, and the speaker.

Each adds to the models' evidence, in log odds, or sets a least wait. They are rules and not
learned, because a corpus's question would name the corpus and its domain is not the user's.
"""

from collections.abc import Mapping

from turnkeeper.features.lexical import category
from turnkeeper.features.prosody import TurnProsody
from turnkeeper.models.thresholds import Lean, Rules
from turnkeeper.units import frames
from turnkeeper.words.heard import Heard, Parse
from turnkeeper.words.questions import MORE

_ONE_WORD_SECONDS = 0.7
_NO_MORE = ("no", "nope", "nothing", "that's", "thanks", "thank")
_PHONE_DIGITS = 10
_MOST_CUT_INS = 3  # that add to our patience
_PATIENCE_HALF_LIFE = frames(15.0)


class Context:
    def __init__(self) -> None:
        self.expected: str | None = None
        self.asked: str | None = None  # the kind that follows from the device's own words
        self.asked_next: str | None = None  # the same, of an answer to the open turn
        self.understood: Mapping[str, str] | None = None
        self._cut_ins, self._cut_in_at = 0.0, 0

    def understanding(self, heard: Heard) -> tuple[Mapping[str, str], Parse]:
        """The slots and the parse. The app's slots override the parser's; one that the app
        names with an empty value is one that it still waits for."""
        if self.understood is None:
            return heard.slots, heard.parse
        filled = {name: value for name, value in self.understood.items() if value}
        if len(filled) < len(self.understood):
            return filled, Parse.UNFINISHED
        return filled, Parse.EXTENDABLE if filled else Parse.NONE

    def missing(self, heard: Heard) -> list[str]:
        if self.understood is None:
            return list(heard.missing)
        return [name for name, value in self.understood.items() if not value]

    def note_question(self, kind: str | None, answering: bool) -> None:
        """What the device says in answer to a standing `respond` bears on the turn after it."""
        if answering:
            self.asked_next = kind
        else:
            self.asked = kind

    def next_turn(self) -> None:
        self.expected, self.asked, self.asked_next = None, self.asked_next, None

    def note_cut_in(self, now: int) -> None:
        """The person went on after a `respond`: be more patient with them for a while."""
        self._cut_ins, self._cut_in_at = min(self._recent_cut_ins(now) + 1, _MOST_CUT_INS), now

    def lean(
        self,
        rules: Rules,
        expected: str | None,
        heard: Heard,
        wording: Lean,
        turn: TurnProsody,
        now: int,
    ) -> Lean:
        """`wording` counts where the parser has nothing to say."""
        slots, parse = self.understanding(heard)
        last = category(heard.words[-1]) if heard.words else ""
        if expected == MORE and heard.words[:1] and heard.words[0] in _NO_MORE:
            expected = "yes_no"
        if expected == "yes_no" and turn.speech_seconds <= _ONE_WORD_SECONDS:
            return Lean(rules.one_word.get(last, rules.one_word.get("other", 0.0)))
        if not heard.telling and self.understood is None:
            parse = Parse.NONE
        if expected in slots and parse is Parse.UNFINISHED and last == "content":
            parse = Parse.EXTENDABLE  # they gave what was asked, though not a whole sentence
        by_words = rules.parses.get(parse.name.lower(), wording)
        patience = rules.cut_in * self._recent_cut_ins(now)
        patience += rules.per_hold_second * turn.longest_hold
        return Lean(patience) + by_words + _by_expectation(rules, expected, heard, slots)

    def _recent_cut_ins(self, now: int) -> float:
        return float(self._cut_ins * 0.5 ** ((now - self._cut_in_at) / _PATIENCE_HALF_LIFE))


def _by_expectation(
    rules: Rules, expected: str | None, heard: Heard, slots: Mapping[str, str]
) -> Lean:
    if expected is None:
        return Lean()
    if expected in slots:
        return Lean(rules.slot_given)
    lean = rules.kinds.get(expected, Lean(rules.slot_awaited))
    digits = sum(category(word) == "digit" for word in heard.words)
    if expected == "number" and digits >= _PHONE_DIGITS:
        return rules.number_given if digits == _PHONE_DIGITS else Lean(0.0, lean.listening)
    return lean
