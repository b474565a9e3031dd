"""Labelled pauses: what the models are fitted to, and what a bundle keeps to refit from."""

import io
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np

from turnkeeper.features.row import LEVELS, encoder_names, level_names

IN_BUNDLE = "training/rows.npz"
HEARD = "heard"  # a column that is 1 where the encoder was trained on that speaker's pauses
_MISSING, _STEPS = 255, 254  # features are stored in a byte each


@dataclass(frozen=True)
class Rows:
    names: tuple[str, ...]
    features: np.ndarray  # a column for each name; NaN where a stage was off
    gap: np.ndarray  # seconds until the person went on; infinite at the end of a turn
    corpus: np.ndarray
    group: np.ndarray  # a hash of the speaker, so that no name is stored

    def __len__(self) -> int:
        return len(self.gap)

    @property
    def finished(self) -> np.ndarray:
        return np.isinf(self.gap)

    @property
    def unheard(self) -> np.ndarray:
        """Only these show how sure the encoder's features let a model be."""
        return np.asarray(self.columns([HEARD])[:, 0] != 1)

    @property
    def encoder_width(self) -> int:
        return len(set(self.names) & set(encoder_names(len(self.names))))

    def where(self, chosen: np.ndarray) -> Self:
        arrays = (getattr(self, field.name)[chosen] for field in fields(self)[1:])
        return type(self)(self.names, *arrays)

    def columns(self, names: Sequence[str]) -> np.ndarray:
        """NaN for a name that these rows lack."""
        index = {name: position for position, name in enumerate(self.names)}
        table = self.features[:, [index.get(name, 0) for name in names]]
        table[:, [name not in index for name in names]] = np.nan
        return table

    def only(self, names: Sequence[str]) -> Self:
        return replace(self, names=tuple(names), features=self.columns(names))

    def names_of(self, level: str) -> tuple[str, ...]:
        """An earlier release's rows lack a feature or two, and its models do without them."""
        return tuple(name for name in level_names(level, self.encoder_width) if name in self.names)

    def has_level(self, level: str) -> np.ndarray:
        """Which rows have everything that this level needs."""
        if "encoder" in LEVELS[level] and not self.encoder_width:
            return np.zeros(len(self), bool)
        return np.asarray(np.isfinite(self.columns(self.names_of(level))).all(1))

    @classmethod
    def join(cls, parts: Sequence["Rows"]) -> Self:
        names = tuple(dict.fromkeys(name for part in parts for name in part.names))
        tables = [part.features if part.names == names else part.columns(names) for part in parts]
        arrays = (
            np.concatenate([getattr(part, f.name) for part in parts]) for f in fields(cls)[2:]
        )
        return cls(names, np.concatenate(tables), *arrays)

    def to_bytes(self) -> bytes:
        known = np.isfinite(self.features)
        low = np.where(known, self.features, np.inf).min(0, initial=np.inf)
        high = np.where(known, self.features, -np.inf).max(0, initial=-np.inf)
        low, high = np.nan_to_num(low, posinf=0), np.nan_to_num(high, neginf=0)
        # Powers of two keep zero and whole numbers exact. Otherwise the same value differs between
        # old rows and new ones, and a refitted tree splits there to name the corpus.
        step = 2 ** np.ceil(np.log2(np.maximum(high - low, 1e-3) / (_STEPS - 1)))
        low = np.floor(low / step) * step
        codes = np.where(known, np.round((self.features - low) / step), _MISSING).astype(np.uint8)
        buffer = io.BytesIO()
        labels = {field.name: getattr(self, field.name) for field in fields(self)[2:]}
        np.savez_compressed(buffer, names=self.names, codes=codes.T, low=low, step=step, **labels)
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        with np.load(io.BytesIO(content), allow_pickle=False) as stored:
            codes = stored["codes"].T
            features = np.where(codes == _MISSING, np.nan, codes * stored["step"] + stored["low"])
            labels = (stored[field.name] for field in fields(cls)[2:])
            return cls(tuple(stored["names"].tolist()), features.astype(np.float32), *labels)


def group_hash(group: str) -> int:
    return zlib.crc32(group.encode())
