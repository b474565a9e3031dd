"""What the words say at a pause: Sato's category, word count and understanding groups.

Categories are closed word lists, so they mean the same under any recogniser or domain.
"""

import re
from collections.abc import Mapping, Sequence

from turnkeeper.words.heard import Heard, Parse

_LISTS = {
    "answer": "yes yeah yep yup no nope okay ok sure right correct alright",
    "filler": "uh um er ah hmm mm well like",
    "determiner": "a an the my your his their our some any every another these those",
    "conjunction": "and or but so because if when while then than which",
    "preposition": "to of for with from at in into by about between near towards via without",
    "particle": "on off up down out back over",
    "subject": "i we he she they i'm i'd i'll i've it's that's we're you're there's",
    "auxiliary": "is are am was were be been do does did have has had can could will would "
    "should may might must want need don't can't",
    "question": "what what's where who why how",
    "digit": "zero oh one two three four five six seven eight nine",
    "number": "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen "
    "twenty thirty forty fifty sixty seventy eighty ninety hundred thousand",
    "letter": "b c d e f g h j k l m n o p q r s t u v w x y z",
    "time": "now today tomorrow tonight noon morning afternoon evening night o'clock pm "
    "second seconds minute minutes hour hours day week",
    "closing": "please thanks thank stop cancel goodbye bye done",
}
_CATEGORY = {word: name for name, words in _LISTS.items() for word in words.split()}
LEADS_ON = {"determiner", "conjunction", "preposition", "subject", "filler"}  # more should follow
_NAMES = (*_LISTS, "content")

CATEGORIES = tuple(f"has_{name}" for name in _NAMES)
FINAL_WORD = (*(f"last_is_{name}" for name in _NAMES), "ending_likelihood", "word_stability")
SENTENCE = ("sentence_odds",)
# The same of the reader's words, and its own odds of what follows. They come later in the pause.
READING = (
    "reading_sentence",
    "reading_full_stop",
    "reading_question",
    "reading_comma",
    "reading_word",
)
WORD_COUNT = ("words", "new_words")
UNDERSTANDING = ("slots", "parse_unfinished", "parse_extendable", "parse_finished")
UNDERSTANDING_CHANGE = ("slots_changed", "parse_changed")

_ACKNOWLEDGEMENTS = re.compile(
    "(([aeu]?[hm]+|uh?huh|huh|aha|oh|yeah|yea|yah|ya|yes|yep|yup|okay|ok|kay|right|all right"
    "|alright|sure|i see|got it|cool|good|nice|wow) )+"
)
UNSURE = -2.5  # log odds of an end, where the sentence model has no answer
_RECENT = 8  # words. Over a long turn every category would be present


def category(word: str) -> str:
    return _CATEGORY.get(word.rstrip("."), "content")


def acknowledges(words: Sequence[str]) -> bool:
    """Whether they only show that the person is listening."""
    return bool(_ACKNOWLEDGEMENTS.fullmatch("".join(f"{word} " for word in words)))


class TurnWords:
    """Follows one turn's partial results, and describes them whenever it pauses."""

    def __init__(self) -> None:
        self.heard = Heard()
        self._stability = 1.0  # running share of partials that only added words
        self._previous: tuple[int, Mapping[str, str], Parse] = (0, {}, Parse.NONE)

    def add(self, heard: Heard) -> None:
        kept = heard.words[: len(self.heard.words)] == self.heard.words
        self._stability += 0.3 * (kept - self._stability)
        self.heard = heard

    def at_pause(
        self, slots: Mapping[str, str], parse: Parse, sentence: float | None
    ) -> list[float]:
        """The groups above but `READING`, in order. `slots` and `parse` may be the app's own."""
        words = self.heard.words
        recent = [category(word) for word in words[-_RECENT:]]
        count_before, slots_before, parse_before = self._previous
        self._previous = len(words), slots, parse
        return [
            *(name in recent for name in _NAMES),
            *(recent[-1:] == [name] for name in _NAMES),
            max(self.heard.ending, -4.0),
            self._stability,
            min(len(words), 12),
            max(0, min(len(words) - count_before, 8)),
            min(len(slots), 6),
            parse is Parse.UNFINISHED,
            parse is Parse.EXTENDABLE,
            parse is Parse.FINISHED,
            slots != slots_before,
            parse is not parse_before,
            UNSURE if sentence is None else sentence,
        ]
