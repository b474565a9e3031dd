"""Replays labelled turns, and counts the right and wrong slots at every partial.

Clean requests leave little to gain, so one recipe is fixed: a third of the turns stay as they are,
a third get kitchen noise, and a third run on into unrelated talk.
"""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from turnkeeper.engine.options import Options
from turnkeeper.features.partials import NAMES, Partials
from turnkeeper.units import RATE, Samples, Vector
from turnkeeper.words.heard import Heard
from turnkeeper_export.corpus.turns import MAX_TURN_SECONDS, CorpusTurn
from turnkeeper_export.playthrough import Playthrough
from turnkeeper_export.synthetic.scenes import Scenery, below, speech_rms
from turnkeeper_export.training.pause.collect import PATIENT
from turnkeeper_export.work import ModelName, spread

CLEAN, KITCHEN, RAMBLING = CONDITIONS = ("clean", "kitchen", "rambling")
KITCHEN_DECIBELS = 12  # below the speech
RAMBLE_SECONDS = (2.0, 6.0)


@dataclass(frozen=True)
class Episode:
    """One turn. Each array has a row for each partial."""

    group: str
    condition: str
    asked: int  # slots in the label
    features: np.ndarray
    seconds: np.ndarray
    correct: np.ndarray
    incorrect: np.ndarray

    @property
    def parsed(self) -> np.ndarray:
        return self.correct + self.incorrect > 0


def episodes(model: ModelName, turns: Sequence[CorpusTurn]) -> list[Episode]:
    """One for each turn in which speech is found."""
    made = spread(partial(_episode, model), turns, "floor")
    return [episode for episode in made if len(episode.seconds)]


def in_condition(
    turn: CorpusTurn, condition: str, scenery: Scenery, rng: np.random.Generator
) -> Samples:
    audio = turn.samples()
    level = speech_rms(audio, turn.speech)
    if condition == KITCHEN:
        return audio + below(scenery.noise(len(audio), rng, "kitchen"), level, KITCHEN_DECIBELS)
    if condition == RAMBLING:
        talk = scenery.noise(int(rng.uniform(*RAMBLE_SECONDS) * RATE), rng, "talk-radio")
        return np.insert(audio, min(int(turn.end * RATE), len(audio)), below(talk, level, 0))
    return audio


def count_slots(heard: Mapping[str, str], label: Mapping[str, str]) -> tuple[int, int]:
    """How many of the heard slots are correct, and how many are not."""
    correct = sum(label.get(name, "").casefold() == heard[name].casefold() for name in heard)
    return correct, len(heard) - correct


class _Listener:
    """Stands where the floor SVM will, and never stops anyone."""

    def __init__(self, label: Mapping[str, str]) -> None:
        self.features: list[Vector] = []
        self.outcomes: list[tuple[float, int, int]] = []
        self.waited = (0.0, 0, 0)  # at the end: talk after a sentence then costs it its slots
        self._label = label

    def start(self) -> None:
        self._partials = Partials()

    def hear(self, heard: Heard, seconds: float, pause: float, pauses: Sequence[float]) -> bool:
        self.features.append(self._partials.add(heard, seconds, pause, pauses))
        self.outcomes.append((seconds, *count_slots(heard.slots_if_cut, self._label)))
        self.waited = (seconds, *count_slots(heard.slots, self._label))
        return False


def _episode(model: ModelName, turn: CorpusTurn) -> Episode:
    seed = zlib.crc32(turn.id.encode())
    scenery = _scenery_beside(turn.audio.parent)
    condition = CONDITIONS[seed % len(CONDITIONS)] if scenery else CLEAN
    rng = np.random.default_rng(seed)
    audio = in_condition(turn, condition, scenery, rng) if scenery else turn.samples()
    listener = _Listener(label := turn.slots or {})
    Playthrough(model.runner(), audio).play(
        Options(max_length=min(len(audio) / RATE + 1, MAX_TURN_SECONDS)),
        PATIENT,
        partial(replace, score=lambda row: None, encoder=None, reader=None, floor=listener),
    )
    if listener.outcomes:
        listener.outcomes[-1] = listener.waited
    features = np.array(listener.features).reshape(-1, len(NAMES))
    outcomes = np.array(listener.outcomes).reshape(-1, 3).T
    return Episode(turn.group, condition, len(label), features, *outcomes)


@lru_cache(maxsize=4)
def _scenery_beside(audio_folder: Path) -> Scenery | None:
    """The recipe's sounds, if they lie beside the corpus. The recogniser has not heard them."""
    for folder in audio_folder.parents[:2]:
        if (folder / "rooms").is_dir() and all(
            any(folder.glob(f"noise/{name}.*")) for name in ("kitchen", "talk-radio")
        ):
            return Scenery(folder, testing=True)
    return None
