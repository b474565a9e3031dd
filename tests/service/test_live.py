"""Deadlines and shedding. The stalls are real; what is checked is the outcome, not the timing."""

import os
import signal
import threading
import time
from contextlib import closing

import numpy as np
import pytest

from support.sounds import scene
from turnkeeper import Keeper, Live, Model
from turnkeeper.events import TurnEnd
from turnkeeper.runners.clock import BULK_FRAMES, Clock
from turnkeeper.runners.meter import Meter
from turnkeeper.runners.shedding import FIRST_REST, LONGEST_REST, Ladder

STAGES = ("words", "encoder", "models")


def ends(events):
    return [event for event in events if isinstance(event, TurnEnd)]


def on_the_clock(keeper, audio):
    """As from a device: every frame's deadline is a few milliseconds away."""
    frames = np.array_split(audio, len(audio) // 512)
    return [event for frame in frames for event in keeper.feed(frame, time.monotonic())]


@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGSTOP])
def test_a_dead_or_frozen_recogniser_is_shed_turns_still_end_and_words_return(fault):
    with closing(Live(Model())) as live, Keeper(live) as keeper:
        keeper.feed(scene(1))
        os.kill(pid := live.recognisers.pids[0], fault)
        (without,) = ends(on_the_clock(keeper, scene("request", 3)))
        assert live.meter.sheds["words"] == 1
        if fault == signal.SIGSTOP:
            os.kill(pid, signal.SIGCONT)
        texts = (ends(keeper.feed(scene(4, "request", 3)))[-1].text for _ in range(20))
        assert any(texts)
        assert live.meter.recoveries["words"] >= 1
    assert (without.complete, without.text) == (True, "")


def test_stalled_models_are_shed_down_to_a_timer_and_come_back():
    model, released = Model(words=False), threading.Event()
    score, scores = model.score, []
    model.score = lambda row: released.wait() and score(row)
    with closing(Live(model)) as live, Keeper(live) as keeper:
        keeper.engine.observe(lambda pause: scores.append(pause.decision.score))
        stalled = on_the_clock(keeper, scene(*[0.5, "yes", 2] * 6))
        assert set(scores) == {None}
        assert live.meter.sheds["models"] >= 1
        released.set()
        keeper.feed(scene(70, "yes", 3))
        assert keeper.stream.shed == ()
        assert live.meter.timings["models"].count >= 1
    assert [end.complete for end in ends(stalled)] == [True] * 6


def test_a_stream_without_a_recogniser_runs_without_words_until_one_is_free():
    with closing(Live(Model(), streams=1)) as live, Keeper(live) as first, Keeper(live) as second:
        (before,) = ends(second.feed(scene(3, "request", 3)))
        first.close()
        (after,) = ends(second.feed(scene(3, "request", 3)))
    assert (before.complete, before.text) == (True, "")
    assert after.text


def test_late_models_shed_words_then_the_encoder_then_themselves_and_return_in_reverse():
    ladder, seen = Ladder(STAGES, Meter()), []
    for _ in range(5):
        ladder.missed("models")
        seen.append(len(ladder.shed))
    for _ in range(2 * LONGEST_REST):
        ladder.tick()
        if seen[-1] != len(ladder.shed):
            assert ladder.shed == STAGES[: len(ladder.shed)]
            seen.append(len(ladder.shed))
    assert seen == [0, 1, 2, 3, 3, 2, 1, 0]


def test_late_words_shed_nothing_else_and_one_stumble_sheds_nothing():
    ladder = Ladder(STAGES, Meter())
    for _ in range(10):
        ladder.missed("words")
        ladder.answered("words")
    assert ladder.shed == ()
    for _ in range(10):
        ladder.missed("words")
    assert ladder.shed == ("words",)


def test_a_stage_that_stays_late_is_tried_less_and_less_often():
    ladder, rests = Ladder(STAGES, Meter()), []
    for _ in range(8):
        while not ladder.shed:
            ladder.missed("words")
        rests.append(0)
        while ladder.shed:
            ladder.tick()
            rests[-1] += 1
    assert rests[:3] == [FIRST_REST, 2 * FIRST_REST, 4 * FIRST_REST]
    assert rests[-1] == LONGEST_REST


def test_a_fast_pipe_earns_time_and_loses_it_once_it_keeps_a_microphones_pace(monkeypatch):
    now = 100.0
    monkeypatch.setattr("turnkeeper.runners.clock.time.monotonic", lambda: now)
    clock = Clock()
    for _ in range(1000):
        clock.arrived(None)
        clock.tick()
    assert 1.9 < clock.deadline - now < 2.1
    for _ in range(15):
        now += 0.032
        clock.arrived(None)
        clock.tick()
    assert clock.deadline - now == pytest.approx(0.025, abs=0.001)


def test_a_fast_pipe_keeps_its_time_on_a_busy_machine(monkeypatch):
    now = 100.0
    monkeypatch.setattr("turnkeeper.runners.clock.time.monotonic", lambda: now)
    clock = Clock()
    for _ in range(30):
        now += 0.1
        clock.arrived(None)
        for _ in range(BULK_FRAMES):
            clock.tick()
    assert clock.deadline - now > 1.9
