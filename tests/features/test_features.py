"""Each feature against a signal whose right value is known."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.sounds import sound
from turnkeeper.features import lexical, prosody
from turnkeeper.features.contours import contours
from turnkeeper.features.functionals import Functionals
from turnkeeper.features.ring import FrameRing
from turnkeeper.features.row import SOUND, WORDS
from turnkeeper.units import FRAME, RATE
from turnkeeper.words.heard import Heard, Parse


def voice(start_hertz, end_hertz):
    phase = 2 * np.pi * np.cumsum(np.geomspace(start_hertz, end_hertz, 32 * FRAME)) / RATE
    return sum(0.1 * np.sin(n * phase) / n for n in range(1, 8)).astype(np.float32)


def described(audio):
    ring, turn = FrameRing(200), prosody.TurnProsody()
    for frame in audio[: len(audio) // FRAME * FRAME].reshape(-1, FRAME):
        turn.add_speech(ring.push(frame)[1])
    return dict(zip(SOUND, turn.at_pause(ring.audio(0, ring.count)), strict=True))


@pytest.mark.parametrize("hertz", [80, 120, 220, 400])
def test_pitch_is_found_from_a_bass_to_a_child(hertz):
    shape = contours(voice(hertz, hertz))
    assert shape.pitch == pytest.approx(12 * np.log2(hertz / 62), abs=0.5)
    assert shape.periodicity.min() > 0.7


def test_noise_has_no_pitch():
    noise = np.random.default_rng(0).normal(0, 0.1, RATE).astype(np.float32)
    assert contours(noise).periodicity.max() < 0.5


def test_a_falling_and_a_rising_end_are_told_apart():
    falling, rising = described(voice(240, 140)), described(voice(140, 240))
    assert falling["pitch_slope_long"] < -1 < 1 < rising["pitch_slope_long"]


def test_gain_changes_no_feature():
    assert described(sound("request") / 8) == pytest.approx(described(sound("request")), abs=0.02)


def test_digital_silence_gives_finite_features():
    assert np.isfinite(list(described(np.zeros(4 * FRAME, np.float32)).values())).all()


@settings(derandomize=True, deadline=None)
@given(st.lists(st.floats(-100, 100), min_size=1, max_size=50))
def test_running_functionals_equal_those_of_the_stored_series(series):
    running = Functionals()
    for value in series:
        running.add(value)
    at = [(find(series) + 1) / len(series) for find in (np.argmax, np.argmin)]
    stored = np.mean(series), np.std(series), max(series), at[0], min(series), at[1]
    assert running.values() == pytest.approx(stored, abs=1e-6)


@settings(derandomize=True, deadline=None)
@given(st.integers(1, 30), st.integers(1, 12), st.integers(1, 12))
def test_the_ring_keeps_the_newest_frames_through_a_resize(count, size, new_size):
    ring, tone = FrameRing(size), np.resize(np.float32([0.01, -0.01]), FRAME)
    for number in range(1, count + 1):
        ring.push(tone * number)
    ring.resize(new_size)
    kept = min(count, size, new_size)
    firsts = ring.audio(count - kept, count)[::FRAME]
    assert firsts == pytest.approx(0.01 * np.arange(count - kept + 1, count + 1), abs=1e-5)


def test_the_words_are_described_by_what_changed_since_the_last_pause():
    words = lexical.TurnWords()

    def at_pause(text, slots, parse):
        words.add(Heard(tuple(text.split())))
        return dict(zip(WORDS, words.at_pause(slots, parse, None), strict=True))

    first = at_pause("a latte with", {"drink": "latte"}, Parse.UNFINISHED)
    assert first["last_is_preposition"] and first["has_determiner"] and first["slots_changed"]
    second = at_pause("a latte with um", {"drink": "latte"}, Parse.UNFINISHED)
    assert second["last_is_filler"] and not second["slots_changed"]
    assert (second["words"], second["new_words"], second["word_stability"]) == (4, 1, 1)
    assert at_pause("a lot of", {}, Parse.NONE)["word_stability"] < 1
