"""The recipe, from nothing to both bundles, on a few turns of each corpus."""

import json
import subprocess
import sys

import pytest

from support.corpora import CORPORA, needs_corpora
from support.sounds import scene
from turnkeeper import Keeper
from turnkeeper.models import bundle
from turnkeeper.models.model import VOICE

pytestmark = [pytest.mark.slow, pytest.mark.timeout(3600), needs_corpora]


def test_one_command_builds_bundles_that_end_a_turn(tmp_path, monkeypatch):
    for needed in ("torch", "piper", "huggingface_hub"):
        pytest.importorskip(needed, reason="the recipe extra and piper-tts are not installed")
    (tiny := tmp_path / "corpora").mkdir()
    for folder in CORPORA.iterdir():
        if not (index := folder / "turns.jsonl").is_file():
            (tiny / folder.name).symlink_to(folder)
            continue
        lines = [x for x in index.read_text().splitlines() if json.loads(x)["split"] == "train"]
        (tiny / folder.name).mkdir()
        (tiny / folder.name / "audio").symlink_to(folder / "audio")
        (tiny / folder.name / index.name).write_text("\n".join(lines[:: len(lines) // 60]))
    places = ["--work", tmp_path / "work", "--out", out := tmp_path / "data"]
    command = [sys.executable, "-m", "turnkeeper_export.recipe", tiny, "--effort", "0.04"]
    subprocess.run([*command, *places], check=True)

    def models(folder):
        return {path.relative_to(folder) for path in folder.glob("[mrt]*/*")}

    assert models(out) == models(bundle.DATA)
    assert (out / VOICE).read_bytes() != (bundle.DATA / VOICE).read_bytes()
    monkeypatch.setattr(bundle, "DATA", out)
    for name in bundle.SHIPPED:
        with Keeper(name) as keeper:
            assert keeper.feed(scene(0.5, "request", 3))[-1].event == "turn_end"
