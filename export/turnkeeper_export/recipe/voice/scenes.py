"""Scenes for training voice activity: a few turns in a home, with each frame's label."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from turnkeeper.units import FRAME, FRAME_SECONDS, RATE, Samples
from turnkeeper_export.corpus.turns import CorpusTurn, Span
from turnkeeper_export.synthetic.household import SOUNDS, household
from turnkeeper_export.synthetic.scenes import Scenery, below, looped, speech_rms, telephone

UNKNOWN = -1.0
VOICES = 16
_SOON_FRAMES = 8  # "about to speak" means within 0.26 s
_LEVEL = 0.05  # RMS of the near speaker, before the scene's own gain
Spoken = tuple[CorpusTurn, Samples]


@dataclass(frozen=True)
class Scene:
    audio: Samples
    labels: np.ndarray  # per frame: speaking, and about to speak; 1, 0 or UNKNOWN


@dataclass(frozen=True)
class _Talk:
    audio: Samples
    speech: list[Span]
    made_up: list[Span]  # padding and joins, which say nothing about who is about to speak


def make_scene(spoken: Sequence[Spoken], scenery: Scenery, rng: Generator) -> Scene:
    """`spoken` holds `VOICES` turns, for the near speaker and the television."""
    kind = rng.choice(["clean", "noise", "household", "television"], p=[0.38, 0.2, 0.2, 0.22])
    lead = rng.uniform(0, 5) if kind != "clean" and rng.random() < 0.8 else rng.uniform(0, 0.04)
    turns = [_turn(*each) for each in spoken[:2]]
    if rng.random() < 0.4:  # or else the head learns that whoever talks on and on is a television
        turns[rng.integers(2)] = _monologue(spoken[2 : int(rng.integers(5, 10))], rng)
    audio, labels = _join(turns, lead, 12 if kind == "clean" else 2, rng)
    if rng.random() < 0.35:
        audio = scenery.room(audio, rng)
    if kind == "noise":
        audio += below(scenery.noise(len(audio), rng), _LEVEL, rng.uniform(2, 22))
    elif kind == "household":
        name = "music" if rng.random() < 0.5 else str(rng.choice(list(SOUNDS)))
        if alone := rng.random() < 0.6:
            audio, labels = audio[: 200 * FRAME] * 0, labels[:200] * 0
        sound = household(name, len(audio), rng)
        sound = scenery.room(sound, rng) if rng.random() < 0.5 else sound
        audio += below(sound, _LEVEL, 0 if alone else rng.uniform(5, 20))
    elif kind == "television":
        talk = looped(_monologue(spoken[10:], rng).audio[: -2 * RATE], len(audio), rng)
        talk = scenery.room(talk, rng) if rng.random() < 0.85 else talk
        audio += below(talk, _LEVEL, rng.uniform(12, 22))
        labels[: np.argmax(labels[:, 0] == 1)] = UNKNOWN  # until then, it could be the person
    audio = telephone(audio) if rng.random() < 0.1 else audio
    gain = 10 ** (rng.uniform(-34, 8) / 20) * 32767
    return Scene((np.clip(np.round(audio * gain), -32767, 32767) / 32767).astype("f"), labels)


def _turn(turn: CorpusTurn, audio: Samples) -> _Talk:
    padding = turn.recorded[1], len(audio) / RATE
    return _Talk(audio * (_LEVEL / speech_rms(audio, turn.speech)), list(turn.speech), [padding])


def _monologue(spoken: Sequence[Spoken], rng: Generator) -> _Talk:
    """Turns run together with short breaks, some louder and some softer."""
    talks, spread = [_turn(*each) for each in spoken], rng.uniform(0, 7)
    for index, talk in enumerate(talks):
        start = 0.35 if index else 0.0
        stop = talk.speech[-1][1] + (2.0 if talk is talks[-1] else rng.uniform(0.05, 0.7))
        gain = 10 ** (rng.uniform(-spread, spread) / 20)
        speech = [(begin - start, end - start) for begin, end in talk.speech]
        joins = [(0.0, speech[0][0]), (speech[-1][1], stop - start)]
        talks[index] = _Talk(talk.audio[int(start * RATE) : int(stop * RATE)] * gain, speech, joins)
    return _in_a_row(talks)


def _in_a_row(talks: Sequence[_Talk]) -> _Talk:
    offsets = np.cumsum([0] + [len(talk.audio) / RATE for talk in talks])
    speech, made_up = (
        [
            (a + at, b + at)
            for talk, at in zip(talks, offsets, strict=False)
            for a, b in getattr(talk, part)
        ]
        for part in ("speech", "made_up")
    )
    return _Talk(np.concatenate([talk.audio for talk in talks], dtype=np.float32), speech, made_up)


def _join(
    talks: Sequence[_Talk], lead: float, spread_db: float, rng: Generator
) -> tuple[Samples, np.ndarray]:
    gains = 10 ** (rng.uniform(-spread_db, spread_db, len(talks)) / 20)
    talks = [
        replace(talk, audio=talk.audio * gain) for talk, gain in zip(talks, gains, strict=True)
    ]
    room_tone = np.resize(talks[0].audio[: RATE // 4], int(lead * RATE))
    whole = _in_a_row([_Talk(room_tone, [], []), *talks])
    times = (np.arange(len(whole.audio) // FRAME) + 0.5) * FRAME_SECONDS
    speaking, made_up = (
        np.any([(start <= times) & (times < end) for start, end in spans], axis=0)
        for spans in (whole.speech, whole.made_up)
    )
    soon = np.convolve(speaking, np.ones(_SOON_FRAMES + 1))[_SOON_FRAMES:] > 0
    labels = np.stack([speaking, soon], axis=1).astype(np.float32)
    labels[made_up | speaking, 1] = UNKNOWN
    return whole.audio, labels
