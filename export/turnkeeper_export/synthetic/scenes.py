"""Puts speech in a home: noise, rooms, a television, a telephone line.

The recordings come from `noise/`, `rooms/` and `sounds/` beside the corpora. Testing gets the
living rooms, the talk radio, the last third of every other noise and the `dev` sounds. Training
gets the rest, and made-up rooms too.
"""

import json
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
BODILY = ("coughing", "laughing", "sneezing", "breathing", "snoring", "drinking_sipping")
_LIKE_SPEECH = dict.fromkeys((*BODILY, "cat", "cow", "sheep", "crow", "hen", "rooster", "chime"), 3)
_LIKE_SPEECH |= {
    "crying_baby": 12,
    "dog": 8,
    "music": 10,
    "coughing": 8,
    "laughing": 8,
    "sneezing": 8,
}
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
        rooms = [room[np.argmax(abs(room) > 0.3 * abs(room).max()) :][:RATE] for room in responses]
        rng = np.random.default_rng(0)
        return rooms if self._testing else rooms * 8 + [_made_up_room(rng) for _ in range(300)]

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

    @cached_property
    def sounds(self) -> dict[str, list[Samples]]:
        """Recordings by kind. "wake_word" is the one kind that is speech."""
        sounds: dict[str, list[Samples]] = {}
        lines = (self._folder / "sounds/sounds.jsonl").read_text(encoding="utf-8-sig").splitlines()
        for entry in map(json.loads, lines):
            if (entry["split"] == "dev") == self._testing:
                sounds.setdefault(entry["kind"], []).append(
                    read(self._folder / "sounds" / entry["audio"])
                )
        return sounds

    def sound(self, rng: Generator) -> Samples:
        """Up to 5 s of a recording that is not speech, at another speed and colour. The kinds that
        are most like speech come more often."""
        kinds = [kind for kind in self.sounds if kind != "wake_word"]
        odds = np.array([_LIKE_SPEECH.get(kind, 1) for kind in kinds])
        clips = self.sounds[kinds[rng.choice(len(kinds), p=odds / odds.sum())]]
        clip = clips[rng.integers(len(clips))]
        clip = clip[rng.integers(max(len(clip) - 5 * RATE, 1)) :][: 5 * RATE]
        return coloured(signal.resample_poly(clip, 12, rng.integers(8, 17)), rng)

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


def coloured(audio: np.ndarray, rng: Generator) -> Samples:
    """Through another loudspeaker or microphone: less bass, and a resonance or a dip."""
    sections = signal.butter(1, rng.uniform(30, 400), "highpass", fs=RATE, output="sos")
    peak = signal.iirpeak(np.exp(rng.uniform(np.log(300), np.log(5000))), 1.0, RATE)
    audio = signal.sosfilt(sections, audio)
    return np.asarray(audio + rng.uniform(-0.6, 1.5) * signal.lfilter(*peak, audio), np.float32)


def _made_up_room(rng: Generator) -> Samples:
    """The direct sound, a few reflections, and a tail of noise whose treble dies sooner."""
    time, decay = np.arange(RATE * 3 // 4) / RATE, rng.uniform(0.15, 0.9)  # seconds to fall 60 dB
    noise = rng.standard_normal(len(time)) * (time > rng.uniform(0.002, 0.015))
    noise[rng.integers(30, RATE // 25, 8)] += rng.normal(0, 8, 8)
    bass = signal.lfilter([0.35], [1, -0.65], noise)
    tail = bass * 10 ** (-3 * time / decay) + (noise - bass) * 10 ** (
        -rng.uniform(3, 6) * time / decay
    )
    tail[0] = np.linalg.norm(tail) * 10 ** (rng.uniform(-12, 8) / 20)
    return tail.astype(np.float32)


def telephone(audio: Samples) -> Samples:
    return np.asarray(signal.sosfilt(_TELEPHONE, audio), np.float32)
