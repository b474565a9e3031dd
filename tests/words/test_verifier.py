"""Which of the recogniser's sentences are believed."""

import pytest

from turnkeeper.words.decoder import Word
from turnkeeper.words.heard import Heard, Parse
from turnkeeper.words.verifier import verified

WORDS, SLOTS = ("a", "large", "latte"), {"drink": "latte"}
GOOD, POOR = -2.0, -4.5  # acoustic scores a frame: a familiar voice, and a robot's or a misfit


@pytest.mark.parametrize(
    ("strictness", "scores", "parse", "outcome"),
    [
        (1, (GOOD, GOOD, GOOD), Parse.FINISHED, (SLOTS, Parse.FINISHED)),
        (0.5, (POOR, POOR, POOR), Parse.FINISHED, ({}, Parse.NONE)),
        (0, (POOR, POOR, POOR), Parse.FINISHED, (SLOTS, Parse.FINISHED)),
        (0.5, (GOOD, 1.2 * POOR, GOOD), Parse.FINISHED, ({}, Parse.NONE)),
        (0.5, (-3.5, -3.5, -3.5), Parse.UNFINISHED, ({}, Parse.UNFINISHED)),
    ],
)
def test_a_poor_fit_needs_a_lenient_domain(strictness, scores, parse, outcome):
    path = [Word(word, 20, 20 * score) for word, score in zip(WORDS, scores, strict=True)]
    heard = verified(path, Heard(WORDS, SLOTS, parse), strictness)
    assert (heard.slots, heard.parse) == outcome


def test_a_clear_sentence_is_not_judged_by_the_talk_after_it():
    path = [Word(word, 20, 20 * GOOD) for word in WORDS] + [Word("[unk]", 20, 40 * POOR)] * 9
    heard = Heard(tuple(word.text for word in path), after=9, opening=SLOTS)
    assert verified(path, heard, 1).slots_if_cut == SLOTS
