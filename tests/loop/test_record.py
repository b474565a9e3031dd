"""What `record` keeps, what it never keeps, and how it fails."""

import json
import shutil
import time
from contextlib import closing
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile

from support.boards import wait_for
from support.sounds import duration, scene, silence, write_wav
from turnkeeper import Keeper, TurnkeeperError
from turnkeeper.client.client import Client
from turnkeeper.commands import Listen
from turnkeeper.recording.folder import Limits, Recordings, Take
from turnkeeper.recording.recorder import AFTER_SECONDS, BEFORE_SECONDS, Recorder

ME, SOMEONE_ELSE = 1000, 1001


def follow(recorder, *steps, **options):
    """Each step is audio or a command."""
    with Keeper("lean", words=False, **options) as keeper:
        for step in steps:
            if isinstance(step, np.ndarray):
                for start in range(0, len(step), 512):
                    recorder.audio(step[start : start + 512])
                    for event in keeper.feed(step[start : start + 512]):
                        recorder.event(event)
            else:
                keeper.send(step)
                recorder.command(step)
    recorder.close()


def switched_on(folder):
    recorder = Recorder(folder)
    recorder.request({"action": "on"}, ME)
    return recorder


def noise(seconds):
    return Take(0.0, bytearray(np.random.default_rng(0).bytes(seconds * 32_000)))


def test_nothing_is_kept_by_default(tmp_path):
    follow(Recorder(tmp_path / "takes"), scene(1, "request", 4))
    assert not list(tmp_path.iterdir())


def test_a_take_is_the_turn_and_what_follows_and_not_the_quiet_between(tmp_path):
    audio = scene(5, "request", 20, "question", 20)
    follow(switched_on(tmp_path), audio)
    first, _ = sorted(tmp_path.glob("*.flac"))
    kept, rate = soundfile.read(first, dtype="float32")
    notes = json.loads(first.with_suffix(".json").read_text())
    assert len(kept) / rate == pytest.approx(
        duration(BEFORE_SECONDS, "request", AFTER_SECONDS), abs=0.3
    )
    assert np.allclose(kept, audio[round(notes["start"] * rate) :][: len(kept)], atol=1e-4)
    assert [entry["event"] for entry in notes["log"]] == ["speech_start", "respond", "turn_end"]


def test_on_listen_keeps_nothing_from_before_the_wake_word_ended(tmp_path):
    private = scene(1, "long", 4, "stop")
    steps = private, Listen(), scene(0.3, "request", 4, "question", 4)
    follow(switched_on(tmp_path), *steps, mode="on_listen")
    (notes,) = (
        json.loads(take.with_suffix(".json").read_text()) for take in tmp_path.glob("*.flac")
    )
    assert notes["start"] >= len(private) / 16_000 - 0.001
    assert notes["log"][0]["command"] == "listen"


def test_the_service_records_when_told_also_after_a_restart(boards, cli, tmp_path):
    board = boards("kitchen", "--model", "lean", "--no-words")
    assert "is off" in cli("record", "--socket", board.socket)[1]
    assert "is on" in cli("record", "on", "--days", 7, "--socket", board.socket)[1]
    board.restart()
    assert "RECORDING" in cli("status", "kitchen")[1]
    with Client(board.socket) as app:
        app.expect("time")
        board.hear(scene(1, "request", 4))
    wait_for(lambda: board.status()["recording"]["takes"])
    folder = board.state / "recordings"
    assert not any(path.stat().st_mode & 0o077 for path in (folder, *folder.iterdir()))

    assert "1 new recordings: 1 turns" in cli("label", "kitchen", "--out", tmp_path)[1]
    assert json.loads((tmp_path / "turns.jsonl").read_text())["expect"] == "time"
    assert "0 new recordings" in cli("label", "kitchen", "--out", tmp_path)[1]
    assert "Kept: 0 takes" in cli("record", "wipe", "--socket", board.socket)[1]
    assert [path.name for path in folder.iterdir()] == ["recording.json"]


def test_only_who_recorded_may_listen_but_anyone_may_stop_it(tmp_path):
    with closing(switched_on(tmp_path)) as recorder:
        recorder.recordings.save(noise(1))
        name = min(recorder.request({"action": "list"}, ME)["files"])
        assert recorder.request({"action": "read", "name": name}, ME)["data"]
        assert not recorder.request({"action": "read", "name": "recording.json"}, ME)["data"]
        assert not recorder.request({"action": "off"}, SOMEONE_ELSE)["on"]
        for action in ("list", "read", "on"):
            with pytest.raises(TurnkeeperError, match="another user"):
                recorder.request({"action": action, "name": name}, SOMEONE_ELSE)
        assert recorder.request({"action": "wipe"}, SOMEONE_ELSE)["takes"] == 0


@pytest.mark.parametrize(
    "message",
    [{}, {"action": []}, {"action": "on", "days": "x"}, {"action": "on", "megabytes": -1},
     {"action": "read", "offset": float("nan")}],
)  # fmt: skip
def test_a_bad_request_is_refused_and_records_nothing(tmp_path, message):
    with closing(Recorder(tmp_path)) as recorder, pytest.raises(TurnkeeperError):
        recorder.request(message, ME)
    assert not list(tmp_path.iterdir())


def test_the_oldest_takes_go_past_either_cap(tmp_path):
    recordings = Recordings(tmp_path)
    recordings.switch_on(ME, Limits(megabytes=0.1, days=2))
    for _ in range(3):
        recordings.save(noise(1))
    oldest, middle, newest = sorted(tmp_path.glob("*.flac"))
    recordings.save(noise(1))
    recordings.save(noise(1))
    assert len(list(tmp_path.glob("*.flac"))) == 3
    assert (oldest.exists(), middle.exists(), newest.exists()) == (False, False, True)
    earlier = time.strftime("%Y%m%d-%H%M%S-000", time.localtime(time.time() - 3 * 86_400))
    for path in (newest, newest.with_suffix(".json")):
        path.rename(path.with_stem(earlier))
    Recorder(tmp_path).close()
    assert len(list(tmp_path.glob("*.flac"))) == 2 and not list(tmp_path.glob(f"{earlier}*"))


def test_after_a_power_cut_only_whole_takes_remain(tmp_path):
    Recordings(tmp_path).save(noise(1))
    (tmp_path / "holiday.flac").write_text("not ours")
    whole = set(tmp_path.iterdir())
    for name in ("000.flac", "000.json.partial", "001.flac.partial"):
        (tmp_path / f"20200101-000000-{name}").write_text("cut short")
    Recorder(tmp_path).close()
    assert set(tmp_path.iterdir()) == whole


def test_a_nearly_full_card_drops_takes_and_counts_them(tmp_path, monkeypatch):
    recorder = switched_on(tmp_path)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=10**7))
    follow(recorder, scene(1, "request", 4))
    assert (recorder.status()["takes"], recorder.status()["dropped"]) == (0, 1)


def test_files_are_recorded_without_a_service_and_a_bad_one_stops_no_other(cli, tmp_path):
    (tmp_path / "bad.wav").write_text("?")
    files = [
        write_wav(tmp_path / "a.wav", scene(1, "request", 4)),
        tmp_path / "bad.wav",
        write_wav(tmp_path / "b.wav", silence(2)),
        write_wav(tmp_path / "c.wav", scene(2, "question", 1.5)),
    ]
    out = tmp_path / "takes"
    status, said, complaint = cli("record", *files, "--out", out, "--model", "lean", "--no-words")
    assert status == 1 and "2 takes" in said and "bad.wav" in complaint
    starts = [json.loads(path.read_text())["start"] for path in sorted(out.glob("2*.json"))]
    assert starts == pytest.approx([0.5, 1.5], abs=0.15)
    assert "0 takes" in cli("record", "wipe", "--out", out)[1]
