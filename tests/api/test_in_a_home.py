"""Ways in which voice devices fail in homes, and what the default bundle does instead."""

import numpy as np
import pytest
from scipy.signal import oaconvolve

from support.laws import names, only
from support.sounds import duration, scene, sound
from turnkeeper import Keeper
from turnkeeper.units import RATE
from turnkeeper_export.synthetic.household import SOUNDS, household
from turnkeeper_export.synthetic.scenes import below, rms, scaled, telephone

SPEECH = rms(sound("request"))


def in_a_room(audio):
    """Noise that dies away in half a second, behind the direct sound."""
    echo = np.random.default_rng(0).normal(0, 0.04, RATE // 2) * np.logspace(0, -3, RATE // 2)
    return scaled(oaconvolve(audio, np.r_[1, echo])[: len(audio)], rms(audio))


def test_a_television_does_not_keep_the_turn_open(hear):
    person = scene(3, "request", 6)
    television = in_a_room(np.resize(sound("second_voice"), len(person)))
    events = hear(person + below(television, SPEECH, 15))
    end = next(e for e in events if e.event == "turn_end" and e.t > 3.5)
    assert 0 < end.t - duration(3, "request") < 2


def takes(name):
    for seed, level in enumerate((0.01, 0.05, 0.15)):
        yield scaled(household(name, 6 * RATE, np.random.default_rng(seed)), level)


OPENS = pytest.mark.xfail(reason="one tune opens a turn, which ends with not_speech", strict=True)


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[OPENS] * (name == "music")) for name in SOUNDS]
)
def test_a_household_sound_opens_no_turn(hear, name):
    for take in takes(name):
        assert hear(take) == []


def test_music_gets_no_answer(hear):
    assert not any("respond" in names(hear(take)) for take in takes("music"))


@pytest.mark.parametrize("name", ["fan", "tap", "hum"])
def test_steady_noise_extends_no_turn(hear, name):
    person = scene(2, "request", 3)
    noise = below(household(name, len(person), np.random.default_rng(0)), SPEECH, 10)
    assert 0 < only(hear(person + noise), "turn_end").t - duration(2, "request") < 1.5


def test_someone_across_the_room_is_heard_and_answered(hear):
    end = only(hear(in_a_room(scene(1, "question", 3)) / 8), "turn_end")
    assert end.complete and 0 < end.t - duration(1, "question") < 1.5


@pytest.mark.parametrize("word", ["yes", "stop"])
def test_one_word_is_a_turn_and_sooner_over_than_a_timers(hear, word):
    end = only(hear(scene(1, word, 2)), "turn_end")
    assert end.complete and end.t - end.end < 0.7


def test_yes_after_a_yes_no_question_is_faster_than_any_request(hear):
    def wait(word, **options):
        end = only(hear(scene(1, word, 2), **options), "turn_end")
        return end.t - end.end

    assert wait("yes", expect="yes_no") < min(wait("request"), wait("question"), 0.4)


def test_a_slow_speaker_is_waited_for_and_a_brisk_one_does_not_pay(hear):
    assert names(hear(scene(1, "unfinished", 0.9, "rest", 2))).count("turn_end") == 1
    assert only(hear(scene(1, "request", 2)), "turn_end").t - duration(1, "request") < 0.7


def test_the_groups_of_an_expected_number_stay_one_turn(hear):
    audio = scene(1, "phone_number", 1.2, "phone_number", 2.5)
    assert only(hear(audio, expect="number"), "turn_end").complete


def test_the_wake_chime_is_not_taken_for_the_request(runner):
    chime = scaled(household("chimes", RATE, np.random.default_rng(3)), SPEECH)
    with Keeper(runner, mode="on_listen") as keeper:
        keeper.listen()
        events = keeper.feed(scene(chime, 1.5, "request", 2))
    assert only(events, "turn_end").start == pytest.approx(2.5, abs=0.15)


@pytest.mark.parametrize("before", ["the device", "a lull", "a reset"])
def test_a_soft_voice_is_heard_whole_after_a_loud_one(runner, before):
    with Keeper(runner) as keeper:
        if before == "the device":
            keeper.speaking_started()
        keeper.feed(scene(0.5, "long") * 3)
        keeper.speaking_done()
        if before == "a reset":
            keeper.reset()
        keeper.feed(scene(2.5 if before == "a lull" else 0.5) / 6)
        began = keeper.t
        end = only(keeper.feed(scene("second_voice", 2.5) / 6), "turn_end")
    spoken = began, began + duration("second_voice")
    assert (end.start, end.end) == pytest.approx(spoken, abs=0.3)


@pytest.mark.parametrize("early", [0.0, 0.4, 0.8])
def test_the_devices_voice_is_no_turn_though_its_player_says_done_early(runner, early):
    heard, done = in_a_room(scene(0.5, "long", 2.5)), round((duration(0.5, "long") - early) * RATE)
    with Keeper(runner) as keeper:
        keeper.speaking_started()
        keeper.feed(heard[:done])
        keeper.speaking_done()
        assert keeper.feed(heard[done:]) == []


def test_the_telephone_band_gives_the_same_turns(hear):
    talk = scene(1, "request", 2.5, "unfinished", 0.6, "rest", 2.5)
    wide, narrow = (
        [edge for e in hear(audio) if e.event == "turn_end" for edge in (e.start, e.end)]
        for audio in (talk, telephone(talk))
    )
    assert len(wide) == 4 and narrow == pytest.approx(wide, abs=0.2)


def test_the_tenth_turn_is_timed_like_the_first(hear):
    turn = np.resize(scene(1, "request", 3), 160 * 512)
    waits = [e.t - e.end for e in hear(np.tile(turn, 10)) if e.event == "turn_end"]
    assert waits == pytest.approx([waits[0]] * 10, abs=0.1)
