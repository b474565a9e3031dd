"""The public corpora, which lie outside the project. A test that needs them skips without."""

import json
import os
from functools import cache
from pathlib import Path

import pytest

from turnkeeper_export.corpus.turns import read_corpora, sample, select

_BESIDE = Path(__file__).parents[3] / "shared/corpora"
CORPORA = Path(os.environ.get("TURNKEEPER_CORPORA") or _BESIDE)
needs_corpora = pytest.mark.skipif(
    not CORPORA.is_dir(), reason="set TURNKEEPER_CORPORA to the folder of public corpora"
)


@cache
def dev_turns(corpus, most=10_000):
    """Of speakers whom no model was trained on; the same ones at every call."""
    return sample(select(read_corpora([CORPORA / corpus]), "dev"), most)


@cache
def dev_sounds():
    """Each recording's kind and path."""
    lines = map(json.loads, (CORPORA / "sounds/sounds.jsonl").read_text().splitlines())
    return [(s["kind"], CORPORA / "sounds" / s["audio"]) for s in lines if s["split"] == "dev"]
