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
from turnkeeper_export.synthetic import throat
from turnkeeper_export.synthetic.scenes import Scenery, looped, scaled
from turnkeeper_export.synthetic.short_sounds import VOICES, ShortSounds, say, trimmed

PERSON_RMS, NOISE_RMS = 0.04, 0.0006  # at the microphone
TRIAL, HEARD = 3, 1.5  # seconds: before and between the person's sounds, and the most of one
LONG_ENOUGH = 0.7  # seconds before any pause, for a turn to count as "speech"
WORDS = {
    "stop, no, help": ("stop", "no", "help", "cancel", "pause", "wait"),
    "yes, yeah, okay": ("yes", "yeah", "okay", "sure"),
}
SYNTHESISED = {
    "stop, synthesised": ("Stop.", "No.", "Wait."),
    "yeah, okay, synthesised": ("Yeah.", "Okay."),
}
INTERRUPTING = ("speech", "stop, no, help", "stop, synthesised")
SHARES = {
    "speech": 0.3,
    "stop, no, help": 0.1,
    "stop, synthesised": 0.1,
    "yes, yeah, okay": 0.12,
    "yeah, okay, synthesised": 0.08,
    "mm-hm, synthesised": 0.12,
    "mm-hm, real larynx": 0.08,
    "cough, laugh, sneeze": 0.1,
}


@dataclass(frozen=True)
class Talker:
    echo_db: float | None  # against the person, at the microphone; None if that cancels it
    cheap: bool = False  # the loudspeaker distorts, and its clock is 60 ppm off the microphone's
    upset: bool = False  # now and then its volume and its delay change


@dataclass(frozen=True)
class Session:
    microphone: Samples
    reference: Samples | None
    sounds: list[tuple[int, str]]  # each one's onset in seconds, and its kind


class Home:
    def __init__(self, corpora: Path, split: str) -> None:
        self.scenery = Scenery(corpora, testing=split == "dev")
        turns = select(read_corpora([corpora]), split)
        long = [turn for turn in turns if turn.speech[0][1] - turn.speech[0][0] >= LONG_ENOUGH]
        self._corpora = list(by_corpus(long).values())
        self._short = ShortSounds(turns, split)
        bodily = [
            clip
            for kind in ("coughing", "laughing", "sneezing")
            for clip in self.scenery.sounds[kind]
        ]
        self._recorded = {
            "mm-hm, synthesised": self._short.hums,
            "cough, laugh, sneeze": [trimmed(clip)[: int(HEARD * RATE)] for clip in bodily],
        }
        for kind, said_lines in SYNTHESISED.items():
            self._recorded[kind] = say(VOICES[split][0], said_lines * 12)
        for kind, words in WORDS.items():
            said = [turn for turn in turns if (turn.text or "").lower() in words]
            self._recorded[kind] = [_opening(turn) for turn in said if not turn.holds]

        requests = (corpora / "text/assistant-requests.txt").read_text().splitlines()
        lines = iter(f"{line}." for line in requests if 25 < len(line) < 45)
        spoken = say(VOICES[split][0], [next(lines) for _ in range(24)])
        self._answers = [np.concatenate([np.pad(line, (0, RATE // 4)) for line in spoken])]
        if split == "dev":
            self._answers.append(read(corpora / "noise/talk-radio.opus"))

    def sound(self, kind: str, rng: Generator) -> Samples:
        """From its onset."""
        if recorded := self._recorded.get(kind):
            return recorded[rng.integers(len(recorded))]
        if kind == "mm-hm, real larynx":
            return throat.hummed(self._short.larynx(rng), rng)
        return self._speech(rng)

    def _speech(self, rng: Generator) -> Samples:
        corpus = self._corpora[rng.integers(len(self._corpora))]
        return _opening(corpus[rng.integers(len(corpus))])

    def session(self, device: Talker, seconds: int, alone: bool, rng: Generator) -> Session:
        length = seconds * RATE
        microphone, reference = NOISE_RMS * rng.standard_normal(length, np.float32), None
        if device.echo_db is not None:
            answer = self._answers[rng.integers(len(self._answers))]
            reference = scaled(looped(answer, length, rng), 0.08)
            microphone += echo_of(reference, device, self.scenery, rng)
        onsets = [] if alone else range(TRIAL, seconds, TRIAL)
        kinds, shares = list(SHARES), list(SHARES.values())
        made = [(at, str(rng.choice(kinds, p=shares))) for at in onsets]
        for onset, kind in made:
            sound = np.pad(scaled(self.sound(kind, rng), PERSON_RMS), (0, RATE))
            microphone[onset * RATE :][: len(sound)] += self.scenery.room(sound, rng)
        return Session(microphone, reference, made)


def echo_of(
    played: Samples, device: Talker, scenery: Scenery, rng: Generator, upset_seconds: int = 20
) -> Samples:
    """What comes back to the microphone."""
    length = len(played)
    if device.cheap:
        played = Resampler(RATE, RATE + 1).push(np.tanh(2 * played))[:length]
    delayed = np.pad(played, (int(rng.integers(RATE // 20, RATE // 7)), RATE))[:length]
    echo = scaled(scenery.room(delayed, rng), PERSON_RMS * 10 ** ((device.echo_db or 0) / 20))
    return _upset(echo, upset_seconds * RATE, rng) if device.upset else echo


def _upset(echo: Samples, period: int, rng: Generator) -> Samples:
    """Between two answers, two clocks slip apart by a few samples; `Track` mends 24 ms at once."""
    changed = echo.copy()
    for at in range(period, len(echo), period):
        late = round(SLIP ** rng.random())
        changed[at:] = echo[at - late : -late] * 10 ** (rng.uniform(-6, 6) / 20)
    return changed


def _opening(turn: CorpusTurn) -> Samples:
    start = turn.speech[0][0]
    return _stretch(turn.audio, start, min(turn.end, start + HEARD))


@cache
def _stretch(audio: Path, start: float, stop: float) -> Samples:
    return read(audio)[int(start * RATE) : int(stop * RATE)].copy()
