"""Wake words and the device's own speech."""

import pytest

from support.laws import names, only

WHOLE = ["speech_start", "respond", "turn_end"]


def test_nobody_speaks_after_the_wake_word(script):
    person = script()
    person.listen(timeout=1.6)
    (end,) = person.pause(3).events
    assert (end.t, end.reason, end.complete) == (1.6, "no_speech", False)


def test_on_listen_transcribes_nothing_until_asked(script):
    person = script(mode="on_listen").speak(2).pause(2)
    assert not person.events
    assert not person.sent


def test_a_late_listen_starts_the_turn_back_at_the_wake_words_end(script):
    person = script(mode="on_listen").speak(0.96).pause(0.16).speak(0.96)
    person.listen(at=0.96)
    events = person.pause(2).events
    assert names(events) == WHOLE
    assert (events[0].t, events[0].start, events[-1].audio.start) == (2.08, 1.12, 0.96)


def test_the_tail_of_the_wake_word_is_not_the_request(script):
    person = script(mode="on_listen").speak(1)
    person.listen(timeout=1)
    assert names(person.speak(0.15).pause(2).events) == ["turn_end"]


def test_listen_voids_the_turn_that_the_wake_word_itself_opened(script):
    person = script().speak(1).pause(0.4)
    person.listen()
    events = person.speak(1).pause(2).events
    assert names(events) == ["speech_start", "respond", "cancel", "turn_end", *WHOLE]
    assert events[3].reason == "reset"


def test_without_echo_cancellation_the_device_never_answers_itself(script):
    person = script().speak(1).pause(0.4)
    person.speaking_started()
    assert names(person.events) == WHOLE
    person.speak(3).speaking_done()
    assert names(person.pause(0.1).events) == WHOLE
    assert names(person.speak(0.3).pause(2).events) == WHOLE * 2  # but it hears a quick answer


def test_a_backchannel_leaves_the_turn_open_and_stops_its_clock(script):
    person = script()
    person.evidence = -2
    person.speak(1).pause(0.4).speaking_started(backchannel=True)
    person.speak(1.5).speaking_done()
    assert names(person.pause(0.3).speak(1).pause(3).events) == WHOLE


def test_talking_over_an_unfinished_turn_cuts_it_short(script):
    person = script().speak(1)
    person.speaking_started()
    end = only(person.speak(3).events, "turn_end")
    assert (end.reason, end.complete) == ("take_floor", False)


def test_a_chime_does_not_use_up_the_time_to_speak(script):
    person = script()
    person.listen(timeout=1)
    person.speaking_started()
    person.speak(2).speaking_done()
    assert names(person.pause(0.8).speak(1).pause(2).events) == WHOLE


def test_a_doubtful_sound_opens_no_turn_and_does_not_hold_off_the_timeout(script):
    assert script().murmur(5).pause(2).events == []
    listening = script()
    listening.listen(timeout=1)
    end = only(listening.murmur(5).events, "turn_end")
    assert (end.reason, end.t) == ("no_speech", pytest.approx(1.5, abs=0.04))


def test_a_word_that_starts_doubtfully_keeps_its_start(script):
    start = only(script().pause(1).murmur(0.2).speak(0.5).events, "speech_start")
    assert start.start == pytest.approx(1, abs=0.02)


def test_a_late_listen_keeps_earlier_words_though_the_newest_frame_is_doubtful(script):
    person = script(mode="on_listen").pause(1).speak(0.8).pause(0.1).murmur(0.03)
    person.listen(at=0.9)
    assert only(person.events, "speech_start").start == pytest.approx(1, abs=0.02)


def test_a_late_listen_does_not_hear_the_devices_own_words(script):
    person = script(mode="on_listen").pause(1)
    person.speaking_started()
    person.speak(1).speaking_done()
    person.pause(0.4).listen(at=1.2, timeout=1)
    (end,) = person.pause(3).events
    assert end.reason == "no_speech"


def test_a_late_listen_opens_no_turn_for_a_doubtful_sound(script):
    person = script(mode="on_listen").pause(1).murmur(0.8).pause(0.1)
    person.listen(at=0.9, timeout=1)
    assert only(person.pause(3).events, "turn_end").reason == "no_speech"
