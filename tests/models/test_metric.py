"""The yardstick itself, on turns small enough to score by eye."""

from pathlib import Path

import numpy as np
import pytest

from support.sounds import scene
from turnkeeper import Keeper
from turnkeeper.engine.options import Options
from turnkeeper.events import Cancel, Respond
from turnkeeper_export.corpus.turns import CorpusTurn
from turnkeeper_export.evaluation import metric, timer
from turnkeeper_export.playthrough import Playthrough
from turnkeeper_export.work import ModelName

TURN = CorpusTurn("made", "1", Path(), ((0.5, 1.0), (1.5, 3.0)))


def scored(*script):
    events = [Cancel(0, 1) if t == "cancel" else Respond(t, 1, 0, "", {}, 1) for t in script]
    return metric.outcome(metric.responds(events), TURN)


@pytest.mark.parametrize(
    ("script", "cut_ins", "delay"),
    [
        ([3.3], 0, 0.3),
        ([1.2, "cancel", 3.3], 1, 0.3),
        ([2.95], 0, 0),
        ([2.85], 1, 2),
        ([3.1, "cancel", 3.6], 0, 0.6),
        ([], 0, 2),
    ],
)
def test_cut_ins_and_delay(script, cut_ins, delay):
    assert scored(*script) == pytest.approx((cut_ins, delay))


def test_a_timer_cuts_into_the_holds_that_outlast_it():
    times = (np.arange(156) + 0.5) * 0.032
    voiced = [any(start <= t < end for start, end in TURN.speech) for t in times]
    table = timer.outcomes(timer.silences(voiced), np.array([0.3, 0.7]), TURN)
    assert table == pytest.approx(np.array([[1, 0.3], [0, 0.7]]), abs=0.02)


def test_the_curve_is_read_between_settings_and_never_beyond_the_fastest():
    assert metric.Sweep.of([TURN], [[(1, 0.2), (0, 0.7)]]).at_delays() == pytest.approx([0.8, 0.2])
    assert np.isnan(metric.Sweep.of([TURN], [[(1, 0.4), (0, 0.7)]]).at_delays()[0])


def test_a_take_played_again_gives_what_a_fresh_stream_gives():
    runner, audio = ModelName().runner(), scene(0.5, "request", 0.7, "question", 2)
    take = Playthrough(runner, audio)
    for eagerness in (0, 1, 0.5):
        with Keeper(runner, eagerness=eagerness) as keeper:
            assert take.play(Options(eagerness)).events == keeper.feed(audio) + keeper.finish()
