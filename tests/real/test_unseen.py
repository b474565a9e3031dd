"""Real speakers and sounds that no model has heard. The bounds catch a broken model or front end;
the figures and their targets are in `benchmarks/`."""

import pytest

from support.corpora import dev_sounds, dev_turns, needs_corpora
from support.sounds import scene
from turnkeeper import Keeper, Model, Replay
from turnkeeper.audio.files import read
from turnkeeper_export.evaluation.measure import measure
from turnkeeper_export.work import ModelName

pytestmark = needs_corpora


def ends(runner, audio):
    with Keeper(runner) as keeper:
        return [e for e in keeper.feed(audio) + keeper.finish() if e.event == "turn_end"]


@pytest.mark.parametrize(("bundle", "share"), [("default", 0.5), ("lean", 0.7)])
def test_it_cuts_in_far_less_than_a_timer(bundle, share):
    turns = dev_turns("learners", 60) + dev_turns("dictation", 12)
    measured = measure(ModelName(bundle), turns)
    assert measured.respond.holds.sum() > 40
    assert measured.respond.at_delays()[0] < share * measured.timer.at_delays()[0]


def test_drink_orders_get_their_slots_and_other_talk_gets_none():
    runner, orders = Replay(Model(domain="coffee")), dev_turns("coffee", 30)
    right = [[e.slots for e in ends(runner, turn.samples())] == [turn.slots] for turn in orders]
    assert sum(right) >= 26
    unrelated = [ends(runner, turn.samples()) for turn in dev_turns("calls", 40)]
    assert sum(any(end.slots for end in each) for each in unrelated) <= 2


def test_few_real_sounds_make_a_complete_turn():
    runner = Replay(Model(words=False))
    clips = [read(path) for kind, path in dev_sounds()[::2] if kind != "wake_word"]
    answered = [any(e.complete for e in ends(runner, scene(0.5, clip, 2))) for clip in clips]
    assert len(clips) > 70 and sum(answered) < 0.06 * len(clips)
