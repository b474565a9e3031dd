"""What a step of the recipe is given, and what it gives back."""

import math
import pickle
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any, TypeVar

import joblib
import numpy as np
from numpy.random import Generator

from turnkeeper import durable
from turnkeeper.models.bundle import FOLDERS, write_bundle
from turnkeeper_export.corpus.turns import INDEX, CorpusTurn, read_corpora, select
from turnkeeper_export.synthetic import hesitations
from turnkeeper_export.synthetic.cast import Cast
from turnkeeper_export.synthetic.scenes import shared_scenery
from turnkeeper_export.synthetic.short_sounds import ShortSounds
from turnkeeper_export.work import ModelName

Kept = TypeVar("Kept")
Play = Callable[[Cast, int, Generator], Iterable[Kept]]  # so many scenes
_SHARDS = 8  # whatever the number of cores, so that the result is the same


@dataclass
class Made:
    """`files` are named as in the package's data folder."""

    files: dict[str, bytes] = field(default_factory=dict)
    manifest: dict[str, Any] = field(default_factory=dict)

    def add(self, other: "Made") -> None:
        self.files |= other.files
        self.manifest |= other.manifest


@dataclass
class Build:
    corpora: Path
    work: Path  # for what a step wants to keep if it is broken off
    effort: float  # the share of the full training that is done
    made: Made  # by the steps so far

    @cached_property
    def turns(self) -> list[CorpusTurn]:
        """No step ever sees a `dev` speaker."""
        return select(read_corpora([self.corpora]), "train")

    def hesitations(self) -> list[CorpusTurn]:
        if not ((spoken := self.work / "hesitations") / INDEX).exists():
            hesitations.synthesise(self.corpora / "text", spoken, self.effort)
        return read_corpora([spoken])

    def staged(self, play: Play[Kept], count: int, seed: int) -> list[Kept]:
        """What `play` makes of `count` scenes, which the workers share out."""
        short = self.kept("short-sounds", lambda: ShortSounds(self.turns, "train"))
        each = joblib.delayed(partial(_staged, play, self.corpora, self.turns, short))
        size = math.ceil(self.scaled(count) / _SHARDS)
        shards = joblib.Parallel()(each(size, (seed, shard)) for shard in range(_SHARDS))
        return [made for shard in shards for made in shard]

    def kept(self, name: str, make: Callable[[], Kept]) -> Kept:
        """What took long to make stays in the work folder, in case the step is broken off."""
        if not (path := self.work / f"{name}.pickle").exists():
            durable.write(path, pickle.dumps(make()), 0o644)
        result: Kept = pickle.loads(path.read_bytes())
        return result

    def scaled(self, count: int) -> int:
        """Of scenes, examples or passes over them."""
        return math.ceil(count * self.effort)

    def folder(self, name: str) -> dict[str, bytes]:
        """The files so far under a name such as "recogniser/", by the rest of their names."""
        files = self.made.files.items()
        return {path.removeprefix(name): data for path, data in files if path.startswith(name)}

    def model(self, domain: str | None = None, words: bool = True) -> ModelName:
        """The files so far as a bundle with no pause models, to run the engine with."""
        files = {name: data for name, data in self.made.files.items() if name.startswith(FOLDERS)}
        path = self.work / "so-far.bundle"
        write_bundle(path, self.made.manifest | {"levels": {}}, files)
        return ModelName(str(path), domain, words)


def _staged(
    play: Play[Kept],
    corpora: Path,
    turns: list[CorpusTurn],
    short: ShortSounds,
    count: int,
    seed: tuple[int, int],
) -> list[Kept]:
    rng = np.random.default_rng(seed)
    return list(play(Cast(turns, shared_scenery(corpora, False), short, rng), count, rng))
