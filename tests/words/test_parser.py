"""From recognised words to slots, in the shipped domains."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from turnkeeper.words.domain.parser import Parser
from turnkeeper.words.domain.reader import read_domain
from turnkeeper.words.heard import Parse
from turnkeeper.words.language import DOMAINS_FOLDER, shipped_domains

LATTE = {"size": "large", "coffeeDrink": "latte"}
TIMER = {"action": "start", "device": "timer"}
SHOPPING = """
sentences: ["add {item} [and {item}]"]
lists: {item: {wildcard: true}}
skip_words: [please, can you]
"""


@pytest.fixture(scope="module")
def grammars():
    return {
        name: read_domain((DOMAINS_FOLDER / f"{name}.yaml").read_bytes(), name).grammar
        for name in shipped_domains()
    }


@pytest.mark.parametrize(
    ("domain", "words", "slots", "parse"),
    [
        ("coffee", "can i get a", {}, "UNFINISHED"),
        ("coffee", "a large", {"size": "large"}, "UNFINISHED"),
        ("coffee", "a large latte", LATTE, "EXTENDABLE"),
        ("coffee", "a large latte with", LATTE, "UNFINISHED"),
        ("coffee", "a large latte um", LATTE, "UNFINISHED"),
        ("coffee", "hello a large uh latte please", LATTE, "EXTENDABLE"),
        (
            "coffee",
            "a large latte with bit of sugar and soy milk",
            LATTE | {"sugarAmount": "a bit of sugar", "milkAmount": "soy milk"},
            "FINISHED",
        ),
        ("coffee", "can i get a large latte [unk] [unk] [unk] [unk] [unk] [unk]", {}, "NONE"),
        ("home", "turn off the basement lights", {}, "NONE"),
        ("home", "don't turn off the kitchen light", {}, "NONE"),
        ("home", "is the kitchen light off", {}, "NONE"),
        ("home", "turn off the kitchen light tomorrow", {}, "NONE"),
        ("home", "set a timer for ten no fifteen minutes", {}, "NONE"),
        ("home", "set a timer for ten", {}, "UNFINISHED"),  # hours, minutes or seconds
        ("coffee", "[unk] [unk] [unk] coffee [unk] [unk]", {}, "NONE"),
        ("coffee", "what is the weather", {}, "NONE"),
        (
            "home",
            "turn the kitchen light off",
            {"area": "kitchen", "device": "lights", "action": "off"},
            "EXTENDABLE",
        ),
        ("home", "set a timer for half an hour", TIMER | {"minutes": "30"}, "FINISHED"),
        ("home", "set a timer for two minutes and", TIMER | {"minutes": "2"}, "UNFINISHED"),
        (
            "transit",
            "i'm going to forbes and murray from the airport",
            {"destination": "forbes and murray", "origin": "airport"},
            "FINISHED",
        ),
        ("transit", "tomorrow at nine a m", {"day": "tomorrow", "time": "nine a m"}, "FINISHED"),
        ("transit", "i'm leaving from", {}, "UNFINISHED"),
    ],
)
def test_slots_and_how_far_the_sentence_got(grammars, domain, words, slots, parse):
    heard = Parser(grammars[domain]).read(words.split())
    assert (heard.slots, heard.parse) == (slots, Parse[parse])


def test_a_sentence_that_other_talk_follows_counts_only_if_we_cut_that_off(grammars):
    heard = Parser(grammars["coffee"]).read(["a", "large", "latte", "you", "know", "it", "was"])
    assert (heard.slots, heard.slots_if_cut, heard.after) == ({}, LATTE, 4)


@pytest.mark.parametrize(
    ("domain", "expected", "words", "slots"),
    [
        ("home", "minutes", "ten minutes", {"minutes": "10"}),
        ("home", "minutes", "for half an hour please", {"minutes": "30"}),
        ("home", "minutes", "ten hours", {}),
        ("home", "minutes", "cancel the timer", {"action": "cancel", "device": "timer"}),
        ("home", "area", "in the kitchen", {"area": "kitchen"}),
        ("home", "area", "never mind", {}),
        ("home", None, "ten minutes", {}),
        ("coffee", "size", "a large one", {"size": "large"}),
        ("transit", "origin", "the airport", {"origin": "airport"}),
        ("transit", "origin", "to the airport", {"destination": "airport"}),
    ],
)
def test_a_bare_answer_fills_the_slot_that_was_asked_for(grammars, domain, expected, words, slots):
    heard = Parser(grammars[domain]).read(words.split(), expected)
    assert (heard.slots, heard.parse >= Parse.EXTENDABLE) == (slots, bool(slots))


def test_a_wildcard_takes_any_answer_but_a_dismissal(reader):
    read = reader(SHOPPING)
    assert read("oat milk please", "item").slots == {"item": "oat milk"}
    for words in ("never mind", "oh forget it", "no thanks", "nothing", "i don't know"):
        assert read(words, "item").slots == {}


def test_a_slot_said_twice_holds_both_values(reader):
    assert reader(SHOPPING)("add milk and rye bread").slots == {"item": "milk, rye bread"}


def test_a_skip_phrase_is_skipped_whole_and_never_inside_a_wildcard(reader):
    read = reader(SHOPPING)
    assert read("can you add milk").slots == {"item": "milk"}
    assert read("you add milk").slots == {}
    assert read("add a can you open").slots == {"item": "a can you open"}


@pytest.mark.parametrize(
    ("words", "telling"),
    [
        ("stop", False),  # it also begins a longer sentence
        ("stop the", True),
        ("turn on the", True),
        ("turn on the lamp", False),  # a name may go on
        ("stop the timer", True),
    ],
)
def test_only_a_clear_parse_bears_on_timing(reader, words, telling):
    assert reader("sentences: ['stop the timer', 'turn on <name>']")(words).telling == telling


def test_a_sentence_without_a_required_slot_is_unfinished(reader):
    source = "sentences: ['tea [with {extra}]']\nlists: {extra: [milk]}\n"
    assert reader(source)("tea").parse is Parse.EXTENDABLE
    for words in ("tea", "tea with"):
        heard = reader(source + "required: extra")(words)
        assert (heard.parse, heard.missing) == (Parse.UNFINISHED, ("extra",))


def test_a_wildcards_slot_beats_the_start_of_another_sentence(reader):
    read = reader("sentences: ['turn on {name}', 'turn on the light in {area}']")
    assert read("turn on the light").slots == {"name": "the light"}
    assert read("turn on the light in here").slots == {"area": "here"}


WORDS = st.sampled_from(["a", "large", "latte", "with", "milk", "and", "sugar", "um", "[unk]"])


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.lists(WORDS, max_size=7), min_size=2, max_size=4))
def test_revised_partials_read_as_they_would_alone(grammars, partials):
    following = Parser(grammars["coffee"])
    for words in partials:
        assert following.read(words) == Parser(grammars["coffee"]).read(words)
