"""A corpus: a folder with audio files and `turns.jsonl`, one labelled turn a line."""

import json
import math
import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

from turnkeeper.audio.files import read
from turnkeeper.commands import EXPECTATIONS
from turnkeeper.errors import TurnkeeperError
from turnkeeper.units import Samples

INDEX = "turns.jsonl"
MAX_LINE = 100_000  # characters; a ten-minute turn with its text is a tenth of this
MAX_TURN_SECONDS = 600.0  # the engine's own limit
_LEAST_GROUPS = 4  # for cross-validation and intervals
Span = tuple[float, float]


@dataclass(frozen=True, slots=True)
class CorpusTurn:
    corpus: str
    id: str
    audio: Path
    speech: tuple[Span, ...]
    split: str = "train"
    speaker: str | None = None
    day: str | None = None
    recorded: Span = (0.0, math.inf)  # the rest of the file is padding
    open_end: bool = False  # nothing shows that the person had finished
    text: str | None = None
    slots: Mapping[str, str] | None = None
    expect: str | None = None

    @property
    def end(self) -> float:
        return self.speech[-1][1]

    @property
    def holds(self) -> list[Span]:
        return [(before[1], after[0]) for before, after in pairwise(self.speech)]

    @property
    def group(self) -> str:
        """Turns of one group are never split between training and testing."""
        return f"{self.corpus}/{self.speaker or self.day or self.id}"

    def samples(self) -> Samples:
        return read(self.audio)


def read_corpora(folders: Iterable[str | Path]) -> list[CorpusTurn]:
    """Every turn in `folders`. A folder without an index stands for the corpora inside it."""
    indexes: dict[Path, None] = {}
    for folder in map(Path, folders):
        index = folder if folder.name == INDEX else folder / INDEX
        found = [index] if index.is_file() else sorted(folder.glob(f"*/{INDEX}"))
        if not found:
            raise TurnkeeperError(
                f"{folder}: no {INDEX} here; 'turnkeeper label' makes a corpus from audio"
            )
        indexes |= dict.fromkeys(path.resolve() for path in found)
    names = [index.parent.name for index in indexes]
    return [
        turn
        for index, name in zip(indexes, names, strict=True)
        for turn in _read_index(index, name if names.count(name) == 1 else str(index.parent))
    ]


def by_corpus(turns: Iterable[CorpusTurn]) -> dict[str, list[CorpusTurn]]:
    corpora: dict[str, list[CorpusTurn]] = {}
    for turn in turns:
        corpora.setdefault(turn.corpus, []).append(turn)
    return corpora


def select(turns: Sequence[CorpusTurn], split: str) -> list[CorpusTurn]:
    """The turns of `split`: "train", "dev" or "all"."""
    return [turn for turn in turns if split in ("all", turn.split)]


def sample(turns: Sequence[CorpusTurn], most: int) -> list[CorpusTurn]:
    """At most so many, in order. The biggest corpora give way first, and a corpus that has grown
    keeps most of its choice."""
    ranks = {
        id(turn): rank
        for corpus in by_corpus(turns).values()
        for rank, turn in enumerate(sorted(corpus, key=lambda turn: zlib.crc32(turn.id.encode())))
    }
    chosen = set(sorted(ranks, key=ranks.__getitem__)[:most])
    return [turn for turn in turns if id(turn) in chosen]


def regrouped(turns: Sequence[CorpusTurn]) -> list[CorpusTurn]:
    """In a corpus with too few speakers or days to hold some out, each turn stands alone."""
    few = {
        name
        for name, corpus in by_corpus(turns).items()
        if len({turn.group for turn in corpus}) < _LEAST_GROUPS
    }
    return [replace(turn, speaker=None, day=None) if turn.corpus in few else turn for turn in turns]


def check_audio(turns: Iterable[CorpusTurn]) -> None:
    """A missing clip fails now, and not minutes into the work."""
    for turn in turns:
        if not turn.audio.is_file():
            raise TurnkeeperError(f"{turn.audio}: no such file, though {INDEX} lists it")


def _read_index(index: Path, corpus: str) -> list[CorpusTurn]:
    turns, number = [], 0
    try:
        with index.open(encoding="utf-8-sig") as file:
            for number, line in enumerate(iter(lambda: file.readline(MAX_LINE), ""), 1):  # noqa: B007
                if len(line) >= MAX_LINE:
                    raise ValueError(f"a line may hold {MAX_LINE} characters at most")
                if line.strip():
                    turns.append(_parse(json.loads(line), index.parent, corpus))
    except UnicodeDecodeError as error:
        raise TurnkeeperError(f"{index}: not UTF-8 text; save it as UTF-8") from error
    except RecursionError:
        raise TurnkeeperError(f"{index}, line {number}: nested too deeply") from None
    except (ValueError, OverflowError) as error:
        raise TurnkeeperError(f"{index}, line {number}: {error}") from error
    if not turns:
        raise TurnkeeperError(f"{index}: it lists no turns")
    return turns


def _parse(entry: Any, folder: Path, corpus: str) -> CorpusTurn:
    if not isinstance(entry, dict) or not isinstance(entry.get("audio"), str):
        raise ValueError('a turn is a JSON object with "audio" and "speech"')
    if not isinstance(entry.get("speech"), list) or not entry["speech"]:
        raise ValueError('"speech" must list at least one [start, end]')
    speech = tuple(_span(pair, "speech") for pair in entry["speech"])
    if any(before[1] > after[0] for before, after in pairwise(speech)):
        raise ValueError('"speech" must be in order, without overlaps')
    if speech[-1][1] > MAX_TURN_SECONDS:
        raise ValueError(f'"speech" is in seconds, and must end by {MAX_TURN_SECONDS:.0f}')
    if "\0" in entry["audio"] or entry["audio"] != _text(entry["audio"]):
        raise ValueError('"audio" is no file name')
    texts = {
        key: None if entry.get(key) is None else _text(entry[key])
        for key in ("id", "split", "speaker", "day", "text", "expect")
    }
    split = (texts["split"] or "train").strip().lower()
    if split not in ("train", "dev"):
        raise ValueError(f'"split" must be "train" or "dev", not {split!r:.40}')
    slots = entry.get("slots")
    if not isinstance(slots, dict | None) or not isinstance(entry.get("open_end", False), bool):
        raise ValueError('"slots" must be an object, and "open_end" true or false')
    expect = (texts["expect"] or "").strip().lower()
    return CorpusTurn(
        corpus,
        id=texts["id"] or entry["audio"],
        audio=folder / entry["audio"].replace("\\", "/"),
        speech=speech,
        split=split,
        speaker=texts["speaker"],
        day=texts["day"],
        recorded=_span(entry["recorded"], "recorded") if entry.get("recorded") else (0.0, math.inf),
        open_end=entry.get("open_end", False),
        text=texts["text"],
        slots=None if slots is None else {_text(k): _text(v) for k, v in slots.items()},
        expect=expect if expect in EXPECTATIONS else None,
    )


def _text(value: object) -> str:
    """JSON can spell half a character, which nothing can print or hash."""
    return str(value).encode(errors="replace").decode()


def _span(pair: Any, key: str) -> Span:
    match pair:
        case [int() | float() as start, int() | float() as end] if 0 <= start < end < math.inf:
            return float(start), float(end)
    raise ValueError(f'"{key}" takes [start, end] in seconds, not {pair!r:.40}')
