import pytest

from support.laws import check_laws, names, only
from turnkeeper.errors import TurnkeeperError
from turnkeeper.units import RATE
from turnkeeper.words.heard import Heard, Parse

WHOLE = ["speech_start", "respond", "turn_end"]
LATTE = Heard(("a", "large", "latte"), {"drink": "latte"}, Parse.EXTENDABLE)


def test_a_turn_responds_at_the_action_threshold_and_ends_at_the_listening_one(script):
    events = script().pause(0.32).speak(0.96).pause(2).events
    assert [(event.event, event.t) for event in events] == [
        ("speech_start", 0.416),
        ("respond", 1.6),
        ("turn_end", 2.08),
    ]
    end = events[-1]
    assert (end.start, end.end, end.reason, end.complete) == (0.32, 1.28, "silence", True)


def test_pause_then_resume_responds_then_cancels(script):
    events = script().speak(1).pause(0.4).speak(1).pause(2).events
    assert names(events) == ["speech_start", "respond", "cancel", "respond", "turn_end"]


def test_a_pause_that_sounds_unfinished_is_waited_out(script):
    person = script()
    person.evidence = -4
    person.speak(1).pause(1.2)
    person.evidence = 4
    assert names(person.speak(1).pause(0.45).events) == WHOLE


def test_a_click_opens_no_turn_and_cancels_no_answer(script):
    events = script().speak(0.064).pause(1).speak(1).pause(0.4).speak(0.064).pause(1).events
    assert names(events) == WHOLE


def test_a_breath_holds_the_answer_off_but_not_for_ever(script):
    assert names(script().speak(1).pause(0.2).breathe(0.4).speak(1).events) == ["speech_start"]
    assert names(script().speak(1).breathe(3).events) == WHOLE


def test_being_cut_in_on_makes_the_next_pause_more_patient_until_a_reset(script):
    def wait(person):
        start = person.speak(1).engine.t
        return round(person.pause(2).events[-2].t - start, 3)

    person = script().speak(1).pause(0.5)
    assert wait(person) > 0.4
    person.reset()
    assert wait(person) == 0.32


def test_with_every_model_shed_a_timer_decides(script):
    person = script()
    person.evidence = None
    assert only(person.speak(0.96).pause(2).events, "respond").t == 1.28


def test_words_apply_three_frames_after_they_were_asked_for(script):
    person = script()
    person.heard = LATTE
    events = person.speak(1).pause(2).events
    assert only(events, "partial").t == 0.128 + 0.096
    assert (events[-1].text, events[-1].slots) == ("a large latte", {"drink": "latte"})


def test_missing_words_leave_the_pause_to_the_models_without_them(script):
    person = script()
    person.heard = None
    assert names(person.speak(1).pause(2).events) == WHOLE
    assert person.rows[0].words is None


def test_the_recogniser_hears_speech_with_its_edges_and_no_long_silence(script):
    person = script().pause(5).speak(0.96).pause(5)
    heard = sum(len(speech.pcm) for speech in person.sent) / 2 / RATE
    assert heard == pytest.approx(0.256 + 0.96 + 0.16)
    assert [speech.first for speech in person.sent].count(True) == 1


def test_slots_that_change_under_an_answer_cancel_it(script):
    person = script()
    person.evidence = 4
    person.speak(1).pause(0.128)
    person.heard = LATTE
    events = person.pause(1).events
    assert names(events) == ["speech_start", "respond", "cancel", "respond", "turn_end"]
    assert events[-2].slots == {"drink": "latte"}


def test_an_unfinished_sentence_outlasts_a_long_pause_unless_the_app_knows_better(script):
    def turns(understood):
        person = script()
        person.heard = Heard(("a", "latte", "with"), {}, Parse.UNFINISHED)
        person.understood(understood)
        return names(person.speak(1).pause(1.5).speak(1).pause(2).events).count("turn_end")

    assert (turns(None), turns({"drink": "latte"}), turns({"drink": ""})) == (1, 2, 1)


def test_an_expectation_covers_one_turn(script):
    person = script()
    person.expect("number")
    for _ in range(2):
        person.speak(1).pause(1.2).speak(1).pause(2)
    assert [event.turn for event in person.events if event.event == "speech_start"] == [1, 2, 3]
    assert person.events[-1].t > 9


def test_yes_after_a_yes_no_question_is_the_fastest_turn(script):
    person = script()
    person.heard = Heard(("yes",))
    person.expect("yes_no")
    assert only(person.speak(0.32).pause(1).events, "respond").t == 0.32 + 0.128


def test_backchannels_come_in_long_holds_sparingly_and_never_after_a_word_or_two(script):
    def count(words, pauses):
        person = script()
        person.evidence, person.heard = -4.5, Heard(("word",) * words)
        for _ in range(pauses):
            person.speak(1.5).pause(1)
        return names(person.events, without=()).count("backchannel")

    assert (count(2, 1), count(5, 1), count(5, 3), count(5, 4)) == (0, 1, 1, 2)


def test_unbroken_speech_is_cut_at_the_cap_and_goes_on_as_a_new_turn(script):
    events = script(max_length=4).speak(5).pause(2).events
    assert names(events) == ["speech_start", "turn_end", *WHOLE]
    assert (events[1].t, events[1].reason, events[1].complete) == (4, "max_length", False)


@pytest.mark.parametrize(
    ("evidence", "pause", "complete"), [(4, 0, False), (-4, 0.3, False), (0.1, 0.2, True)]
)
def test_input_that_ends_is_complete_only_in_a_pause_that_sounded_final(
    script, evidence, pause, complete
):
    person = script()
    person.evidence = evidence
    end = person.speak(1).pause(pause).finish().events[-1]
    assert (end.reason, end.complete) == ("end_of_input", complete)


def test_lost_audio_runs_the_timers_and_keeps_time(script):
    person = script().speak(0.96).lose(36_000)
    assert [event.t for event in person.events[1:]] == [1.28, 1.76]
    assert person.engine.t == 36_000.96


def test_a_lost_device_takes_a_standing_answer_back(script):
    events = script().speak(1).pause(0.5).finish("device_lost").events
    assert names(events)[-2:] == ["cancel", "turn_end"]
    check_laws(events)


def test_a_turns_audio_starts_before_its_first_syllable(script):
    clip = script().pause(0.96).speak(0.96).pause(2).events[-1].audio
    assert clip.start == 0.704
    assert not clip.samples[: int(0.25 * RATE)].any()
    assert len(clip.samples) == (0.256 + 0.96 + 0.256) * RATE


def test_wrong_commands_are_refused_and_change_nothing(script):
    person = script().pause(5).speak(1)
    for wrong in (
        lambda: person.reset(turn=2),
        lambda: person.expect("colour"),
        lambda: person.listen(at=1.0),
        lambda: person.listen(at=9.0),
    ):
        with pytest.raises(TurnkeeperError):
            wrong()
    assert names(person.pause(2).events) == WHOLE


def test_a_long_hold_makes_the_rest_of_the_turn_more_patient(script):
    def last_wait(hold):
        person = script()
        person.evidence = -4.0
        person.speak(1).pause(hold).speak(1)
        person.evidence = 0.0
        end = only(person.pause(2).events, "turn_end")
        return end.t - end.end

    assert last_wait(1.0) > last_wait(0.1) + 0.1


def test_a_parse_that_looks_unfinished_earns_no_backchannel_by_itself(script):
    person = script()
    person.evidence, person.heard = -0.5, Heard(("a", "latte", "with"), {}, Parse.UNFINISHED)
    assert "backchannel" not in names(person.speak(2).pause(1).events, without=())
