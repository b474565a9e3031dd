import base64
import json
import os
import signal
import socket
import stat
import subprocess
import time

import pytest

from support.service import TURNKEEPER, events_in, kinds, serving, wait_until
from support.sounds import scene, sound, write_wav
from turnkeeper import Keeper
from turnkeeper.audio.pcm import to_pcm16

TWO_TURNS = (0.5, "request", 3, "yes", 3)


def turnkeeper(*arguments, **more):
    return subprocess.run(
        [*TURNKEEPER, *map(str, arguments)], capture_output=True, text=True, **more
    )


def replayed(audio):
    with Keeper() as keeper:
        return keeper.feed(to_pcm16(audio)) + keeper.finish()


def test_a_fast_pipe_gives_every_client_the_events_of_replay_then_exits():
    audio = scene(3, "request", 3, "yes", 3, "unfinished")
    with serving() as service:
        peers = [service.connect() for _ in range(20)]
        service.write(audio)
        service.end_input()
        heard = [peer.rest() for peer in peers]
        assert service.wait() == 0
        assert not service.socket.exists()
        assert service.journal == ""
    assert heard[0] == [event.to_dict() for event in replayed(audio)]
    assert heard[0][-1]["reason"] == "end_of_input"
    assert all(lines == heard[0] for lines in heard)


def test_a_client_that_reads_only_after_the_end_of_input_misses_nothing():
    audio = scene(*TWO_TURNS, 20)
    with serving("--no-words") as service:
        peer = service.connect()
        peer.ask("subscribe", audio="all")
        service.feed(audio)
        service.end_input()
        lines = peer.rest()
    blocks = [line for line in lines if line["event"] == "audio"]
    assert b"".join(base64.b64decode(block["pcm"]) for block in blocks) == to_pcm16(audio)
    assert blocks[0]["start"] == 0
    assert kinds(lines).count("turn_end") == 2


def test_hello_names_the_protocol_state_and_bundle_and_the_socket_is_the_groups_alone():
    with serving("--model", "lean", "--no-words") as service:
        hello = service.connect().hello
        assert stat.S_IMODE(service.socket.stat().st_mode) == 0o660
    assert (hello["event"], hello["protocol"], hello["state"]) == ("hello", 1, "idle")
    assert hello["bundle"]["name"] == "lean"


def test_a_client_that_joins_mid_turn_starts_with_the_next_turn():
    with serving("--no-words") as service:
        service.feed(scene(0.5, sound("long")[:24_000]))
        late = service.connect()
        service.write(scene(sound("long")[24_000:], 4, "yes", 3))
        service.end_input()
        lines = late.rest()
    assert late.hello["turn"] == 2
    assert lines[0]["event"] == "speech_start"
    assert min(line["turn"] for line in lines) == 2


def test_a_client_that_joins_between_the_wake_word_and_the_speech_gets_that_turn():
    with serving("--no-words") as service:
        service.connect().ask("listen")
        app = service.connect()
        service.write(scene(0.5, "yes", 3))
        assert [line["turn"] for line in app.until("turn_end")] == [1, 1, 1]


def test_on_listen_hears_nothing_until_told_and_then_from_the_wake_word_on():
    with serving("--mode", "on_listen") as service:
        peer = service.connect()
        service.feed(scene(0.5, "request", 3))
        woke = peer.ask("listen")["t"]
        service.write(scene(0.3, "yes", 3, "stop", 3))
        service.end_input()
        lines = peer.rest()
    assert kinds(lines) == ["speech_start", "respond", "turn_end"]
    assert lines[0]["start"] > woke


def test_a_command_counts_even_if_its_client_hangs_up_at_once():
    with serving("--no-words") as service:
        peer = service.connect()
        with socket.socket(socket.AF_UNIX) as hasty:
            service.process.send_signal(signal.SIGSTOP)
            hasty.connect(str(service.socket))
            hasty.sendall(b'{"command": "listen", "timeout": 1}')
        service.process.send_signal(signal.SIGCONT)
        wait_until(lambda: service.status()["state"] == "waiting")
        service.write(scene(2))
        assert peer.read()["reason"] == "no_speech"


def test_a_client_that_closes_only_its_sending_side_goes_on_hearing():
    with serving("--no-words") as service:
        peer = service.connect()
        peer.socket.shutdown(socket.SHUT_WR)
        service.write(scene(0.5, "yes", 3))
        assert kinds(peer.until("turn_end"))[0] == "speech_start"


def test_sigterm_ends_the_open_turn_and_leaves_nothing_behind():
    with serving() as service:
        peer = service.connect()
        service.feed(scene(0.5, sound("long")[:16_000]))
        (recogniser,) = service.children()
        service.process.terminate()
        last = peer.rest()[-1]
        assert service.wait() == 0
        assert not service.socket.exists()
    assert (last["event"], last["reason"]) == ("turn_end", "device_lost")
    with pytest.raises(ProcessLookupError):
        os.kill(recogniser, 0)


def test_a_live_socket_is_never_replaced_and_a_dead_one_is():
    with serving("--no-words") as service:
        second = turnkeeper("serve", "--socket", service.socket, "--input", "-", input="")
        assert (second.returncode, second.stderr.count("\n")) == (1, 1)
        assert "in use" in second.stderr
        assert service.status()["pid"] == service.process.pid
        service.close()
        assert service.socket.exists()
        service.start()
        assert service.status()["pid"] == service.process.pid


def test_a_file_in_the_sockets_place_is_left_alone(tmp_path):
    (notes := tmp_path / "n").write_text("mine")
    result = turnkeeper("serve", "--socket", "n", "--input", "-", input="", cwd=tmp_path)
    assert (result.returncode, notes.read_text()) == (1, "mine")
    assert result.stderr == "turnkeeper: n exists and is not a socket\n"


def test_input_that_is_not_audio_gets_one_line():
    with serving("--no-words", "--input", __file__) as service:
        assert service.wait() == 1
        assert service.journal.count("\n") == 1
        assert "not readable as WAV" in service.journal


def test_a_whole_wav_file_on_a_pipe_ends_its_turn_and_the_service_stays_until_the_pipe_closes(
    tmp_path,
):
    wav = write_wav(tmp_path / "a.wav", scene(0.5, sound("long")[:16_000])).read_bytes()
    with serving("--no-words", header=b"") as service:
        peer = service.connect()
        service.process.stdin.write(wav + b"LIST" + bytes(200_000))
        service.process.stdin.flush()
        assert peer.until("turn_end")[-1]["reason"] == "end_of_input"
        assert service.status()["turns"] == 1
        service.end_input()
        assert service.wait() == 0


def test_a_file_as_input_waits_for_the_first_client(tmp_path):
    path = write_wav(tmp_path / "a.wav", scene(0.5, "yes", 3))
    command = [*TURNKEEPER, "serve", "--no-words", "--socket", "s", "--input", path]
    with subprocess.Popen(command, cwd=tmp_path), socket.socket(socket.AF_UNIX) as client:
        folder = os.open(tmp_path, os.O_PATH)  # a short way to a path that may be too long
        while client.connect_ex(f"/proc/self/fd/{folder}/s"):
            time.sleep(0.02)
        lines = [json.loads(line) for line in client.makefile()]
        os.close(folder)
    assert kinds(lines) == ["speech_start", "respond", "turn_end"]


def test_status_counts_turns_for_people_and_for_programs():
    with serving() as service:
        peer = service.connect()
        service.feed(scene(*TWO_TURNS))
        text = turnkeeper("status", "--socket", service.socket).stdout
        status = json.loads(turnkeeper("status", "--json", "--socket", service.socket).stdout)
        service.end_input()
        events = events_in(peer.rest())
    assert status["turns"] == 2
    assert status["stages"]["start"]["count"] == 2
    assert status["stages"]["event"]["count"] == len(events) - 2
    assert status["stages"]["models"]["p50"] > 0
    assert "interruption  off" in text
    assert "recording     off" in text


def test_status_without_a_service_fails_in_one_line_and_still_prints_json(tmp_path):
    result = turnkeeper("status", "--json", "--socket", tmp_path / "none")
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert json.loads(result.stdout)["state"] == "unreachable"
