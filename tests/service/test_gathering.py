"""Audio gathers while nothing is due, and nobody but the processor can tell."""

import time
from contextlib import closing

import pytest

from support.service import events_in, serving
from support.sounds import scene, silence
from turnkeeper import Keeper, Live, Model
from turnkeeper.audio.pcm import to_pcm16
from turnkeeper.units import FRAME, FRAME_SECONDS, frames

TALK = scene(1, "unfinished", 0.6, "rest", 2.5, "yes", 2.5)


def batches(keeper, audio):
    """How many frames it asks for each time, and the events."""
    sizes, events = [], []
    while len(audio):
        sizes.append((wanted := keeper.wanted()) // FRAME)
        events += keeper.feed(audio[:wanted])
        audio = audio[wanted:]
    return sizes, events


def in_time(service, audio):
    for frame in audio.reshape(-1, FRAME):
        time.sleep(FRAME_SECONDS)
        service.write(frame)


def test_batches_give_the_same_events_in_under_half_as_many_calls():
    with Keeper() as keeper:
        sizes, events = batches(keeper, TALK)
    with Keeper() as keeper:
        assert events == keeper.feed(TALK)
    assert sizes[0] == 5
    assert len(sizes) < len(TALK) / FRAME / 2


@pytest.mark.parametrize("command", ["speaking_started", "bid"])
def test_nothing_gathers_during_playback_or_a_bid(command):
    with Keeper(words=False) as keeper:
        keeper.send({"command": command} | ({"importance": "lowest"} if command == "bid" else {}))
        assert set(batches(keeper, silence(1))[0]) == {1}


def test_a_slow_encoder_is_asked_at_once():
    with closing(Live(Model(words=False))) as live, Keeper(live) as keeper:
        keeper.feed(scene(0.5, "request")[: 35 * FRAME])
        timing = live.meter.timings["encoder"]
        timing.lately = 0.01
        assert keeper.wanted() == 3 * FRAME
        timing.add(0.08)
        assert keeper.wanted() == FRAME


def test_a_command_applies_after_the_audio_that_came_before_it():
    with serving("--no-words") as service:
        peer = service.connect()
        service.feed(silence(0.32))
        for count in (13, 14):  # they cannot both end a batch
            in_time(service, silence(count * FRAME_SECONDS))
            assert frames(peer.ask("expect", kind=None)["t"]) == service.fed // FRAME


def test_a_client_that_takes_all_audio_gets_each_frame_as_it_comes():
    with serving("--no-words") as service:
        peer = service.connect()
        service.feed(silence(0.32))
        peer.ask("subscribe", audio="all")
        for frame in silence(20 * FRAME_SECONDS).reshape(-1, FRAME):
            in_time(service, frame)
            assert frames(peer.read()["t"]) == service.fed // FRAME


def test_at_a_microphones_pace_the_events_are_those_of_replay():
    audio = scene(0.5, "yes", 2)[: 90 * FRAME]
    with serving("--model=lean", "--no-words") as service:
        peer = service.connect()
        in_time(service, audio)
        live = events_in(peer.until("turn_end"))
    with Keeper("lean", words=False) as keeper:
        assert live == [event.to_dict() for event in keeper.feed(to_pcm16(audio))]
