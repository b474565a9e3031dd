"""Puts speech in a home: noise, rooms, a television, a telephone line.

The sounds come from `noise/` and `rooms/` beside the corpora. Testing gets the living rooms, the
talk radio and the last third of every other noise; training gets the rest.
"""

from functools import cache, cached_property
from pathlib import Path

import numpy as np
from numpy.random import Generator
from scipy import signal

from turnkeeper.audio.files import read
from turnkeeper.errors import TurnkeeperError
from turnkeeper.units import RATE, Samples
from turnkeeper_export.corpus.turns import Span

SCENES = ("kitchen", "television", "living-room")
LEAD_SECONDS = 3.0  # a scene's noise plays this long before the clip starts
_TELEPHONE = signal.butter(4, (300, 3400), "bandpass", fs=RATE, output="sos")


class Scenery:
    def __init__(self, folder: Path, testing: bool) -> None:
        if not ((folder / "noise").is_dir() and (folder / "rooms").is_dir()):
            raise TurnkeeperError(f"{folder}: scenes need the folders noise/ and rooms/ here")
        self._folder, self._testing = folder, testing

    @cached_property
    def rooms(self) -> list[Samples]:
        """Impulse responses, cut to start at the direct sound so that labels keep their times."""
        paths = sorted((self._folder / "rooms").iterdir())
        responses = [read(path) for path in paths if ("living-room" in path.name) == self._testing]
        return [room[np.argmax(abs(room) > 0.3 * abs(room).max()) :][:RATE] for room in responses]

    @cached_property
    def noises(self) -> dict[str, Samples]:
        noises = {}
        for path in sorted((self._folder / "noise").iterdir()):
            if "talk" not in path.name:
                audio = read(path)
                third = 2 * len(audio) // 3
                noises[path.stem] = audio[third:] if self._testing else audio[:third]
            elif self._testing:
                noises[path.stem] = read(path)
        return noises

    def room(self, audio: Samples, rng: Generator) -> Samples:
        heard = signal.oaconvolve(audio, self.rooms[rng.integers(len(self.rooms))])[: len(audio)]
        return scaled(heard, rms(audio))

    def noise(self, length: int, rng: Generator, name: str | None = None) -> Samples:
        """Half the time the kitchen, whose clatter is the hardest, unless one is named."""
        name = name or ("kitchen" if rng.random() < 0.5 else str(rng.choice(list(self.noises))))
        return looped(self.noises[name], length, rng)

    def scene(self, name: str, audio: Samples, speech: tuple[Span, ...], rng: Generator) -> Samples:
        """One of `SCENES`. The clip starts `LEAD_SECONDS` into the result."""
        level = speech_rms(audio, speech)
        audio = np.concatenate((np.resize(audio[: RATE // 4], int(LEAD_SECONDS * RATE)), audio))
        if name == "kitchen":
            return audio + below(self.noise(len(audio), rng, "kitchen"), level, 10)
        if name == "television":
            talk = self.room(self.noise(len(audio), rng, "talk-radio"), rng)
            return audio + below(talk, level, 15)
        return self.room(audio, rng)

    def disturb(self, audio: Samples, speech: tuple[Span, ...], rng: Generator) -> Samples:
        """A random mix of room, noise and channel, for training."""
        level = speech_rms(audio, speech)
        if rng.random() < 0.4:
            audio = self.room(audio, rng)
        if rng.random() < 0.7:
            audio = audio + below(self.noise(len(audio), rng), level, rng.uniform(8, 30))
        return telephone(audio) if rng.random() < 0.3 else audio


@cache
def shared_scenery(folder: Path, testing: bool) -> Scenery:
    """One for each worker process, so that its sounds are read once."""
    return Scenery(folder, testing)


def rms(audio: Samples) -> float:
    return float(np.sqrt(np.mean(np.square(audio))) + 1e-9)


def speech_rms(audio: Samples, speech: tuple[Span, ...]) -> float:
    return rms(
        np.concatenate([audio[int(start * RATE) : int(end * RATE)] for start, end in speech])
    )


def scaled(audio: np.ndarray, level: float) -> Samples:
    return (audio * (level / rms(audio))).astype(np.float32)


def below(noise: Samples, level: float, decibels: float) -> Samples:
    """`noise`, so many decibels below `level`."""
    return scaled(noise, level * 10 ** (-decibels / 20))


def looped(audio: Samples, length: int, rng: Generator) -> Samples:
    return audio.take(np.arange(length) + rng.integers(len(audio)), mode="wrap")


def telephone(audio: Samples) -> Samples:
    return np.asarray(signal.sosfilt(_TELEPHONE, audio), np.float32)
