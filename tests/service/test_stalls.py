"""Live audio that stops in mid-turn ends the turn, and audio that is only irregular does not."""

import json
import os
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from types import SimpleNamespace

import pytest

from support.laws import check_laws, names
from support.service import ENDLESS_WAV, TURNKEEPER, events_in, serving
from support.sounds import scene, sound
from turnkeeper import Client, Keeper, Listener, Live, Model, Replay, TurnkeeperError
from turnkeeper.audio.pcm import to_pcm16
from turnkeeper.units import FRAME, FRAME_SECONDS

SMALL = ["--model", "lean", "--no-words"]
BEGUN, REST = scene(0.2, sound("long")[:12_000]), scene(sound("long")[12_000:], 3)


@pytest.fixture(scope="module")
def live():
    with closing(Live(Model("lean", words=False))) as live:
        yield live


@pytest.fixture
def clock(monkeypatch):
    """The time by which a stall is judged, and no other."""
    clock = SimpleNamespace(now=time.monotonic() + 1e6, monotonic=lambda: clock.now)
    monkeypatch.setattr("turnkeeper.audio.stall.time", clock)
    return clock


def paced(keeper, clock, audio, stamped=False, until=None):
    events = []
    for start in range(0, len(audio), FRAME):
        clock.now += FRAME_SECONDS
        events += keeper.feed(audio[start : start + FRAME], clock.now if stamped else None)
        if until in names(events):
            break
    return events


def reasons(events):
    return [event.reason for event in events if event.event == "turn_end"]


@pytest.mark.parametrize("stamped", [False, True])
@pytest.mark.parametrize("noticed_by", ["poll", "feed"])
def test_a_live_keeper_ends_the_turn_and_hears_the_next(live, clock, noticed_by, stamped):
    with Keeper(live) as keeper:
        events = paced(keeper, clock, BEGUN, stamped)
        clock.now += 1.4
        assert keeper.poll() == []
        clock.now += 0.3
        events += (
            keeper.poll() if noticed_by == "poll" else paced(keeper, clock, scene(0.032), stamped)
        )
        assert reasons(events) == ["device_lost"]
        events += paced(keeper, clock, scene(1, "yes", 3), stamped)
    check_laws(events)
    assert reasons(events) == ["device_lost", "silence"]


def test_a_stall_takes_back_a_respond_and_ends_a_turn_that_listen_opens_later(live, clock):
    with Keeper(live, eagerness=1) as keeper:
        events = paced(keeper, clock, scene(0.3, "unfinished", 3), until="respond")
        clock.now += 2
        events += keeper.poll()
        keeper.listen()
        assert keeper.poll() == []
        clock.now += 2
        events += keeper.poll()
    assert names(events)[-4:] == ["respond", "cancel", "turn_end", "turn_end"]
    check_laws(events)


def test_audio_in_bursts_is_no_stall(live, clock):
    audio, events = scene(BEGUN, REST), []
    with Keeper(live) as keeper:
        for start in range(0, len(audio), 48_000):
            events += keeper.feed(audio[start : start + 48_000])
            clock.now += 3
            events += keeper.poll()
    assert set(reasons(events)) == {"silence"}


def test_an_app_that_is_slow_to_read_is_no_stall(live, clock):
    with Keeper(live, eagerness=1) as keeper:
        events = paced(keeper, clock, scene(0.3, "unfinished", 3), until="respond")
        clock.now += 5  # it works on its answer
        assert reasons(events + paced(keeper, clock, scene(3))) == ["silence"]
        paced(keeper, clock, BEGUN, stamped=True)
        waiting_since, clock.now = clock.now, clock.now + 5
        assert keeper.feed(REST[:FRAME], waiting_since + FRAME_SECONDS) == []


def test_replay_and_a_stream_that_has_yet_to_begin_never_stall(live, clock):
    with Keeper(Replay(live.model)) as replay, Keeper(live) as early:
        replay.feed(BEGUN), early.listen()
        clock.now += 100
        assert replay.poll() == early.poll() == []
        assert "device_lost" not in reasons(replay.feed(REST) + early.feed(scene(BEGUN, REST)))


@pytest.mark.parametrize("command", ["run", "record"])
def test_a_pipe_that_stalls_ends_the_turn_and_goes_on(command, tmp_path):
    more = ["--out", tmp_path] if command == "record" else []
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen([*TURNKEEPER, command, "--json", "-", *SMALL, *more], **pipes) as child:
        child.stdin.write(ENDLESS_WAV + to_pcm16(BEGUN))
        if command == "run":
            end = next(event for event in map(json.loads, child.stdout) if "reason" in event)
        else:
            while not (notes := list(tmp_path.glob("*.json"))):
                time.sleep(0.05)
            end = json.loads(notes[0].read_text())["log"][-1]
        after, _ = child.communicate(to_pcm16(scene(1, "yes", 4)))
    assert (end["reason"], end["complete"], child.returncode) == ("device_lost", False, 0)
    assert (b'"silence"' if command == "run" else b'"takes": 2') in after


def test_a_listener_on_a_pipe_minds_a_stall_and_not_a_slow_app(live, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with (
        os.fdopen(os.open(pipe, os.O_RDWR), "wb", 0) as writer,
        Listener(pipe, model=live) as listener,
    ):
        writer.write(ENDLESS_WAV + to_pcm16(BEGUN))
        start = listener.next_event()
        writer.write(to_pcm16(REST[:8_000]))
        time.sleep(3)
        end = next(event for event in listener if event.event == "turn_end")
        with ThreadPoolExecutor() as threads:  # and `close` no longer waits for audio
            waiting = threads.submit(listener.next_event)
            time.sleep(0.1)
            listener.close()
            assert waiting.result(30) is None
    assert (start.event, end.reason) == ("speech_start", "device_lost")
    assert end.t == pytest.approx((len(BEGUN) + 8_000) / 16_000, abs=FRAME_SECONDS)


def test_the_service_on_a_stalled_pipe_ends_each_open_turn_and_goes_on():
    with serving(*SMALL) as service:
        peer = service.connect()
        service.write(BEGUN)
        lines = peer.until("turn_end")
        peer.send("listen", timeout=600)
        lines += peer.until("turn_end")
        service.write(scene(1, "yes", 3))
        lines += peer.until("turn_end")
    check_laws(events_in(lines))
    assert [line["reason"] for line in lines if "reason" in line] == [
        *["device_lost"] * 2,
        "silence",
    ]


def test_send_takes_a_command_as_the_socket_does_and_names_anything_else(live):
    with serving(*SMALL) as service, Client(service.socket) as client, Keeper(live) as keeper:
        for target in (keeper, client):
            target.send({"command": "listen"})
            for wrong in ({"command": "dance"}, {}, "listen", None):
                with pytest.raises(TurnkeeperError, match="must be one of listen"):
                    target.send(wrong)
        assert keeper.engine.state.name.lower() == client.status()["state"] == "waiting"
