"""Faults that users of other voice devices report, each with its right outcome."""

import os
import signal
from contextlib import closing

import numpy as np
import pytest

from support.laws import check_laws
from support.service import events_in, serving, wait_until
from support.soundcard import needs_soundcard, soundcard
from support.sounds import duration, scene
from turnkeeper import Keeper, Live, Model, Replay
from turnkeeper.engine.options import Options
from turnkeeper_export.playthrough import Playthrough


def test_nobody_speaks_after_the_wake_word_so_the_turn_ends_with_no_speech():
    with serving("--no-words", "--mode", "on_listen") as service:
        peer = service.connect()
        peer.ask("listen")
        service.write(scene(8))
        service.end_input()
        (end,) = peer.rest()
    assert (end["event"], end["reason"], end["complete"]) == ("turn_end", "no_speech", False)
    assert end["t"] == pytest.approx(5, abs=0.1)


@needs_soundcard
def test_a_microphone_that_stalls_without_an_error_is_noticed_and_reopened():
    with soundcard() as card, serving("--no-words", microphone=True, env=card.env) as service:
        peer = service.connect()
        wait_until(lambda: service.status()["microphone"]["state"] == "listening")
        peer.ask("listen", timeout=600)
        card._server.send_signal(signal.SIGSTOP)
        assert peer.until("turn_end")[-1]["reason"] == "device_lost"
        wait_until(lambda: "stalled" in service.journal)
        card._server.send_signal(signal.SIGCONT)
        wait_until(lambda: service.status()["microphone"]["state"] == "listening")
        card.say(scene(0.3, "yes", 0.3)).wait()
        assert peer.until("turn_end")[-1]["complete"]


def test_a_slow_recogniser_costs_words_and_no_audio_and_the_loss_is_counted():
    parts = (0.3, "request", 3, "question", 3)
    with serving() as service:
        peer = service.connect()
        os.kill(*service.children(), signal.SIGSTOP)
        service.feed(scene(*parts))
        status = service.status()
        service.end_input()
        events = events_in(peer.rest())
        assert service.wait() == 0  # and it takes the frozen recogniser with it
    check_laws(events)
    ends = [event for event in events if event["event"] == "turn_end"]
    assert [end["complete"] for end in ends] == [True, True]
    assert ends[0]["text"] == ""
    assert status["t"] == pytest.approx(duration(*parts), abs=0.033)
    assert status["lost_seconds"] == 0
    assert status["stages"]["words"]["missed"] > 0
    assert status["stages"]["words"]["sheds"] > 0


@pytest.mark.parametrize("name", ["default", "lean"])
def test_live_scores_the_very_feature_rows_that_training_sees(name):
    audio, model = scene(3, "unfinished", 0.6, "rest", 3, "phone_number", 3), Model(name)
    trained_on, pauses = Playthrough(Replay(model), audio).play(Options()), []
    with closing(Live(model)) as live, Keeper(live) as keeper:
        keeper.engine.observe(pauses.append)
        chunks = np.array_split(audio, 37)
        events = [event for chunk in chunks for event in keeper.feed(chunk)] + keeper.finish()
    assert events == trained_on.events
    assert len(pauses) > 3
    for here, there in zip(pauses, trained_on.pauses, strict=True):
        assert here.decision.row.words is not None
        for part in ("sound", "words", "encoder"):
            np.testing.assert_array_equal(
                getattr(here.decision.row, part), getattr(there.decision.row, part)
            )
