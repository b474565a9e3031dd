"""The reader's place in a turn: when it is asked, of what, and who waits for it."""

import pytest

from support.laws import check_laws, names, only
from turnkeeper.units import RATE
from turnkeeper.words.heard import Heard, Parse

ROUGH = Heard(("a", "lot", "day"))
LATTE = Heard(("a", "latte"), {"drink": "latte"}, Parse.EXTENDABLE)
TEA = Heard(("a", "tea"), {"drink": "tea"}, Parse.EXTENDABLE)


@pytest.fixture
def person(script):
    person = script(reader=True)
    person.heard, person.read = ROUGH, LATTE
    return person


def seconds_read(person):
    return [len(passage.audio) / RATE for passage in person.passages]


@pytest.mark.parametrize(("speech", "after"), [(0.224, 0.224), (4.0, 0.448)])
def test_the_reading_is_a_partial_that_comes_sooner_after_less_speech(person, speech, after):
    events = person.pause(1).speak(speech).pause(2).events
    read = [event for event in events if event.event == "partial"][-1]
    assert (read.text, read.slots) == ("a latte", {"drink": "latte"})
    assert read.t - events[-1].end == pytest.approx(after)


def test_respond_does_not_wait_and_is_cancelled_by_other_slots_but_turn_end_waits(person):
    person.evidence, person.heard = 9, TEA
    events = person.pause(1).speak(4).pause(2).events
    assert names(events) == ["speech_start", "respond", "cancel", "respond", "turn_end"]
    first, end = next(event for event in events if event.event == "respond"), events[-1]
    assert (first.slots, first.t - end.end) == (TEA.slots, pytest.approx(0.128))
    assert (end.slots, end.t - end.end) == (LATTE.slots, pytest.approx(0.448))


def test_a_reading_that_changes_only_the_words_cancels_nothing(person):
    person.evidence, person.read = 9, Heard(("hello",))
    events = person.speak(1).pause(2).events
    assert (only(events, "respond").text, events[-1].text) == ("a lot day", "hello")


def test_a_missing_reading_leaves_the_recognisers_words(person):
    person.read = None
    assert only(person.speak(1).pause(2).events, "turn_end").text == "a lot day"


def test_partials_go_on_from_the_reading(person):
    person.speak(1).pause(0.4)
    person.heard = Heard((*ROUGH.words, "with", "milk"))
    assert person.speak(0.5).events[-1].text == "a latte with milk"


def test_short_gaps_are_not_read_and_long_ones_are_left_out(person):
    person.evidence = -9
    person.pause(1).speak(0.96).pause(0.096).speak(0.96).pause(1.2).speak(0.96).pause(3)
    assert seconds_read(person) == pytest.approx([2.016 + 0.288, 2.976 + 2 * 0.288])


@pytest.mark.parametrize("pause", [0, 0.3])
def test_the_cost_grows_in_step_with_the_turn(person, pause):
    person.evidence = -9
    for _ in range(20):
        person.speak(2.5).pause(pause)
    assert only(person.pause(3).events, "turn_end").end > 49
    assert max(seconds_read(person)) < 6.5 and 50 < sum(seconds_read(person)) < 60
    assert person.passages[-1].before == LATTE


@pytest.mark.parametrize(
    "end",
    [
        lambda person: person.finish(),
        lambda person: person.finish("device_lost"),
        lambda person: person.speak(59.1),
        lambda person: person.pause(0.128).speaking_started(),
    ],
)
def test_a_turn_that_ends_early_is_read_first(person, end):
    person.evidence = 9
    end(person.speak(1))
    assert next(e for e in person.events if e.event == "turn_end").slots == LATTE.slots
    check_laws(person.finish().events)


def test_the_floor_is_taken_only_if_the_reader_finds_slots_too(script):
    def reason(read):
        person = script(reader=True)
        person.heard, person.read, person.takes_floor = TEA, read, True
        return person.speak(1).pause(2).events[-1].reason

    assert (reason(LATTE), reason(ROUGH)) == ("take_floor", "silence")


def test_both_recognisers_learn_which_slot_was_asked_for(person):
    person.expect("drink")
    person.speak(1).pause(2)
    assert {person.sent[0].expected, person.passages[0].expected} == {"drink"}


@pytest.mark.parametrize(
    ("heard", "domain", "parse", "missing"),
    [
        (LATTE, True, "whole", []),
        (Heard(("a",), {}, Parse.UNFINISHED, missing=("drink",)), True, "unfinished", ["drink"]),
        (ROUGH, True, "outside", []),
        (ROUGH, False, None, []),
    ],
)
def test_events_say_how_the_words_fit_the_domain(script, heard, domain, parse, missing):
    person = script(domain=domain)
    person.heard = heard
    respond, end = person.speak(1).pause(3).events[-2:]
    assert (respond.parse, respond.missing) == (end.parse, end.missing) == (parse, missing)


def test_the_apps_own_slots_show_in_the_events(person):
    person.speak(1).pause(0.4).understood({"size": "large", "drink": ""})
    events = person.pause(3).events
    assert names(events) == ["speech_start", "respond", "cancel", "respond", "turn_end"]
    end = events[-1]
    assert (end.slots, end.parse, end.missing) == ({"size": "large"}, "unfinished", ["drink"])
