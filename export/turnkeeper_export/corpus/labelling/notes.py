"""What a take's events and commands say about its audio. Times count from its first sample."""

import json
import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from turnkeeper.errors import TurnkeeperError
from turnkeeper.recording.folder import FORMAT
from turnkeeper_export.corpus.turns import Span

_MAX_BYTES = 20 * 10**6
_ECHO_SECONDS = 0.25  # the room goes on sounding after `speaking_done`


@dataclass
class Notes:
    day: str
    turns: list[Span] = field(default_factory=list)  # as the engine heard them
    spoken: list[Span] = field(default_factory=list)  # by the device
    forced: list[float] = field(default_factory=list)  # turn ends that were not for silence
    ends: list[float] = field(default_factory=list)  # those that were
    listens: list[float] = field(default_factory=list)  # where a wake word ended
    expected: list[tuple[float, str | None]] = field(default_factory=list)  # until each turn end


def read_notes(path: Path) -> Notes:
    try:
        if path.stat().st_size > _MAX_BYTES:
            raise ValueError(f"over {_MAX_BYTES // 10**6} MB")
        stored = json.loads(path.read_text(encoding="utf-8-sig"))
        if stored["format"] > FORMAT:
            raise TurnkeeperError(f"{path}: a newer turnkeeper recorded this; upgrade this one")
        return _follow(Notes(str(stored["day"])), stored["log"], stored["start"])
    except (
        ValueError,
        KeyError,
        TypeError,
        AttributeError,
        OverflowError,
        RecursionError,
    ) as error:
        raise TurnkeeperError(f"{path}: not the notes of a take ({error!r:.60})") from error


def _follow(notes: Notes, log: list[dict[str, Any]], origin: float) -> Notes:
    def when(entry: dict[str, Any], key: str) -> float:
        if not math.isfinite(value := float(entry.get(key, entry["t"]) - origin)):
            raise ValueError(f"{key} is {value}")
        return value

    speaking: float | None = None  # since when
    expected = None
    for entry in log:
        t = when(entry, "t")
        match entry.get("event") or entry.get("command"):
            case "speaking_started":
                speaking = t if speaking is None else speaking
            case "speaking_done":
                # Of the device's speech before the take, the log holds only the end.
                if speaking is not None or not notes.turns:
                    since = -math.inf if speaking is None else speaking
                    notes.spoken.append((since, t + _ECHO_SECONDS))
                speaking = None
            case "speech_start":
                start = when(entry, "start")
                notes.turns.append((start, math.inf))
                if speaking is not None and start > speaking:  # they interrupted it
                    notes.spoken.append((speaking, start))
                    speaking = None
            case "turn_end":
                if notes.turns and notes.turns[-1][1] == math.inf:
                    notes.turns[-1] = notes.turns[-1][0], when(entry, "end")
                    (notes.ends if entry["reason"] == "silence" else notes.forced).append(t)
                notes.expected.append((t, expected))
                expected = None
            case "listen":
                notes.listens.append(when(entry, "at"))
            case "expect":
                expected = entry.get("kind") and str(entry["kind"])
    if speaking is not None:
        notes.spoken.append((speaking, math.inf))
    return notes
