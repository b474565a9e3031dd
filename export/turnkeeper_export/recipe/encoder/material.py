"""What the encoder learns from: spectra of turns and of sounds, and where to cut windows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Self

import numpy as np
from numpy.random import Generator

from turnkeeper.engine.transcript import PRE_ROLL_FRAMES
from turnkeeper.events import SpeechStart
from turnkeeper.models.encoder import GROUP, HOP, spectrogram
from turnkeeper.models.model import ENCODER, JUDGE, PROJECTION
from turnkeeper.units import FRAME, FRAME_SECONDS, RATE, Samples
from turnkeeper_export.corpus.turns import CorpusTurn, by_corpus
from turnkeeper_export.recipe.build import Build
from turnkeeper_export.recipe.encoder.sounds import judged_sounds
from turnkeeper_export.recipe.encoder.whisper import mel_filters
from turnkeeper_export.recipe.pause.material import copies, thinned
from turnkeeper_export.synthetic.cast import Cast
from turnkeeper_export.synthetic.short_sounds import VOICES
from turnkeeper_export.training.pause.collect import gap_of, overheard
from turnkeeper_export.training.pause.rows import group_hash
from turnkeeper_export.work import ModelName, spread

_SOUNDS = 14_000
# Of a turn without holds, and of one with.
_COPIES, _USUAL_COPIES = {"calls": (2, 8), "dictation": (6, 6), "hesitations": (3, 3)}, (2, 3)
_TAIL = 0.5  # seconds after a turn, in which voice activity finds its end
WINDOW = np.dtype(
    [
        ("first", int),  # hops, as is the next
        ("stop", int),
        ("kind", "U12"),  # of a sound, or else the corpus of a pause
        ("gap", float),  # as in `Rows`; NaN for a sound
        ("group", np.uint32),
    ]
)


@dataclass(frozen=True)
class Material:
    bands: np.ndarray  # for each hop, the logarithm of the power in each mel band and in all
    windows: np.ndarray  # of `WINDOW`

    @classmethod
    def join(cls, parts: Sequence["Material"]) -> Self:
        windows = np.concatenate([part.windows for part in parts])
        starts = np.cumsum([0, *(len(part.bands) for part in parts[:-1])])
        for name in ("first", "stop"):
            windows[name] += np.repeat(starts, [len(part.windows) for part in parts])
        return cls(np.concatenate([part.bands for part in parts]), windows)


def gather(build: Build) -> Material:
    for earlier in (ENCODER, PROJECTION, JUDGE):
        build.made.files.pop(earlier, None)
    spoken = [turn for turn in build.hesitations() if turn.speaker not in VOICES["dev"]]
    turns = [turn for each in by_corpus([*build.turns, *spoken]).values() for turn in thinned(each)]
    work = partial(_turn, build.model(words=False), build.corpora)
    return Material.join([*spread(work, turns, "pauses"), *build.staged(_sounds, _SOUNDS, 2)])


def _sounds(cast: Cast, count: int, rng: Generator) -> Iterator[Material]:
    for kind, clip in judged_sounds(cast, count, rng):
        bands = bands_of(clip)
        yield Material(bands, np.array([(0, len(bands), kind, np.nan, 0)], WINDOW))


def _turn(model: ModelName, scenery: Path, turn: CorpusTurn) -> Material:
    count = _COPIES.get(turn.corpus, _USUAL_COPIES)[bool(turn.holds)]
    return Material.join([_pauses(model, *copy) for copy in copies(scenery, turn, count)])


def _pauses(model: ModelName, turn: CorpusTurn, audio: Samples) -> Material:
    """No window reaches into the padding, which a network would soon learn to hear."""
    audio = audio[: int((turn.end + _TAIL) * RATE)]
    played = overheard(model.runner(), turn, audio)
    onset = next((event.start for event in played.events if isinstance(event, SpeechStart)), 0.0)
    first = max(onset - PRE_ROLL_FRAMES * FRAME_SECONDS, 0) * RATE // HOP
    windows = [
        (first, round(stop / HOP), turn.corpus, gap, group_hash(turn.group))
        for pause in played.pauses
        if (gap := gap_of(pause, turn)) is not None
        and (stop := (pause.start + 1) * FRAME) <= turn.recorded[1] * RATE
    ]
    return Material(bands_of(audio[: len(audio) // HOP * HOP]), np.array(windows, WINDOW))


def bands_of(audio: Samples) -> np.ndarray:
    """The last hop ends with the audio."""
    power = spectrogram(np.pad(audio, (GROUP * HOP, 0)))[-(len(audio) // HOP) :]
    return np.asarray(np.log10(power @ _filters() + 1e-12), np.float16)


@cache
def _filters() -> np.ndarray:
    filters = mel_filters()
    return np.c_[filters, np.ones(len(filters))].astype(np.float32)
