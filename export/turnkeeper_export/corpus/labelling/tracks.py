"""Audacity label tracks, one beside each clip, for correcting a corpus by hand.

A region is a stretch of speech, and its text is the words. A point is a note on the whole turn.
"""

import math
from pathlib import Path

from turnkeeper.audio.files import read
from turnkeeper.errors import TurnkeeperError
from turnkeeper.units import RATE
from turnkeeper_export.corpus.labelling.clips import Entry
from turnkeeper_export.corpus.labelling.index import Index
from turnkeeper_export.corpus.turns import Span

MAX_BYTES = 50_000  # of a track: a thousand labels
_NOTES = ("expect", "speaker")
_EDITABLE = ("speech", "text", "slots", "open_end", *_NOTES)
_HELP = "'slot NAME = VALUE', 'expect = KIND', 'speaker = NAME', 'open end' or 'drop'"


def export_tracks(index: Index) -> int:
    """A track that is already there may hold corrections, and is left alone."""
    missing = [entry for entry in index.entries if not _track(index, entry).exists()]
    for entry in missing:
        _track(index, entry).write_text(as_track(entry), encoding="utf-8", errors="replace")
    return len(missing)


def import_tracks(index: Index) -> int:
    """How many turns changed. A mistake in any track leaves the whole corpus as it was."""
    with index.changing():
        edited = [_edited(index, entry) for entry in index.entries]
        changed = sum(new != old for new, old in zip(edited, index.entries, strict=True))
        index.entries = [entry for entry in edited if entry]
        if changed:
            index.save()
    return changed


def as_track(entry: Entry) -> str:
    end = entry["speech"][-1][1]
    words = [entry.get("text") or ""] + [""] * len(entry["speech"])
    notes = [f"{key} = {entry[key]}" for key in _NOTES if entry.get(key)]
    notes += [f"slot {name} = {value}" for name, value in (entry.get("slots") or {}).items()]
    notes += ["open end"] if entry.get("open_end") else []
    labels = [(*span, text) for span, text in zip(entry["speech"], words, strict=False)]
    labels += [(end, end, note) for note in notes]
    return "".join(f"{a:.6f}\t{b:.6f}\t{' '.join(str(text).split())}\n" for a, b, text in labels)


def parse_track(text: str, length: float) -> Entry | None:
    """The editable fields of a turn, or `None` if it is to be dropped."""
    fields: Entry = {}
    regions: list[tuple[Span, str]] = []
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip() or line.startswith("\\"):  # Audacity's line for a frequency range
            continue
        try:
            span, label = _label(line, length)
            if span[0] < span[1]:
                regions.append((span, label))
            else:
                _note(label, fields)
        except ValueError as error:
            raise ValueError(f"line {number}: {error}") from None
    if fields.pop("drop", False):
        return None
    if not regions:
        raise ValueError("it marks no speech; to leave the turn out, add the point label 'drop'")
    regions.sort(key=lambda region: region[0])
    speech: list[list[float]] = []
    for (start, end), _ in regions:  # one region for each word, touching, is one stretch
        if speech and start <= speech[-1][1]:
            speech[-1][1] = max(end, speech[-1][1])
        else:
            speech.append([start, end])
    words = " ".join(label for _, label in regions if label)
    return {"speech": speech, **({"text": words} if words else {}), **fields}


def _label(line: str, length: float) -> tuple[Span, str]:
    start, end, label = [*line.split(None, 2), "", ""][:3]
    try:
        span = round(float(start.replace(",", ".")), 3), round(float(end.replace(",", ".")), 3)
    except ValueError:
        raise ValueError("a label is a start, an end and a text, parted by tabs") from None
    if not (math.isfinite(span[1]) and 0 <= span[0] <= span[1] <= length + 0.001):
        raise ValueError(f"{start:.12} to {end:.12} does not lie within the clip's {length:.2f} s")
    return span, " ".join(label.split())


def _note(label: str, fields: Entry) -> None:
    key, _, value = (part.strip() for part in label.partition("="))
    match key.lower().split(), value:
        case ["drop"], "":
            fields["drop"] = True
        case ["open", "end"], "":
            fields["open_end"] = True
        case ["slot", _, *_], _ if value:
            fields.setdefault("slots", {})[key.split(None, 1)[1]] = value
        case [note], _ if value and note in _NOTES:
            fields[note] = value
        case _:
            raise ValueError(f"a point label is {_HELP}, not {label!r:.40}")


def _edited(index: Index, entry: Entry) -> Entry | None:
    track = _track(index, entry)
    if not track.is_file():
        return entry
    try:
        if track.stat().st_size > MAX_BYTES:
            raise ValueError(f"a track may hold {MAX_BYTES} bytes at most")
        text = track.read_text(encoding="utf-8-sig")
        if text == as_track(entry):
            return entry
        fields = parse_track(text, len(read(index.corpus / entry["audio"])) / RATE)
    except UnicodeDecodeError:
        raise TurnkeeperError(f"{track}: not UTF-8 text; save it as UTF-8") from None
    except ValueError as error:
        raise TurnkeeperError(f"{track}: {error}") from None
    return fields and {key: value for key, value in entry.items() if key not in _EDITABLE} | fields


def _track(index: Index, entry: Entry) -> Path:
    track = (index.corpus / str(entry["audio"])).with_suffix(".txt")
    if not track.resolve().is_relative_to(index.corpus.resolve()):
        raise TurnkeeperError(f"{track}: this clip lies outside the corpus folder")
    return track
