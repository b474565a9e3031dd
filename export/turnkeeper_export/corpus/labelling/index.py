"""A corpus's own lists, as `label` changes them: its turns, and the recordings that it has had."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from turnkeeper import durable
from turnkeeper_export.corpus.labelling.clips import Entry
from turnkeeper_export.corpus.turns import INDEX, read_corpora

_SOURCES = "sources.txt"  # a key and an origin a line; a dropped turn must not come back
_PRIVATE = 0o600


class Index:
    def __init__(self, corpus: Path) -> None:
        self.corpus = corpus
        self._read()

    @contextmanager
    def changing(self) -> Iterator[None]:
        """`save` needs this. It takes in what other runs have saved, and holds them off."""
        with durable.alone_in(self.corpus):
            self._read()
            yield

    def _read(self) -> None:
        corpus = self.corpus
        lines = _lines(corpus / INDEX)
        if lines:
            read_corpora([corpus])  # names the line and the cause of any mistake
        self.entries: list[Entry] = [json.loads(line) for line in lines]
        pairs = (line.partition(" ") for line in _lines(corpus / _SOURCES))
        self.sources = [(key, origin) for key, _, origin in pairs]

    def keys(self) -> set[str]:
        listed = {str(entry.get("id")).rpartition("-")[0] for entry in self.entries}
        return listed | {key for key, _ in self.sources}

    def save(self) -> None:
        _write(self.corpus / INDEX, [json.dumps(entry) for entry in self.entries])
        if self.sources:
            lines = [" ".join(f"{key} {origin}".splitlines()) for key, origin in self.sources]
            _write(self.corpus / _SOURCES, lines)


def _lines(path: Path) -> list[str]:
    text = path.read_text(encoding="utf-8-sig", errors="replace") if path.is_file() else ""
    return [line for line in text.split("\n") if line.strip()]


def _write(path: Path, lines: list[str]) -> None:
    durable.write(path, "".join(f"{line}\n" for line in lines).encode(errors="replace"), _PRIVATE)
