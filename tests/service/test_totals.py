"""Each client has its limits, and so have all of them together."""

import json

import numpy as np
import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.service import serving, wait_until
from support.sounds import scene
from turnkeeper import TurnkeeperError
from turnkeeper.audio import speaker
from turnkeeper.commands import Understood
from turnkeeper.events import SpeechStart
from turnkeeper.recording.folder import Limits
from turnkeeper.recording.recorder import Recorder
from turnkeeper.service.buffers import Outgoing, Totals

SMALL = ("--model", "lean", "--no-words")
LONG_LINE = b'{"command": "status"' + b" " * 1_000_000


def megabytes(service):
    return psutil.Process(service.process.pid).memory_info().rss / 2**20


def test_unfinished_long_lines_share_one_limit_and_give_way_to_a_client_that_is_sending():
    with serving(*SMALL) as service:
        before, peers = megabytes(service), [service.connect() for _ in range(250)]
        for peer in peers:
            peer.socket.sendall(LONG_LINE)
        assert megabytes(service) - before < 40
        first, last = peers[0], peers[-1]
        for peer in (first, last):
            peer.socket.sendall(b"}\n")
        assert "16 MiB at once" in first.read()["message"]
        first.socket.sendall(LONG_LINE + b"}\n")
        assert first.read()["event"] == last.read()["event"] == "status"
        for peer in peers:
            peer.close()
        wait_until(lambda: service.status()["clients"] == 1)
        assert megabytes(service) - before < 40


def test_a_long_turns_audio_is_held_once_for_all_its_subscribers_and_each_gets_it_whole():
    with serving(*SMALL, "--eagerness", "0") as service:
        before, peers = megabytes(service), [service.connect() for _ in range(250)]
        for peer in peers:
            peer.ask("subscribe", audio="turns")
        service.feed(scene(0.5, *["long"] * 4, 4))
        assert megabytes(service) - before < 40  # a copy for each would be over 200
        first, last = (peer.until("turn_end") for peer in (peers[0], peers[-1]))
        assert service.status()["clients_dropped"] == 0
    assert first == last and sum(line["event"] == "audio" for line in first) > 20


def test_past_the_shared_limit_the_clients_furthest_behind_go():
    with serving(*SMALL) as service:
        before, healthy = megabytes(service), service.connect()
        for peer in [service.connect() for _ in range(60)]:
            peer.socket.sendall(b'{"command": "status"}\n' * 700)  # 1 MB of replies
        wait_until(lambda: healthy.ask("status")["clients_dropped"])
        assert megabytes(service) - before < 50


@settings(derandomize=True, deadline=None)
@given(st.lists(st.binary(min_size=1, max_size=9), min_size=1), st.integers(1, 20))
def test_lines_leave_a_queue_in_order_and_nothing_stays_counted(lines, step):
    totals = Totals()
    for queue in [Outgoing(totals), Outgoing(totals)]:
        queue.add(lines)
        taken = b""
        while queue.size:
            taken += (piece := b"".join(queue.front(3))[:step])
            queue.remove(len(piece))
        assert taken == b"".join(lines)
    assert totals.unsent == 0


def test_a_takes_log_is_bounded_in_bytes(tmp_path):
    recorder = Recorder(tmp_path, Limits())
    recorder.event(SpeechStart(0, 1, 0, None))
    recorder.audio(scene(1))
    for _ in range(50):
        recorder.command(Understood({"note": "x" * 300_000}))
    recorder.close()
    (notes,) = tmp_path.glob("*.json")
    assert len(json.loads(notes.read_text())["log"]) == 4


def test_the_pieces_of_queued_sound_are_bounded_too(monkeypatch):
    monkeypatch.setattr(speaker, "MOST_SOUNDS", 10)
    track = speaker.Track()
    with pytest.raises(TurnkeeperError, match="10 pieces"):
        for _ in range(11):
            track.append(np.zeros(1, np.float32))
    track.take(20 * 16_000, 0)
    track.append(np.zeros(1, np.float32))
