"""Sounds that are not a person's words: dogs, coughs, "mm-hm"s and a television."""

import pytest

from support.laws import check_laws, names, only
from turnkeeper.words.heard import Heard

WHOLE = ["speech_start", "respond", "turn_end"]


@pytest.fixture
def room(script):
    def made(**options):
        person = script(judge=True, **options)
        person.speech = -1
        return person

    return made


def speech(person):
    person.speech = 2
    return person


def test_a_bark_gets_no_respond_and_no_words(room):
    dog = room()
    dog.heard = Heard(("stop",))
    events = dog.bark(0.4).pause(2).events
    assert names(events) == ["speech_start", "turn_end"]
    assert (events[-1].reason, events[-1].complete, events[-1].text) == ("not_speech", False, "")


def test_nor_does_one_that_the_judge_only_just_takes_for_speech(room):
    dog = room()
    dog.speech = 0.2
    assert only(dog.bark(0.4).pause(2).events, "turn_end").reason == "not_speech"


def test_a_bark_at_the_end_of_the_input_is_no_complete_turn(room):
    dog = room()
    dog.evidence = 5
    assert only(dog.bark(0.4).pause(0.2).finish().events, "turn_end").reason == "not_speech"


def test_a_bark_does_not_use_up_the_expectation(room):
    person = room()
    person.expect("list")
    end = speech(person.bark(0.4).pause(1)).speak(1).pause(3).events[-1]
    assert end.t - end.end > 1.6


def test_after_listen_a_bark_leaves_it_listening_for_the_request(room):
    person = room(mode="on_listen")
    person.listen(timeout=2)
    events = speech(person.bark(3).pause(1)).speak(1).pause(2).events
    check_laws(events)
    assert names(events) == WHOLE
    assert events[-1].start == pytest.approx(4, abs=0.05) and events[-1].audio.start > 3


def test_after_listen_and_a_bark_the_timeout_still_comes(room):
    person = room(mode="on_listen")
    person.listen(timeout=2)
    end = only(person.bark(0.5).pause(4).events, "turn_end")
    assert (end.reason, end.t) == ("not_speech", pytest.approx(2.5, abs=0.1))


def test_a_cough_neither_cancels_a_respond_nor_becomes_part_of_the_turn(room):
    person = speech(room()).speak(1).pause(0.4)
    person.speech = -1
    events = person.bark(0.3).pause(2).events
    assert names(events) == WHOLE and events[-1].end == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize(("voice", "within"), [("speak", 0.1), ("bark", 0.45), ("murmur", 0.45)])
def test_speech_cancels_a_respond_at_once_if_it_is_clear_and_else_once_judged(room, voice, within):
    person = speech(room()).speak(1).pause(0.64)
    events = getattr(person, voice)(0.8).pause(2).events
    assert only(events, "cancel").t <= 1.64 + within
    assert only(events, "turn_end").end == pytest.approx(2.43, abs=0.02)


def over_the_device(script, **options):
    person = script(echo_cancelled=True, **options)
    person.speaking_started()
    return person.pause(0.5)


def test_only_speech_interrupts(script):
    person = over_the_device(script, judge=True)
    person.speech = -1
    assert not person.bark(3).pause(1).events
    assert only(speech(person).speak(1).events, "interrupt").t <= 4.5 + 0.45


@pytest.mark.parametrize(("first", "interrupts"), [(0.7, True), (0.0, False)])
def test_a_sound_that_was_once_turned_down_must_then_be_sure(script, first, interrupts):
    tune = over_the_device(script, judge=True)
    tune.speech = first
    tune.bark(0.35)
    tune.speech = 0.7
    assert ("interrupt" in names(tune.bark(3).events)) == interrupts
    assert "interrupt" in names(speech(tune).bark(1).events)


@pytest.mark.parametrize(
    ("said", "asked", "interrupts"),
    [
        ("yeah", None, False),
        ("mm hmm", None, False),
        ("wait", None, True),
        ("yeah", "yes_no", True),
    ],
)
def test_the_reader_settles_a_short_word_over_the_device(script, said, asked, interrupts):
    person = over_the_device(script, judge=True, reader=True)
    person.read = Heard(tuple(said.split()))
    person.expect(asked)
    assert ("interrupt" in names(person.speak(0.22).pause(1).events)) == interrupts


def test_without_a_judge_a_hum_is_ignored_unless_it_goes_on_and_on(script):
    assert not over_the_device(script).hum(0.6).pause(1).events
    assert only(over_the_device(script).hum(3).events, "interrupt").t < 2.7


def beside_a_television(script):
    person = script(mode="on_listen").speak(4)
    person.listen(timeout=3)
    return person


def test_talk_that_was_already_going_is_no_request(script):
    (end,) = beside_a_television(script).speak(1).pause(0.6).speak(3).events
    assert end.reason == "no_speech"


def test_nor_is_talk_that_voice_activity_only_now_and_then_takes_for_the_person(script):
    room = script(mode="on_listen").talk_afar(4)
    room.listen(timeout=4)
    (end,) = room.speak(1).talk_afar(2).speak(2).events
    assert end.reason == "no_speech"


def test_a_nearer_voice_over_that_talk_is_one(script):
    start = only(beside_a_television(script).speak(1).shout(1).events, "speech_start")
    assert start.start == pytest.approx(5, abs=0.05) and start.t < 5.15


def test_talk_that_then_stops_was_a_persons_and_is_not_lost(script):
    events = beside_a_television(script).pause(0.2).speak(1).pause(3).events
    assert names(events) == WHOLE and events[-1].start == pytest.approx(4.2, abs=0.02)


def test_nor_is_it_lost_when_the_input_ends_soon_after_it(script):
    person = beside_a_television(script).pause(0.2).speak(1).pause(0.3)
    person.engine.finish("end_of_input")
    end = only(person.engine.take_events(), "turn_end")
    assert (end.start, end.end) == pytest.approx((4.2, 5.2), abs=0.04)


def test_the_last_request_is_no_television(script):
    person = script(mode="on_listen")
    for _ in range(2):
        person.listen()
        person.speak(4).pause(0.9)
    assert names(person.events) == WHOLE * 2
