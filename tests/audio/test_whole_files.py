"""Every file is read to its end, or else says that it was not."""

import io
import json
import subprocess
import sys
from functools import cache

import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

from support.corpora import CORPORA, dev_turns, needs_corpora
from support.encoders import compressed
from support.service import ENDLESS_WAV
from support.sounds import scene, write_wav
from turnkeeper import Listener, TurnkeeperError
from turnkeeper.audio.files import Incomplete, read, read_blocks
from turnkeeper.audio.pcm import to_pcm16
from turnkeeper.cli.main import main
from turnkeeper.units import RATE

# Noise first, so that a guess at the length from the first bit rate falls far short.
TALK = scene(np.random.default_rng(0).normal(0, 0.05, RATE), 2.5, "request", 3, "yes", 3)
SMALL = ["--model", "lean", "--no-words"]


def by_libsndfile(container, kind="PCM_16"):
    soundfile.write(file := io.BytesIO(), TALK, RATE, kind, format=container)
    return file.getvalue()


FORMS = {
    "wav": lambda: by_libsndfile("WAV"),
    "gsm.wav": lambda: by_libsndfile("WAV", "GSM610"),
    "rf64": lambda: by_libsndfile("RF64"),
    "aiff": lambda: by_libsndfile("AIFF"),
    "flac": lambda: by_libsndfile("FLAC"),
    "ogg": lambda: by_libsndfile("OGG", "VORBIS"),
    "opus": lambda: compressed(TALK, "ogg", "libopus"),
    "stereo.opus": lambda: compressed(TALK, "ogg", "libopus", layout="stereo"),
    "mp3": lambda: compressed(TALK, "mp3", "libmp3lame", 44_100),
    "stereo.mp3": lambda: compressed(TALK, "mp3", "libmp3lame", 22_050, "stereo"),
    "piped.mp3": lambda: compressed(TALK, "mp3", "libmp3lame", 44_100, piped=True),
    "piped.webm": lambda: compressed(TALK, "webm", "libopus", piped=True),
    "webm": lambda: compressed(TALK, "webm", "libopus"),
    "aac": lambda: compressed(TALK, "adts", "aac", 16_000),
    "m4a": lambda: compressed(TALK, "ipod", "aac", 16_000),
}
CUTTABLE = [form for form in FORMS if form != "m4a" and not form.startswith("piped")]


@cache
def content(form):
    return FORMS[form]()


def saved(folder, data):
    (path := folder / "talk.mp3").write_bytes(data)
    return path


def length_and_complaint(path):
    count = 0
    try:
        for block in read_blocks(path):
            count += len(block)
    except Incomplete as error:
        return count / len(TALK), str(error)
    return count / len(TALK), None


@pytest.mark.parametrize("form", FORMS)
def test_a_file_is_read_to_its_end(form, tmp_path):
    assert len(read(saved(tmp_path, content(form)))) == pytest.approx(len(TALK), abs=0.15 * RATE)


@pytest.mark.parametrize(
    "parts", ["opus opus", "opus stereo.opus ogg", "mp3 mp3", "mp3 stereo.mp3 piped.mp3", "aac aac"]
)
def test_joined_files_give_every_part(parts, tmp_path):
    path = saved(tmp_path, b"".join(map(content, parts.split())))
    assert length_and_complaint(path) == (pytest.approx(len(parts.split()), rel=0.015), None)


@pytest.mark.parametrize("form", CUTTABLE)
def test_a_file_that_is_cut_short_gives_what_it_has_and_says_so(form, tmp_path):
    share, complaint = length_and_complaint(
        saved(tmp_path, content(form)[: -len(content(form)) // 4])
    )
    assert 0.45 < share < 0.85
    assert "talk.mp3: cut short" in complaint


@pytest.mark.parametrize("form", ["flac", "opus", "mp3"])
def test_a_hole_in_the_middle_costs_only_itself_and_is_reported(form, tmp_path):
    data = bytearray(content(form))
    middle, size = len(data) // 2, len(data) // 10
    data[middle : middle + size] = bytes(size)
    share, complaint = length_and_complaint(saved(tmp_path, data))
    assert share > 0.7 and "damaged" in complaint


def test_audio_beyond_a_wavs_stated_length_is_not_dropped_in_silence(tmp_path):
    wav = content("wav")
    stale = wav[:40] + (2 * RATE).to_bytes(4, "little") + wav[44:]
    for data in (wav + wav, stale):
        assert "were not read" in length_and_complaint(saved(tmp_path, data))[1]
    cover_art = b"id3 " + (10**5).to_bytes(4, "little") + bytes(10**5)
    assert length_and_complaint(saved(tmp_path, wav + cover_art)) == (1, None)


def test_a_tag_that_is_not_utf_8_is_no_obstacle(tmp_path):
    data = compressed(TALK, "mp3", "libmp3lame", id3v2_version="0") + b"TAGCaf\xe9" + bytes(121)
    assert length_and_complaint(saved(tmp_path, data))[1] is None


def test_a_playlist_does_not_lead_to_another_file(tmp_path):
    write_wav(tmp_path / "other.wav", TALK)
    with pytest.raises(TurnkeeperError, match="not readable"):
        read(saved(tmp_path, b"ffconcat version 1.0\nfile other.wav\n"))


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    form=st.sampled_from(["opus", "ogg", "mp3", "webm", "m4a", "aiff"]),
    damage=st.dictionaries(st.integers(0, 400), st.integers(0, 255), max_size=4),
)
def test_a_damaged_file_gives_audio_or_one_error(form, damage, tmp_path_factory):
    data = bytearray(content(form)[:20_000] if form != "m4a" else content(form))
    for position, value in damage.items():
        data[-position if form == "m4a" else position] = value  # where its index lies
    try:
        for block in read_blocks(saved(tmp_path_factory.getbasetemp(), data)):
            assert np.isfinite(block).all()
    except TurnkeeperError as error:
        assert "talk.mp3: " in str(error)


@pytest.mark.parametrize(("form", "kept"), [("piped.mp3", 1), ("m4a", 1), ("wav", 0.6)])
def test_run_record_label_and_python_hear_the_same_turns(form, kept, tmp_path, capsys):
    path = str(saved(tmp_path, content(form)[: round(kept * len(content(form)))]))
    turns, outcome = (2, (0, 0)) if kept == 1 else (1, (1, 1))

    def printed(*arguments):
        status, (out, complaints) = main(list(arguments)), capsys.readouterr()
        assert (status, complaints.count("cut short")) == outcome
        return out

    assert printed("run", "--json", path, *SMALL).count("turn_end") == turns
    assert json.loads(printed("record", "--json", "--out", f"{tmp_path}/t", path, *SMALL))["takes"]
    assert f"{turns} turns" in printed("label", path, "--out", f"{tmp_path}/corpus")
    heard = []
    try:
        heard.extend(event.event for event in Listener(path, model="lean", words=False))
    except Incomplete:
        heard.append("cut short")
    assert (heard.count("turn_end"), heard.count("cut short")) == (turns, outcome[0])


def test_neither_the_service_nor_a_wav_loads_ffmpeg(tmp_path):
    program = """if True:
        import sys, turnkeeper.service.server
        from turnkeeper.audio.files import read
        read("-"), read(sys.argv[1])
        sys.exit("av" in sys.modules)"""
    command = [sys.executable, "-c", program, write_wav(tmp_path / "a.wav", TALK)]
    subprocess.run(command, input=ENDLESS_WAV + to_pcm16(TALK), check=True)


@needs_corpora
@pytest.mark.parametrize("corpus", ["calls", "learners", "dictation"])
def test_a_corpus_clip_keeps_its_timing_to_the_sample(corpus):
    for turn in dev_turns(corpus, 5):
        ours, libopus = turn.samples(), soundfile.read(turn.audio, dtype="float32")[0]
        assert len(ours) == len(libopus)
        assert min((-1, 0, 1), key=lambda lag: (np.roll(ours, lag) - libopus).std()) == 0


@needs_corpora
def test_wav_files_from_real_programs_are_whole():
    for path in (CORPORA / "wav-formats").glob("*.wav"):
        assert len(read(path)) / RATE == pytest.approx(soundfile.info(path).duration, abs=0.001)
