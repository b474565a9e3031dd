"""Bids through `Keeper`, with real voice activity on synthesised speech."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.sounds import scene
from turnkeeper import Keeper
from turnkeeper.commands import Bid, Listen, Reset, SpeakingDone, SpeakingStarted
from turnkeeper.engine.bids import LEVELS
from turnkeeper.models.model import Model
from turnkeeper.runners.replay import Replay

SENTENCE = "request"
OUTCOMES = ("floor_won", "floor_lost")


@pytest.fixture(scope="module")
def play():
    """Run a script of sounds, seconds of silence and commands. Returns every event."""
    runner = Replay(Model("lean", words=False))

    def play(*script, **options):
        events = []
        with Keeper(runner, **options) as keeper:
            for part in script:
                if hasattr(part, "command"):
                    keeper.send(part)
                else:
                    events += keeper.feed(scene(part))
            return events + keeper.finish()

    return play


def names(events):
    return [event.event for event in events if event.event not in ("respond", "cancel")]


def only(events, name):
    (event,) = (event for event in events if event.event == name)
    return event


def halves():
    speech = scene(SENTENCE)
    return speech[: len(speech) // 2], speech[len(speech) // 2 :]


@pytest.mark.parametrize(
    ("importance", "delay"),
    [("highest", 0.15), ("high", 0.45), ("middle", 0.75), ("low", 1.05), ("lowest", 1.35),
     (1, 0.0), (0.5, 0.75), (0, 1.5)],
)  # fmt: skip
def test_after_the_devices_own_speech_importance_sets_the_delay(play, importance, delay):
    script = SpeakingStarted(), Bid(importance), 2, SpeakingDone(), 2
    won = only(play(*script, echo_cancelled=True), "floor_won")
    assert won.t == pytest.approx(2 + delay, abs=0.05)


def test_a_bid_in_a_long_silence_wins_at_once(play):
    assert only(play(3, Bid("lowest"), 1), "floor_won").t == pytest.approx(3, abs=0.05)


@pytest.mark.parametrize(("importance", "outcome"), [("high", "floor_won"), ("low", "floor_lost")])
def test_whoever_starts_first_has_the_floor(play, importance, outcome):
    events = play(SpeakingStarted(), 1, SpeakingDone(), Bid(importance), 0.7, SENTENCE, 2)
    assert [name for name in names(events) if name in OUTCOMES] == [outcome]
    start = only(events, "speech_start")
    assert start.onset == pytest.approx(0.7, abs=0.1)
    assert only(events, outcome).t <= start.t


@pytest.mark.parametrize("importance", [*LEVELS, 1])
def test_a_bid_during_their_turn_waits_for_its_end(play, importance):
    first, second = halves()
    events = play(0.5, first, Bid(importance), second, 3)
    assert names(events)[-2:] == ["turn_end", "floor_won"]
    end = only(events, "turn_end")
    assert end.complete and end.end == only(play(0.5, SENTENCE, 3), "turn_end").end
    assert events[-1].t - end.end >= 1.5 * (1 - LEVELS.get(importance, 1)) - 0.02


def test_only_a_pressing_bid_cuts_the_listening_short(play):
    first, second = halves()
    pressing, modest = (
        only(play(0.5, first, Bid(level), second, 3, expect="number", eagerness=1), "turn_end")
        for level in ("highest", "middle")
    )
    assert (pressing.reason, modest.reason) == ("take_floor", "silence")
    assert pressing.t < modest.t - 0.5


def test_a_bid_outlives_a_pause_in_their_turn(play):
    events = play(0.5, SENTENCE, Bid("low"), 0.5, SENTENCE, 3, expect="number", eagerness=1)
    assert "cancel" in [event.event for event in events]
    assert names(events)[-2:] == ["turn_end", "floor_won"]


def test_an_emergency_speaks_over_them(play):
    first, second = halves()
    events = play(0.5, first, Bid("emergency"), second, 2)
    assert names(events) == ["speech_start", "floor_won", "turn_end"]
    assert only(events, "floor_won").t == pytest.approx(0.5 + len(first) / 16000, abs=0.04)


def test_a_replaced_bid_loses_and_the_new_one_runs(play):
    events = play(Bid("lowest"), 0.2, Bid("high"), 2)
    assert names(events) == ["floor_lost", "floor_won"]
    assert events[1].t == pytest.approx(0.45, abs=0.04)


@pytest.mark.parametrize("ending", [[Bid(None), Bid(None), 2], [Reset(), 2], []])
def test_a_bid_that_is_withdrawn_reset_or_left_standing_loses_once(play, ending):
    assert names(play(Bid("lowest"), 0.2, *ending)) == ["floor_lost"]


def test_an_interruption_beats_a_bid_to_go_on_speaking(play):
    events = play(SpeakingStarted(), Bid("highest"), 1, SENTENCE, 2, echo_cancelled=True)
    assert only(events, "floor_lost").t == only(events, "interrupt").t


def test_no_bid_wins_while_the_engine_is_deaf_to_someone_starting(play):
    events = play(SpeakingStarted(), 1, SpeakingDone(), Bid("highest"), 0.05, SENTENCE, 2)
    assert names(events) == ["speech_start", "floor_lost", "turn_end"]


def test_a_wake_word_starts_the_race_again(play):
    events = play(3, Listen(), Bid("middle"), 0.4, SENTENCE, 2, mode="on_listen")
    assert names(events) == ["speech_start", "floor_lost", "turn_end"]


def test_speech_that_opens_no_turn_is_not_spoken_over(play):
    first, second = halves()
    events = play(2, first, Bid("highest"), second, 0.4, SENTENCE, 2, mode="on_listen")
    assert only(events, "floor_won").t > len(scene(2, SENTENCE, 0.4, SENTENCE)) / 16000


BIDS = st.builds(Bid, st.sampled_from([*LEVELS, "emergency", None]) | st.floats(0, 1))
OTHERS = [Listen(), Reset(), SpeakingStarted(), SpeakingStarted(True), SpeakingDone()]
PARTS = BIDS | st.sampled_from(OTHERS) | st.sampled_from([SENTENCE, "yes"]) | st.floats(0, 1.6)


@settings(derandomize=True, deadline=None, max_examples=50)
@given(
    st.lists(PARTS, min_size=4, max_size=14),
    st.booleans(),
    st.sampled_from(["always", "on_listen"]),
)
def test_every_bid_has_one_outcome_and_only_an_emergency_wins_inside_a_turn(
    play, script, echo, mode
):
    events = play(*script, echo_cancelled=echo, mode=mode)
    bids = [part.importance for part in script if isinstance(part, Bid)]
    waiting, in_turn = [importance for importance in bids if importance is not None], False
    for name in names(events):
        in_turn = name == "speech_start" or (in_turn and name != "turn_end")
        if name in OUTCOMES and waiting.pop(0) == "emergency":
            assert name == "floor_won"
        elif name == "floor_won":
            assert not in_turn
    assert not waiting
