"""What a step of the recipe is given, and what it gives back."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from turnkeeper.models.bundle import FOLDERS, write_bundle
from turnkeeper_export.corpus.turns import CorpusTurn, read_corpora, select
from turnkeeper_export.work import ModelName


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
