"""One recording in, the corpus's clips and lines out. Memory does not grow with its length."""

import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

from turnkeeper.audio.files import Incomplete
from turnkeeper.units import FRAME, RATE, Samples
from turnkeeper_export.corpus.labelling import turns
from turnkeeper_export.corpus.labelling.notes import read_notes
from turnkeeper_export.corpus.labelling.sources import Source
from turnkeeper_export.corpus.labelling.speech import find_speech

Entry = dict[str, Any]  # a line of turns.jsonl

_BEFORE_SECONDS, _AFTER_SECONDS = 0.5, 2.0  # of a clip, around its speech
_DEV_EVERY = 5  # one turn in so many is kept for testing


def label(
    source: Source, key: str, corpus: Path, gap: float, problems: list[Exception]
) -> list[Entry]:
    """Write the clips of `source` into `corpus`, and return their lines."""
    notes = read_notes(source.notes) if source.notes else None
    speech, length = find_speech(_all_there_is(source, problems))
    found = (
        turns.in_take(speech, length, gap, notes) if notes else turns.in_audio(speech, length, gap)
    )
    day = notes.day if notes else source.day()
    tape = _Tape(_all_there_is(source, []))
    entries = []
    for number, turn in enumerate(found):
        origin = turn.speech[0][0] - _BEFORE_SECONDS
        stop = turn.speech[-1][1] + _AFTER_SECONDS
        first, last = max(origin, turn.room[0]), min(stop, turn.room[1])
        name = f"{key}-{number:04}"
        clip = _padded(tape.cut(first, last), first - origin, stop - last)
        soundfile.write(corpus / "audio" / f"{name}.flac", clip.clip(-1, 1), RATE, "PCM_16")
        known = {"open_end": turn.open_end, "cut_ins": turn.cut_ins, "expect": turn.expect}
        entries.append(
            {
                "id": name,
                "audio": f"audio/{name}.flac",
                "split": "train" if zlib.crc32(name.encode()) % _DEV_EVERY else "dev",
                "day": day,
                "speech": [[round(t - origin, 3) for t in span] for span in turn.speech],
                "recorded": [round(first - origin, 3), round(last - origin, 3)],
                "source": f"{source.path.name}@{turn.speech[0][0]:.2f}",
                **{field: value for field, value in known.items() if value},
            }
        )
    return entries


def _all_there_is(source: Source, problems: list[Exception]) -> Iterator[Samples]:
    """A file that is cut short is still labelled, as far as it goes."""
    try:
        yield from source.blocks()
    except Incomplete as error:
        problems.append(error)


class _Tape:
    """Cuts stretches out of a stream, each starting no earlier than the one before."""

    def __init__(self, blocks: Iterator[Samples]) -> None:
        self._blocks = blocks
        self._held, self._offset = np.zeros(0, np.float32), 0

    def cut(self, start: float, stop: float) -> Samples:
        first, last = round(start * RATE), round(stop * RATE)
        while True:
            passed = min(first - self._offset, len(self._held))
            self._held, self._offset = self._held[passed:], self._offset + passed
            if self._offset + len(self._held) >= last:
                break
            if (block := next(self._blocks, None)) is None:
                break
            self._held = np.concatenate((self._held, block))
        return self._held[: last - first]


def _padded(audio: Samples, before: float, after: float) -> Samples:
    """Noise as faint as the clip's quietest frame stands for the audio that may not be used."""
    frames = audio[: len(audio) - len(audio) % FRAME].reshape(-1, FRAME)
    counts = round(before * RATE), round(after * RATE)
    tone = np.random.default_rng(0).normal(audio.mean(), frames.std(axis=1).min(), sum(counts))
    return np.concatenate((tone[: counts[0]], audio, tone[counts[0] :]), dtype=np.float32)
