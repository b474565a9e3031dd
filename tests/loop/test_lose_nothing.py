"""`record` and `label` delete only what they were told to, and say what they could not keep."""

import glob
import io
import json
import os
import shutil
import signal
import subprocess
import tarfile
import threading
import time
from types import SimpleNamespace

import pytest

from support.boards import COMMAND, wait_for
from support.service import ENDLESS_WAV, serving
from support.sounds import scene, write_wav
from turnkeeper.audio.pcm import to_pcm16
from turnkeeper.events import SpeechStart
from turnkeeper.recording.folder import Recordings, Take
from turnkeeper.recording.recorder import Recorder
from turnkeeper_export.corpus.labelling import batch
from turnkeeper_export.corpus.labelling.index import Index
from turnkeeper_export.corpus.turns import read_corpora

SMALL = ("--model", "lean", "--no-words")


def take_from(folder, days_ago):
    """A take of that day whose files claim, as after some copies, to be from 1970."""
    folder.mkdir(parents=True, exist_ok=True)
    name = time.strftime("%Y%m%d-%H%M%S-000", time.localtime(time.time() - days_ago * 86_400))
    for path in (folder / f"{name}.json", folder / f"{name}.flac"):
        path.write_text("{}")
        os.utime(path, (0, 0))
    return path


def listing(folder):
    return {path.name for path in folder.glob("2*")}


@pytest.fixture
def speech(tmp_path):
    return write_wav(tmp_path / "speech.wav", scene(1, "request", 4))


def test_fetched_takes_keep_their_dates_and_no_command_that_reads_deletes(cli, tmp_path):
    old, copy = take_from(tmp_path / "board", 400), tmp_path / "copy"
    fetch = [COMMAND, "record", "fetch", "--out"]
    with tarfile.open(fileobj=io.BytesIO(subprocess.check_output([*fetch, old.parent]))) as archive:
        archive.extractall(copy, filter="data")
    assert time.time() - (copy / old.name).stat().st_mtime == pytest.approx(400 * 86_400, abs=3700)
    take_from(copy, 1).with_suffix(".json").unlink()  # they wanted only the audio
    before = listing(copy)
    for action in ("status", "off", "on"):
        assert "1 takes" in cli("record", action, "--out", copy)[1]
    assert listing(copy) == before and len(listing(old.parent)) == 2


def test_status_leaves_a_stopped_services_store_alone(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("TURNKEEPER_STATE", str(tmp_path))
    old = take_from(tmp_path / "recordings", 31)
    assert "1 takes" in cli("record", "status", "--socket", tmp_path / "none")[1] and old.exists()


def test_a_users_folder_has_only_the_caps_that_this_command_names(cli, tmp_path, speech):
    out = tmp_path / "takes"
    oldest, old = take_from(out, 400), take_from(out, 31)
    record = ["record", "--out", out, speech, *SMALL]
    assert cli(*record)[:2] == (0, "Recording is off. Kept: 3 takes, 0.1 MB.\n")
    assert "4 takes" in cli(*record, "--megabytes", 100)[1]
    assert "4 takes" in cli(*record, "--days", 100)[1]
    assert (oldest.exists(), old.exists()) == (False, True)
    take_from(out, 400)
    assert "6 takes" in cli(*record)[1]


def test_the_services_store_goes_by_each_takes_own_date():
    with serving(*SMALL) as service:
        service.close()
        old, new = (take_from(service.state / "recordings", days) for days in (31, 29))
        os.utime(old)
        service.start()
        assert (old.exists(), new.exists()) == (False, True)


def test_two_recorders_in_one_folder_never_take_the_same_name(tmp_path):
    for recordings in [Recordings(tmp_path) for _ in range(5)]:
        recordings.save(Take(0.0, bytearray(3200)))
    assert len(listing(tmp_path)) == 10


def test_nothing_heard_before_a_wipe_is_saved_after_it(tmp_path, monkeypatch):
    def turn():
        recorder.event(SpeechStart(recorder.t, 1, recorder.t, None))
        recorder.audio(scene(1))

    card_is_free, save = threading.Event(), Recorder._save
    monkeypatch.setattr(Recorder, "_save", lambda *take: card_is_free.wait() and save(*take))
    recorder = Recorder(tmp_path)
    recorder.request({"action": "on"}, 0)
    for _ in range(3):  # one is about to be written, and two wait
        turn()
        recorder.gap(0)
    turn()  # and one is open
    recorder.request({"action": "wipe"}, 0)
    wiped = recorder.t
    card_is_free.set()
    turn()
    recorder.close()
    assert [json.loads(path.read_text())["start"] for path in tmp_path.glob("2*.json")] == [wiped]


@pytest.mark.parametrize("takes", [0, 1])
def test_record_stops_and_says_so_when_the_disk_fills(takes, cli, tmp_path, speech, monkeypatch):
    def disk_usage(folder):
        return SimpleNamespace(free=10**9 if len(listing(folder)) < 2 * takes else 10**7)

    monkeypatch.setattr(shutil, "disk_usage", disk_usage)
    status, _, complaint = cli("record", "--out", tmp_path / "t", *[speech] * 3, *SMALL)
    assert (status, len(listing(tmp_path / "t")), complaint.count("\n")) == (1, 2 * takes, 1)
    assert "less than 200 MB free" in complaint


def test_record_says_when_a_write_fails(tmp_path, speech):
    line = f"ulimit -f 10; exec {COMMAND} record --out {tmp_path}/t {speech} {' '.join(SMALL)}"
    result = subprocess.run(line, shell=True, capture_output=True, text=True)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert "a take was not kept: File too large" in result.stderr


def test_record_keeps_the_open_take_when_it_is_killed(tmp_path):
    command = [COMMAND, "record", "--out", tmp_path, "-", *SMALL]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as child:
        child.stdin.write(ENDLESS_WAV + to_pcm16(scene(0.5, "long")))  # more than a pipe holds
        child.stdin.flush()
        child.terminate()
        child.wait()
    assert len(listing(tmp_path)) == 2


def test_two_labels_at_once_keep_the_turns_of_both_and_none_twice(cli, tmp_path, speech):
    first, second = (write_wav(tmp_path / f"{n}.wav", scene(1, n, 3)) for n in ("yes", "question"))
    begun = Index(tmp_path / "corpus")  # by a run that another then overtakes
    assert cli("label", second, speech, "--out", tmp_path / "corpus")[0] == 0
    assert batch.add(begun, [str(first), str(speech)], 2.0, None).recordings == 1
    assert len({turn.id for turn in read_corpora([tmp_path / "corpus"])}) == 3
    assert (tmp_path / "corpus/turns.jsonl").read_text().count("\n") == 3


def board_with_takes(boards, *parts):
    board = boards("kitchen", *SMALL)
    board.close()
    (recordings := Recordings(board.state / "recordings")).switch_on(
        os.geteuid(), recordings.limits
    )
    log = [{"event": "speech_start", "t": 0.1, "start": 0.0}]
    for take in parts:
        recordings.save(Take(0.0, bytearray(to_pcm16(take)), log))
    board.start()
    return board


def test_label_leaves_no_fetched_audio_however_it_is_stopped(boards, tmp_path):
    board_with_takes(boards, *(scene(seconds, *["long"] * 20, 3) for seconds in range(1, 6)))
    (temporary := tmp_path / "tmp").mkdir()

    def fetched():  # `rglob` fails on a folder that is being removed
        return set(glob.glob(f"{temporary}/*/*/*.flac"))  # noqa: PTH207

    for stop in (signal.SIGKILL, signal.SIGTERM, signal.SIGHUP):  # the second clears up the first
        earlier = fetched()
        command = [COMMAND, "label", "kitchen", "--out", tmp_path / stop.name]
        env = os.environ | {"TMPDIR": str(temporary)}
        heeding = ["env", "--default-signal=HUP"]  # even if these tests run under nohup
        with subprocess.Popen([*heeding, *command], env=env, stderr=subprocess.PIPE) as label:
            wait_for(lambda earlier=earlier: fetched() - earlier)
            label.send_signal(stop)
            assert label.stderr.read() == b""
        if stop != signal.SIGKILL:
            assert (label.returncode, list(temporary.iterdir())) == (128 + stop, [])


def test_a_login_script_that_prints_breaks_nothing(boards, cli, tmp_path, monkeypatch):
    board_with_takes(boards, scene(1, "request", 4))
    greeting = """echo '{"motd": 1}'; echo 'no mail' >&2; printf 'Welcome {"you"} 20'"""
    (script := tmp_path / "chatty").write_text(
        f"#!/bin/sh\n{greeting}; trap 'echo bye' EXIT; {COMMAND} \"$@\"\n"
    )
    script.chmod(0o755)
    monkeypatch.setenv("TURNKEEPER_REMOTE", str(script))
    for count in (1, 0):
        status, said, _ = cli("label", "kitchen", "--out", tmp_path / "corpus")
        assert (status, said.split()[0]) == (0, str(count))
    assert "RECORDING" in cli("status", "kitchen")[1]
    assert "unchanged" in cli("rollback", "kitchen", "--force")[1]
