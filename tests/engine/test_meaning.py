"""What the words, the app's transcript and the device's question do to a turn."""

from types import SimpleNamespace

import pytest

from support.laws import names, only
from turnkeeper import Model
from turnkeeper.engine.wording import by_wording
from turnkeeper.errors import TurnkeeperError
from turnkeeper.words.heard import Heard
from turnkeeper.words.reading import Reading

WHOLE, BROKEN = 1.0, -8.0  # log odds from the sentence model


def wait(person):
    end = only(person.pause(3).events, "turn_end")
    return end.t - end.end


def read(script, finished, confidence=0.0):
    person = script(reader=True, domain=False)
    person.evidence, person.read = 2, Heard(("turn", "on", "the"))
    person.finished, person.confidence = finished, confidence
    return person.speak(1)


def test_the_reading_holds_open_a_turn_that_sounded_finished(script):
    assert wait(read(script, BROKEN)) > 1.7 > 0.7 > wait(read(script, WHOLE))


def test_a_reading_of_another_language_holds_nothing_open(script):
    assert wait(read(script, BROKEN, confidence=-0.9)) < 0.7


def test_the_apps_transcript_stands_in_for_ours_until_they_speak_again(script):
    person = read(script, BROKEN).pause(0.2)
    person.transcript("Turn on the")
    assert person.events[-1].text == "Turn on the"
    person.pause(1.3)
    person.read, person.finished = Heard(("turn", "on", "the", "fan")), WHOLE
    assert only(person.speak(0.5).pause(2).events, "turn_end").text == "turn on the fan"


def test_a_whole_transcript_ends_a_turn_sooner_and_one_that_hangs_does_not(script):
    def told(text):
        person = script(domain=False)
        person.finished = WHOLE
        if text:
            person.speak(1).transcript(text)
        return wait(person.speak(0.1 if text else 1))

    assert told("Lights on.") < told("") < 1.7 < told("I need milk, eggs,")


def test_a_transcript_is_dropped_between_turns_and_outdated_by_more_speech(script):
    person = script()
    person.transcript("too late")
    person.speak(0.5).transcript("too early")
    assert only(person.speak(1).pause(2).events, "turn_end").text == ""


@pytest.mark.parametrize("command", ["transcript", "asked"])
@pytest.mark.parametrize("text", [None, 5, "a" * 20_001], ids=["null", "number", "too long"])
def test_what_is_not_text_is_refused(script, command, text):
    with pytest.raises(TurnkeeperError, match="text must be"):
        getattr(script(), command)(text)


def test_the_question_sets_the_expectation_for_one_turn_unless_the_app_does(script):
    person = script()
    person.asked("What's your phone number?")
    assert names(person.speak(1).pause(1.6).speak(1).pause(3).events).count("turn_end") == 1
    person.events.clear()
    assert wait(person.speak(1)) < 1
    person.events.clear()
    person.expect("place")
    person.asked("What's your phone number?")
    assert wait(person.speak(1)) < 1


def test_a_question_asked_in_answer_to_a_respond_is_for_the_next_turn(script):
    person = script().speak(1).pause(0.4)
    person.asked("What do you need?")
    assert wait(person) < 1
    person.events.clear()
    assert wait(person.speak(1)) > 1.7


def test_after_anything_else_no_is_the_end_and_yes_may_run_on(script):
    def after(word):
        person = script()
        person.asked("Anything else?")
        person.heard = Heard((word,))
        return wait(person.speak(0.4))

    assert after("no") < 0.5 and after("yes") > 0.8


@pytest.mark.parametrize(
    ("text", "sound", "held"),
    [
        ("please switch on there", 0, True),
        ("please switch on there", 3, False),
        ("please switch on the", 3, True),
        ("are you there", 0, False),
        ("my number is five five five two one three", 0, True),
        ("my number is five five five two one three", 3, False),
    ],
)
def test_words_that_may_be_misread_hold_a_turn_open_unless_it_sounded_final(text, sound, held):
    heard = Heard(tuple(text.split()))
    turn = SimpleNamespace(heard=heard, told=None, reading=Reading(heard))
    model = Model("lean")
    lean = by_wording(turn, sound, model.sentence, model.thresholds.rules)
    assert (lean.listening > 1.6) == held
