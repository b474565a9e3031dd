"""Keeps each turn's feature rows, so that training again on a grown corpus costs only the rest."""

import hashlib
import os
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path

import joblib
import numpy as np

import turnkeeper
from turnkeeper.models.model import ENCODER, JUDGE, PROJECTION, READER, SENTENCE, VOICE, Model
from turnkeeper_export import playthrough
from turnkeeper_export.corpus.turns import CorpusTurn
from turnkeeper_export.training.pause import censored, collect
from turnkeeper_export.training.pause.rows import Rows, group_hash
from turnkeeper_export.work import ModelName

_MAX_SIZE = "500M"  # over a hundred thousand turns
# All that lies between a turn's audio and its rows.
_FRONT_END = ("audio", "voice", "words", "features", "models", "engine", "units.py")
_LIBRARIES = ("numpy", "onnxruntime", "pocketsphinx", "webrtcvad-wheels")


@dataclass(frozen=True)
class CachedRows:
    """Stands in for `turn_rows`. Pushing new scorers does not empty it: they make no features."""

    memory: joblib.Memory
    front_end: str
    read: bool

    @classmethod
    def of(cls, model: Model, folder: Path | None, read: bool = False) -> "CachedRows":
        digest = hashlib.sha256(_code() + repr(model.bundle.manifest["voice"]).encode())
        for name in (VOICE, ENCODER, PROJECTION, JUDGE, SENTENCE, *READER):
            digest.update(model.bundle.read(name) if name in model.bundle.files else b"")
        if language := model.language:
            digest.update(b"".join([*language.files.values(), language.domain_source or b""]))
        home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
        folder = folder or home / "turnkeeper"
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # they describe someone's voice
        memory = joblib.Memory(folder, verbose=0)
        memory.reduce_size(_MAX_SIZE)
        memory.cache(_rows).check_call_in_cache(
            "", None, None, False
        )  # or the workers race to set it up
        return cls(memory, digest.hexdigest(), read)

    def __call__(self, model: ModelName, turn: CorpusTurn) -> Rows:
        """Renaming a corpus or a speaker, or correcting the words, changes no feature."""
        labels = self.front_end, turn.speech, turn.recorded, turn.open_end
        key = hashlib.sha256(repr(labels).encode() + turn.audio.read_bytes()).hexdigest()
        rows: Rows = self.memory.cache(_rows, ignore=["model", "turn"])(key, model, turn, self.read)
        return replace(
            rows,
            corpus=np.full(len(rows), turn.corpus),
            group=np.full(len(rows), group_hash(turn.group), np.uint32),
        )


def _code() -> bytes:
    """The source of the front end, so that no change to it needs anyone to remember the cache."""
    package = Path(turnkeeper.__file__).parent
    files = [Path(str(module.__file__)) for module in (collect, censored, playthrough)]
    for name in _FRONT_END:
        files += sorted((package / name).rglob("*.py")) or [package / name]
    return b"".join([*map(Path.read_bytes, files), *(version(n).encode() for n in _LIBRARIES)])


def _rows(key: str, model: ModelName, turn: CorpusTurn, read: bool) -> Rows:
    return censored.rows_of(model, turn, read)
