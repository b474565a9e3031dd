"""What a framework's adapter needs, which commits to an end by its own rule."""

import pytest

from support.laws import names


def test_a_held_turn_outlasts_its_pause_and_takes_a_late_transcript(script):
    person = script(domain=False)
    person.engine.hold(True)
    person.speak(1).pause(3).transcript("Hello.")
    assert names(person.events) == ["speech_start", "respond"]
    person.engine.hold(False)
    assert person.pause(0.04).events[-1].text == "Hello."
    assert names(person.events)[-1] == "turn_end"


def test_waiting_follows_the_words_even_after_a_respond(script):
    person = script(domain=False)
    person.evidence = 2.0
    assert person.speak(1).engine.waiting is None
    silence, waits = person.pause(0.4).engine.waiting
    assert waits.action < silence == pytest.approx(0.4, abs=0.04)
    assert person.engine.speech_until == pytest.approx(1, abs=0.04)
    person.transcript("I would like,")
    assert person.engine.waiting[1].action > silence


def test_nothing_is_waiting_while_a_sound_may_yet_be_speech(script):
    person = script(judge=True).speak(1).pause(0.3)
    assert person.engine.waiting
    assert person.speak(0.1).engine.waiting is None
