"""Recordings of faults that people have met. They lie in `cases/`, beside the corpora."""

import re

import numpy as np
import pytest

from support.corpora import CORPORA, dev_sounds, needs_corpora
from support.laws import check_laws, names
from support.sounds import scene, sound
from turnkeeper import Keeper, Model, Replay
from turnkeeper.audio.files import read
from turnkeeper.units import RATE
from turnkeeper_export.synthetic.scenes import rms, scaled

pytestmark = needs_corpora
CASES = CORPORA.parent / "cases"


def cases(*folders):
    paths = [path for folder in folders for path in sorted((CASES / folder).glob("*.flac"))]
    return pytest.mark.parametrize("path", paths, ids=lambda path: path.stem[:20])


def noted(path, what):
    """A time from the file's line in SOURCES.txt."""
    sources = (path.parent / "SOURCES.txt").read_text()
    return float(re.search(rf"{re.escape(path.name)}.*{what} (?:at )?([\d.]+) s", sources)[1])


@pytest.fixture(scope="module")
def play():
    runner = Replay(Model())

    def play(audio, *commands, **options):
        events, done = [], 0
        with Keeper(runner, **options) as keeper:
            for at, name in commands:
                events += keeper.feed(audio[done : (done := round(at * RATE))])
                getattr(keeper, name)()
            events += keeper.feed(scene(audio[done:], 2.5)) + keeper.finish()
        check_laws(events)
        return events

    return play


def answered(events):
    return [event for event in events if event.event == "turn_end" and event.complete]


@cases("dog-baby-sneeze", "music", "wake-chime")
def test_a_sound_gets_no_answer_and_stops_none(play, path):
    assert "respond" not in names(play(read(path)))
    assert not play(read(path), (0.5, "speaking_started"), echo_cancelled=True)


@cases("dog-baby-sneeze", "wake-chime")
def test_a_request_after_a_sound_is_still_heard(play, path):
    (end,) = answered(
        play(scene(read(path)[: 3 * RATE], 0.7, "request"), (0, "listen"), mode="on_listen")
    )
    assert end.text == "turn on the kitchen lights"


@cases("playback-tail")
def test_the_devices_own_last_words_are_no_turn(play, path):
    times = [(noted(path, name), name) for name in ("speaking_started", "speaking_done")]
    assert not play(read(path), *times)


@cases("quick-answer")
def test_an_answer_just_after_the_question_is_a_turn(play, path):
    done = noted(path, "speaking_done")
    assert answered(play(read(path), (0, "speaking_started"), (done, "speaking_done")))


@cases("word-at-start")
def test_a_word_in_the_first_frames_is_a_turn(play, path):
    assert answered(play(read(path)))


@cases("voice-drops")
def test_a_voice_that_drops_is_still_that_turn(play, path):
    (end,) = answered(play(read(path)))
    assert end.end == pytest.approx(noted(path, "speech ends"), abs=0.3)


def test_most_coughs_and_sneezes_leave_a_respond_standing(play):
    clips = [read(path) for kind, path in dev_sounds() if kind in ("coughing", "sneezing")]
    bursts = [clip[np.argmax(abs(clip) > 0.2 * abs(clip).max()) :][: RATE // 2] for clip in clips]
    level = rms(sound("request"))
    plays = [play(scene(0.5, "request", 0.3, scaled(burst, level))) for burst in bursts]
    assert len(plays) >= 8 and sum("cancel" in names(events) for events in plays) <= 2
