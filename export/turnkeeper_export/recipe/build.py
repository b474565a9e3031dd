"""What a step of the recipe is given, and what it gives back."""

import math
import pickle
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from numpy.random import Generator

from turnkeeper import durable
from turnkeeper.models.bundle import FOLDERS, write_bundle
from turnkeeper_export.corpus.turns import CorpusTurn, read_corpora, select
from turnkeeper_export.synthetic.cast import Cast
from turnkeeper_export.synthetic.scenes import Scenery
from turnkeeper_export.synthetic.short_sounds import ShortSounds
from turnkeeper_export.work import ModelName

Kept = TypeVar("Kept")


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

    def cast(self, rng: Generator) -> Cast:
        short = self.kept("short-sounds", lambda: ShortSounds(self.turns, "train"))
        return Cast(self.turns, Scenery(self.corpora, testing=False), short, rng)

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
