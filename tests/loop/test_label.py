"""Pauses label themselves, and never from the engine's own mistakes."""

import json
import shutil

import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

from support.encoders import compressed
from support.sounds import duration, scene, write_wav
from turnkeeper import TurnkeeperError
from turnkeeper_export.corpus.labelling import tracks, turns
from turnkeeper_export.corpus.labelling.notes import read_notes
from turnkeeper_export.corpus.turns import read_corpora

quickly = settings(max_examples=150, derandomize=True, deadline=None)
HESITANT = (1, "unfinished", 0.8, "rest", 3, "question", 2.5)


def heard(start, end, t, reason="silence"):
    """The engine's account of a turn."""
    return [
        {"event": "speech_start", "t": start + 0.1, "start": start},
        {"event": "turn_end", "t": t, "start": start, "end": end, "reason": reason},
    ]


def spoke(start, stop):
    return [{"command": "speaking_started", "t": start}, {"command": "speaking_done", "t": stop}]


@pytest.fixture(scope="module")
def take(tmp_path_factory):
    path = tmp_path_factory.mktemp("notes") / "take.json"

    def label(speech, log, length=20):
        path.write_text(json.dumps({"format": 1, "day": "", "start": 0, "log": log}))
        return turns.in_take(speech, length, turns.GAP_SECONDS, read_notes(path))

    return label


def test_going_on_after_a_turn_end_is_a_hold_and_a_cut_in(take):
    (turn,) = take([(1, 2), (3.2, 4)], heard(1, 2, 2.5) + heard(3.2, 4, 4.5))
    assert (turn.speech, turn.cut_ins, turn.open_end) == ([(1, 2), (3.2, 4)], 1, False)


def test_silence_that_the_device_broke_shows_no_end_and_its_voice_is_no_speech(take):
    (turn,) = take([(1, 2), (2.4, 3), (3.7, 6)], heard(1, 3, 3.5) + spoke(3.6, 6))
    assert (turn.speech, turn.open_end, turn.room[1]) == ([(1, 2), (2.4, 3)], True, 3.6)


def test_a_device_that_waited_leaves_the_end_standing(take):
    (turn,) = take([(1, 3), (4.3, 6)], heard(1, 3, 3.5) + spoke(4.2, 6))
    assert (turn.speech, turn.open_end) == ([(1, 3)], False)


@pytest.mark.parametrize("reason", ["take_floor", "max_length", "reset", "device_lost"])
def test_a_forced_end_is_none(take, reason):
    (turn,) = take([(1, 3.4)], heard(1, 3, 3, reason))
    assert turn.open_end


def test_an_interruption_is_a_turn_of_its_own(take):
    started, done = spoke(3.5, 6)
    start, end = heard(5, 7, 7.5)
    found = take([(1, 2), (5, 7)], [*heard(1, 2, 2.5), started, start, done, end])
    assert [(turn.speech, turn.open_end) for turn in found] == [
        ([(1, 2)], False),
        ([(5, 7)], False),
    ]


def test_the_next_wake_word_is_not_the_speaker_going_on(take):
    log = [*heard(1, 2, 2.5), {"command": "listen", "t": 4.3, "at": 4.1}, *heard(4.4, 5, 5.5)]
    found = take([(1, 2), (3.4, 4), (4.4, 5)], log)
    assert [turn.speech for turn in found] == [[(1, 2)], [(4.4, 5)]]


@quickly
@given(st.floats(0.2, 1.9), st.floats(0.2, 3))
def test_however_eager_the_device_only_a_long_hold_can_pass_for_an_end(take, hold, answer):
    """The person would go on after `hold`, but keeps quiet if the device answers first."""
    if answer < hold:
        (turn,) = take([(1, 2)], heard(1, 2, 2.2) + spoke(2 + answer, 9))
        assert turn.open_end or hold > turns.PROOF_SECONDS
    else:
        (turn,) = take([(1, 2), (2 + hold, 5)], heard(1, 5, 5.2) + spoke(5 + answer, 9))
        assert len(turn.speech) == 2


def test_an_hour_of_talk_is_cut_into_turns_that_claim_no_ends():
    found = turns.in_audio([(n * 2.0, n * 2.0 + 1.5) for n in range(1800)], 3603, 2.0)
    assert sum(len(turn.speech) for turn in found) == 1800
    assert max(turn.speech[-1][1] - turn.speech[0][0] for turn in found) <= 60
    assert [turn.open_end for turn in found] == [True] * (len(found) - 1) + [False]


def test_a_folder_of_wav_and_m4a_gives_the_same_turns_from_each(cli, tmp_path):
    folder, corpus = tmp_path / "memos", tmp_path / "corpus"
    (folder / "déjà").mkdir(parents=True)
    write_wav(folder / "a.wav", scene(*HESITANT))
    memo = compressed(scene(*HESITANT), "ipod", "aac", 44_100, "stereo")  # as from a phone
    (folder / "déjà/New Recording.M4A").write_bytes(memo)
    for junk in ("broken.m4a", "._a.wav", "notes.txt"):
        (folder / junk).write_text("junk")
    status, _, complaint = cli("label", folder, "--out", corpus)
    assert status == 1 and len(complaint.splitlines()) == 1 and "broken.m4a" in complaint
    found = read_corpora([corpus])
    assert len(found) == 4
    for hesitant, plain in (found[:2], found[2:]):
        start, stop = max(hesitant.holds, key=lambda hold: hold[1] - hold[0])
        assert (start, stop - start) == pytest.approx((duration(0.5, "unfinished"), 0.8), abs=0.2)
        assert plain.speech[0][0] == 0.5 and not plain.open_end
        assert len(plain.samples()) / 16_000 == pytest.approx(plain.end + 2, abs=0.01)

    (folder / "broken.m4a").unlink()
    shutil.copy(folder / "a.wav", folder / "copy.wav")
    assert cli("label", folder, "--out", corpus)[0] == 0
    assert read_corpora([corpus]) == found


def test_the_devices_voice_is_not_in_the_clip(cli, tmp_path):
    end = duration(0.5, "request")
    audio = scene(0.5, "request", 0.6, "second_voice")
    soundfile.write(tmp_path / "20300101-120000-000.flac", audio, 16_000)
    log = heard(100.5, 100 + end, 100.4 + end) + spoke(100.55 + end, 200)
    notes = {"format": 1, "day": "2030-01-01", "start": 100, "log": log}
    (tmp_path / "20300101-120000-000.json").write_text(json.dumps(notes))
    assert "lower the eagerness" in cli("label", tmp_path, "--out", tmp_path / "corpus")[1]
    (turn,) = read_corpora([tmp_path / "corpus"])
    assert (turn.open_end, turn.day) == (True, "2030-01-01")
    assert np.abs(turn.samples()[round(turn.recorded[1] * 16_000) :]).max() < 0.005


def test_a_mistyped_folder_is_named(cli, tmp_path):
    status, _, complaint = cli("label", tmp_path / "memso", "--out", tmp_path / "corpus")
    assert status == 1 and "memso: no such file or folder" in complaint
    assert not list(tmp_path.iterdir())


def test_corrections_come_back_from_audacity_and_outlast_relabelling(cli, tmp_path):
    corpus, wav = tmp_path / "corpus", write_wav(tmp_path / "a.wav", scene(*HESITANT))
    cli("label", wav, "--out", corpus, "--export-tracks")
    before = read_corpora([corpus])
    assert "Corrected 0" in cli("label", "--out", corpus, "--import-tracks")[1]
    first, second = sorted(corpus.glob("audio/*.txt"))
    second.write_text("1\t1\tdrop\n")
    first.write_text("0.5\t1\n99\t100\ttoo late\n")
    status, _, complaint = cli("label", "--out", corpus, "--import-tracks")
    assert status == 1 and f"{first}: line 2" in complaint and read_corpora([corpus]) == before

    first.write_text(
        "2,5\t3,0\tcafé\r\n\\\t100\t2000\r\n\r\n0,5\t1,0\ta\r\n1,0\t1,5\tlarge\r\n"
        "3\t3\tSlot Size = 007\r\n3\t3\tOpen End\r\n3\t3\texpect=number\r\n",
        encoding="utf-8-sig",
    )
    assert "Corrected 2" in cli("label", "--out", corpus, "--import-tracks")[1]
    cli("label", wav, "--out", corpus)
    (turn,) = read_corpora([corpus])
    assert (turn.speech, turn.text) == (((0.5, 1.5), (2.5, 3.0)), "a large café")
    assert (turn.slots, turn.open_end, turn.expect) == ({"Size": "007"}, True, "number")


@quickly
@given(
    st.lists(st.sampled_from([*"\t\t\n\\=, 1é", "0.5", "nan", "-1", "slot", "drop"])).map("".join)
)
def test_any_track_is_a_turn_that_round_trips_or_a_message(text):
    try:
        fields = tracks.parse_track(text, 20)
    except ValueError as error:
        assert "line" in str(error) or "no speech" in str(error)
    else:
        assert fields is None or tracks.parse_track(tracks.as_track(fields), 20) == fields


KEYS = st.sampled_from(["t", "at", "start", "end", "reason", "kind", "event", "command"])
NAMES = st.sampled_from(["speech_start", "turn_end", "speaking_started", "speaking_done", "listen"])


@quickly
@given(st.lists(st.dictionaries(KEYS, NAMES | st.floats() | st.none() | st.just([1]))))
def test_any_log_gives_turns_or_one_line(take, log):
    try:
        assert all(turn.speech for turn in take([(1, 2), (3, 4)], log))
    except TurnkeeperError as error:
        assert "take.json" in str(error)
