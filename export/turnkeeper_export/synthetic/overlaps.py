"""A device that talks in a room, and a person who makes sounds over it.

The two voices go through different impulse responses into one microphone. The splits `train` and
`dev` share no room, speaker or synthetic voice.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.random import Generator

from turnkeeper.audio.files import read
from turnkeeper.audio.resampler import Resampler
from turnkeeper.audio.speaker import SLIP
from turnkeeper.units import RATE, Samples
from turnkeeper_export.corpus.turns import CorpusTurn, by_corpus, read_corpora, select
from turnkeeper_export.synthetic import short_sounds as sounds
from turnkeeper_export.synthetic.scenes import Scenery, looped, scaled

PERSON_RMS, NOISE_RMS = 0.04, 0.0006  # at the microphone
TRIAL, HEARD = 3, 1.5  # seconds: before and between the person's sounds, and the most of one
UPSET_SECONDS = 20
LONG_ENOUGH = 0.7  # seconds before any pause, for a turn to count as "speech"
WORDS = {
    "stop, no, help": ("stop", "no", "help", "cancel", "pause", "wait"),
    "yes, yeah, okay": ("yes", "yeah", "okay", "sure"),
}
INTERRUPTING = ("speech", "speech, synthesised", "stop, no, help", "stop, synthesised")
SHARES = {
    "speech": 0.4,
    "speech, synthesised": 0.05,
    "stop, no, help": 0.04,
    "stop, synthesised": 0.05,
    "yes, yeah, okay": 0.05,
    "uh-huh, synthesised": 0.05,
    "mm-hm, synthesised": 0.1,
    "mm-hm, real larynx": 0.1,
    "mm-hm, modelled": 0.04,
    "cough": 0.12,
}


@dataclass(frozen=True)
class Talker:
    echo_db: float | None  # against the person, at the microphone; None if that cancels it
    cheap: bool = False  # the loudspeaker distorts, and its clock is 60 ppm off the microphone's
    upset: bool = False  # every `UPSET_SECONDS` its volume and its delay change


@dataclass(frozen=True)
class Session:
    microphone: Samples
    reference: Samples | None
    sounds: list[tuple[int, str]]  # each one's onset in seconds, and its kind


class Home:
    shares = SHARES

    def __init__(self, corpora: Path, split: str) -> None:
        self.scenery = Scenery(corpora, testing=split == "dev")
        turns = select(read_corpora([corpora]), split)
        long = [turn for turn in turns if turn.speech[0][1] - turn.speech[0][0] >= LONG_ENOUGH]
        self._corpora = list(by_corpus(long).values())
        self._recorded = sounds.short_sounds(split)
        for kind, words in WORDS.items():
            said = [turn for turn in turns if (turn.text or "").lower() in words]
            self._recorded[kind] = [_opening(turn) for turn in said if not turn.holds]

        requests = (corpora / "text/assistant-requests.txt").read_text().splitlines()
        lines = iter(f"{line}." for line in requests if 25 < len(line) < 45)
        self._recorded["speech, synthesised"], self._answers = [], []
        for voice in sounds.VOICES[split]:
            spoken = sounds.say(voice, [next(lines) for _ in range(24 if "/" in voice else 8)])
            self._recorded["speech, synthesised"] += [each[: int(HEARD * RATE)] for each in spoken]
            if "/" in voice:
                self._answers.append(np.concatenate([np.pad(s, (0, RATE // 4)) for s in spoken]))
        if split == "dev":
            self._answers.append(read(corpora / "noise/talk-radio.opus"))

    def sound(self, kind: str, rng: Generator) -> Samples:
        """From its onset."""
        if recorded := self._recorded.get(kind):
            return recorded[rng.integers(len(recorded))]
        if kind == "cough":
            return sounds.cough(rng)
        if kind == "mm-hm, modelled":
            return sounds.hummed(sounds.buzz(rng), rng)
        if kind == "mm-hm, real larynx":
            while (source := sounds.larynx(self._speech(rng))) is None:
                pass
            return sounds.hummed(source, rng)
        return self._speech(rng)

    def _speech(self, rng: Generator) -> Samples:
        corpus = self._corpora[rng.integers(len(self._corpora))]
        return _opening(corpus[rng.integers(len(corpus))])

    def session(self, device: Talker, seconds: int, alone: bool, rng: Generator) -> Session:
        length = seconds * RATE
        microphone, reference = NOISE_RMS * rng.standard_normal(length, np.float32), None
        if device.echo_db is not None:
            answer = self._answers[rng.integers(len(self._answers))]
            played = reference = scaled(looped(answer, length, rng), 0.08)
            if device.cheap:
                played = Resampler(RATE, RATE + 1).push(np.tanh(2 * played))[:length]
            card_delay = int(rng.integers(RATE // 20, RATE // 7))
            delayed = np.pad(played, (card_delay, RATE))[:length]
            level = PERSON_RMS * 10 ** (device.echo_db / 20)
            echo = scaled(self.scenery.room(delayed, rng), level)
            microphone += _upset(echo, rng) if device.upset else echo
        onsets = [] if alone else range(TRIAL, seconds, TRIAL)
        kinds, shares = list(self.shares), list(self.shares.values())
        made = [(at, str(rng.choice(kinds, p=shares))) for at in onsets]
        for onset, kind in made:
            sound = np.pad(scaled(self.sound(kind, rng), PERSON_RMS), (0, RATE))
            microphone[onset * RATE :][: len(sound)] += self.heard(sound, rng)
        return Session(microphone, reference, made)

    def heard(self, sound: Samples, rng: Generator) -> Samples:
        """The person's sound at the microphone."""
        return self.scenery.room(sound, rng)


def _upset(echo: Samples, rng: Generator) -> Samples:
    """Between two answers, two clocks slip apart by a few samples; `Track` mends 24 ms at once."""
    changed = echo.copy()
    for at in range(UPSET_SECONDS * RATE, len(echo), UPSET_SECONDS * RATE):
        late = round(SLIP ** rng.random())
        changed[at:] = echo[at - late : -late] * 10 ** (rng.uniform(-6, 6) / 20)
    return changed


def _opening(turn: CorpusTurn) -> Samples:
    start = turn.speech[0][0]
    return _stretch(turn.audio, start, min(turn.end, start + HEARD))


@cache
def _stretch(audio: Path, start: float, stop: float) -> Samples:
    return read(audio)[int(start * RATE) : int(stop * RATE)].copy()
