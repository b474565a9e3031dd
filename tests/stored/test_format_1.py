"""What the first release stored must open in every later one. Never change `format-1/`."""

import io
import json
import subprocess
import sys
import tarfile
from dataclasses import asdict
from pathlib import Path
from zipfile import ZipFile

import pytest

from support.corpora import CORPORA, needs_corpora
from support.sounds import scene
from turnkeeper import Keeper
from turnkeeper.board import trial
from turnkeeper.cli.main import main
from turnkeeper.models.bundle import Bundle
from turnkeeper.service import settings
from turnkeeper_export.corpus.turns import read_corpora
from turnkeeper_export.training.pause.refit import stored_rows

STORED = Path(__file__).parent / "format-1"
BUNDLE = STORED / "lean.bundle"
FIRST_RELEASE = "ee4ffda"


def turn_end(model, *parts, **options):
    with Keeper(model, **options) as keeper:
        (end,) = (e for e in keeper.feed(scene(0.5, *parts, 2.5)) if e.event == "turn_end")
    return end


def test_a_bundle_runs_under_its_old_digest_and_keeps_its_rules():
    bundle = Bundle.open(BUNDLE)
    assert (bundle.name, bundle.digest[:16]) == ("kitchen", "73496029ca44ed16")
    assert len(stored_rows(bundle)) == 981
    end = turn_end(BUNDLE, "request")
    assert end.complete and end.text == "turn on the kitchen lights" and end.t - end.end < 0.8
    patient = turn_end(BUNDLE, "request", expect="number")
    assert patient.t - patient.end > 1.35


def test_a_bundle_exported_again_decides_as_before(tmp_path):
    assert main(["export", str(BUNDLE), "--out", str(tmp_path / "again")]) == 0
    parts = "unfinished", 0.4, "rest"
    assert turn_end(tmp_path / "again", *parts) == turn_end(BUNDLE, *parts)


def test_settings_keep_every_value():
    assert (
        asdict(settings.load(STORED / "settings.toml")).items()
        >= {
            "model": str(BUNDLE),
            "domain": str(STORED / "domain.yaml"),
            "words": True,
            "eagerness": 0.625,
            "mode": "on_listen",
            "max_length": 30,
            "expect": "drink",
            "microphone": "USB",
            "speaker": "Headphones",
            "echo": "microphone",
            "log_words": True,
        }.items()
    )


def test_a_domain_gives_its_slots():
    with Keeper(domain=STORED / "domain.yaml") as keeper:
        assert keeper.model.slot_names == ("action", "drink", "note", "size", "sugars")


def test_a_recording_becomes_a_corpus_turn(tmp_path):
    assert main(["label", str(STORED / "recordings"), "--out", str(tmp_path / "corpus")]) == 0
    (turn,) = read_corpora([tmp_path / "corpus"])
    assert turn.day == "2027-01-04" and not turn.open_end
    assert turn.end - turn.speech[0][0] == pytest.approx(1.6, abs=0.15)


@pytest.mark.slow
@pytest.mark.timeout(900)
@needs_corpora
def test_the_first_releases_default_bundle_runs_trains_and_passes_a_boards_trial(tmp_path):
    archive = subprocess.run(
        ["git", "-C", STORED.parents[2], "archive", FIRST_RELEASE], capture_output=True
    )
    if archive.returncode:
        pytest.skip("this clone lacks the first release")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(tmp_path, filter="data")
    old, new = tmp_path / "old.bundle", tmp_path / "new.bundle"
    subprocess.run(
        [sys.executable, "-m", "turnkeeper", "export", "default", "--out", old],
        env={"PYTHONPATH": f"{tmp_path}/edge:{tmp_path}/export"},
        check=True,
    )
    assert json.loads(ZipFile(old).read("manifest.json"))["format"] == 1
    places = ["--out", str(tmp_path / "run"), "--cache", str(tmp_path / "cache")]
    assert main(["train", str(CORPORA / "dictation"), "--from", str(old), *places]) == 0
    assert main(["export", str(tmp_path / "run"), "--out", str(new)]) == 0
    for bundle in (old, new):
        assert turn_end(bundle, "request").complete
        assert trial.check(bundle, True, "")["digest"] == Bundle.open(bundle).digest
