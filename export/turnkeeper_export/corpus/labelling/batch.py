"""Add folders, files and boards to a corpus. What it already holds, corrections too, stays."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from joblib import Parallel, delayed
from tqdm import tqdm

from turnkeeper.errors import TurnkeeperError
from turnkeeper_export.corpus.labelling import sources
from turnkeeper_export.corpus.labelling.clips import Entry, label
from turnkeeper_export.corpus.labelling.index import Index
from turnkeeper_export.corpus.labelling.sources import Source
from turnkeeper_export.work import starting_workers

_WORTH_WORKERS_BYTES = 20 * 10**6  # less audio than this is done before they have started


@dataclass
class Added:
    recordings: int = 0
    entries: list[Entry] = field(default_factory=list)
    problems: list[object] = field(default_factory=list)


def add(index: Index, places: Sequence[str], gap: float, speaker: str | None) -> Added:
    """One bad file or unreachable host is reported, and does not stop the others."""
    added = Added()
    with sources.scratch_folder() as fetched:
        new = _new_sources(index, places, fetched, added)
        if not new:
            return added
        index.corpus.mkdir(0o700, parents=True, exist_ok=True)
        (index.corpus / "audio").mkdir(exist_ok=True)
        size = sum(source.path.stat().st_size for source in new.values())
        workers = Parallel(-1 if size > _WORTH_WORKERS_BYTES else 1, return_as="generator")
        with starting_workers():
            results = workers(delayed(_try)(new[key], key, index.corpus, gap) for key in new)
        shown = tqdm(results, "labelling", len(new), False, unit="file", disable=None, delay=1)
        done: dict[str, list[Entry]] = {}
        try:
            for key, (entries, problems) in zip(new, shown, strict=True):
                added.problems += problems
                if entries is not None:
                    done[key] = [e | {"speaker": speaker} if speaker else e for e in entries]
        finally:  # Ctrl-C keeps what is done
            with index.changing():
                known = index.keys()  # by now, another run may have added the same recordings
                for key in (key for key in done if key not in known):
                    added.recordings += 1
                    added.entries += done[key]
                    index.sources.append((key, new[key].origin))
                index.entries += added.entries
                if index.entries:
                    index.save()
    return added


def _new_sources(
    index: Index, places: Sequence[str], fetched: Path, added: Added
) -> dict[str, Source]:
    known, new = index.keys(), dict[str, Source]()
    origins = [origin for _, origin in index.sources]
    for place in places:
        found = []
        try:
            if Path(place).exists():
                if not (found := sources.find(Path(place), index.corpus)):
                    raise TurnkeeperError(f"{place}: no audio files here")
            elif "/" in place or Path(place).suffix.lower() in sources.SUFFIXES:
                raise TurnkeeperError(f"{place}: no such file or folder")
            else:
                found = sources.fetch(place, origins, Path(tempfile.mkdtemp(dir=fetched)))
        except (TurnkeeperError, OSError) as error:
            added.problems.append(error)
        for source in found:
            try:
                if (key := source.key()) not in known:
                    new.setdefault(key, source)
            except OSError as error:
                added.problems.append(error)
    return new


def _try(
    source: Source, key: str, corpus: Path, gap: float
) -> tuple[list[Entry] | None, list[Exception]]:
    problems: list[Exception] = []
    try:
        return label(source, key, corpus, gap, problems), problems
    except (TurnkeeperError, OSError) as error:
        return None, [error]
