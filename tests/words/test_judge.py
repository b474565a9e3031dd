"""From a free reading that is spelled by ear to the sentence that was said, or to none."""

import json
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from turnkeeper.words.dictionary import PHONES, coded
from turnkeeper.words.domain.reader import read_domain
from turnkeeper.words.heard import Heard, Parse
from turnkeeper.words.language import DOMAINS_FOLDER
from turnkeeper.words.reader.judge import Judge
from turnkeeper.words.reader.sounds import align, distance, table
from turnkeeper.words.reading import Passage

MOCHA = {"roast": "light roast", "coffeeDrink": "iced mocha"}


@cache
def judge(source):
    shipped = DOMAINS_FOLDER / f"{source}.yaml" if source.isalpha() else None
    data = shipped.read_bytes() if shipped else source.encode()
    return Judge(read_domain(data, "my.yaml").grammar, 0.5, networked=True)


def judged(source, free, **passage):
    """With a reader that is fairly sure of itself, and likes every other text equally little."""
    words = tuple(free.split())
    return judge(source)(words, Passage(None, **passage), lambda texts: [8.0] * len(texts), 2.0)


def test_words_that_sound_right_are_put_right():
    heard = judged("coffee", "make me a light rose ice moka with soymilk")
    assert heard.text == "make me a light roast iced mocha with soy milk"
    assert heard.slots == MOCHA | {"milkAmount": "soy milk"}


@pytest.mark.parametrize(
    ("domain", "free"),
    [
        ("home", "turn off the basement lights"),
        ("home", "don't turn off the kitchen light"),
        ("home", "is the living room light on"),
        ("home", "i want to take the bus"),
        ("home", "set a timer for ten no fifteen minutes"),
        ("home", "set a timer for ninety five minutes"),
        ("coffee", "can i get a large dark roast double shot latte with no sugar"),
    ],
)
def test_a_near_miss_keeps_its_words_and_gets_no_slots(domain, free):
    heard = judged(domain, free)
    assert (heard.text, heard.slots, heard.parse) == (free, {}, Parse.NONE)


def test_the_settled_words_and_the_passage_make_one_sentence():
    before = Heard(("make", "me", "a", "light", "rose"))
    assert judged("coffee", "ice mocha", before=before).slots == MOCHA


def test_talk_that_runs_on_is_left_out_only_when_we_take_the_floor():
    free = "make me a light rose iced mocha yesterday evening we"
    assert judged("coffee", free).slots == {}
    assert judged("coffee", free, cut_off=True).slots == MOCHA


def test_a_last_with_that_only_the_recogniser_heard_leaves_the_sentence_unfinished():
    guess = Heard(("a", "latte", "with"), {"coffeeDrink": "latte"}, Parse.UNFINISHED)
    assert judged("coffee", "a latte", guess=guess).parse is Parse.UNFINISHED


def test_a_name_is_found_by_its_sound_among_thousands():
    syllables = [a + b for a in "bdgmprsvz" for b in ("ano", "ulo", "omar", "edra", "ovi", "umba")]
    names = ["Katharine Browne", *(f"{a}{b} {b}" for a in syllables for b in syllables)]
    source = json.dumps({"sentences": ["call {name}"], "lists": {"name": names}})
    assert judged(source, "call catherine brown").slots == {"name": "Katharine Browne"}


SOUNDS = st.lists(st.sampled_from(sorted(PHONES)), max_size=8).map(" ".join).map(coded)


@settings(max_examples=100, derandomize=True, deadline=None)
@given(SOUNDS.filter(bool), SOUNDS)
def test_a_word_is_spotted_at_the_stretch_that_is_nearest_to_it(word, heard):
    costs, starts = align(table([word]), heard)
    for end, (cost, start) in enumerate(zip(costs[:, 0], starts[:, 0], strict=True)):
        assert cost == distance(heard[start:end], word)
        assert cost == min(distance(word, heard[at:end]) for at in range(end + 1))
