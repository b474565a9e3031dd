"""Sounds as the engine hears them: through the echo canceller, from where voice activity starts."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.random import Generator
from tqdm import trange

from turnkeeper.audio.echo.canceller import EchoCanceller
from turnkeeper.engine.interrupts import BREAK_FRAMES, LEAD_FRAMES, LONGEST_FRAMES
from turnkeeper.features.overlap import describe
from turnkeeper.features.ring import FrameRing
from turnkeeper.models.model import VOICE
from turnkeeper.runtime import session as load
from turnkeeper.tuning import tuned
from turnkeeper.units import FRAME, FRAME_SECONDS, RATE, Samples, Vector
from turnkeeper.voice.activity import VoiceActivity, VoiceModel, VoiceThresholds
from turnkeeper_export.recipe.build import Build
from turnkeeper_export.synthetic import variety
from turnkeeper_export.synthetic.overlaps import HEARD, PERSON_RMS, SHARES, Home, Session, Talker
from turnkeeper_export.synthetic.scenes import below, telephone

SECONDS = 33  # of a session
PROMPT_SECONDS = 0.5
ECHO = "echo"  # the kind of a sound that nobody made


@dataclass(frozen=True)
class Example:
    kind: str
    rows: Vector  # from `LEAD_FRAMES` before the voice
    frames: int  # of voice and after it, for which the engine listens
    prompt: int  # so many of those end within `PROMPT_SECONDS` of the true onset


class _VariedHome(Home):
    """Every kind of sound gets every pace and channel, so that neither gives its kind away."""

    def sound(self, kind: str, rng: Generator) -> Samples:
        sound = super().sound(kind, rng)
        if rng.random() < 0.3:
            return sound
        times = np.arange(0, len(sound), rng.uniform(0.82, 1.2))
        return np.interp(times, np.arange(len(sound)), sound).astype(np.float32)

    def heard(self, sound: Samples, rng: Generator) -> Samples:
        sound = super().heard(sound, rng) if rng.random() < 0.8 else sound
        sound = telephone(sound) if rng.random() < 0.15 else sound
        return sound * 10 ** (rng.uniform(-6, 6) / 20)


class _StrangeHome(_VariedHome):
    """Fewer sentences, and the short sounds in many more voices."""

    shares = SHARES | {"speech": 0.25, "mm-hm, synthesised": 0.2, "mm-hm, real larynx": 0.15}

    def __init__(self, corpora: Path, split: str) -> None:
        super().__init__(corpora, split)
        for kind, sounds in variety.short_sounds().items():
            self._recorded[kind] += sounds

    def sound(self, kind: str, rng: Generator) -> Samples:
        if kind == "cough":
            return variety.rough_cough(rng)
        sound = Home.sound(self, kind, rng)
        if kind in ("mm-hm, real larynx", "mm-hm, modelled") and rng.random() < 0.4:
            return variety.opened(sound, rng)
        share = 0.75 if kind.endswith("synthesised") else 0.4
        return variety.revoiced(sound, rng) if rng.random() < share else sound


def collect(build: Build) -> list[Example]:
    """The plainer sessions come last, where `fit` sets its threshold."""
    plain, strange = _VariedHome(build.corpora, "train"), _StrangeHome(build.corpora, "train")
    thresholds = tuned(VoiceThresholds, build.made.manifest["voice"])
    voice = VoiceModel(load(build.made.files[VOICE]), thresholds)
    echoing = list(_sessions(strange, voice, build.scaled(250), echo_share=1, seed=2))
    return [
        *echoing * 2,  # the hardest to judge, and the dearest to make
        *_sessions(strange, voice, build.scaled(600), echo_share=0.25, seed=1),
        *_sessions(plain, voice, build.scaled(1500), echo_share=0.12, seed=0),
    ]


def _sessions(
    home: Home, model: VoiceModel, count: int, echo_share: float, seed: int
) -> Iterator[Example]:
    rng = np.random.default_rng(seed)
    for _ in trange(count, desc="sessions", disable=None):
        echoing = rng.random() < echo_share
        level = rng.uniform(-3, 12) if echoing else None
        device = Talker(level, cheap=rng.random() < 0.6, upset=rng.random() < 0.5)
        session = home.session(device, SECONDS, echoing and rng.random() < 0.35, rng)
        audio = session.microphone
        if rng.random() < 0.3:
            audio += below(home.scenery.noise(len(audio), rng), PERSON_RMS, rng.uniform(15, 35))
        if echoing:
            audio = EchoCanceller().process(audio, session.reference)
        yield from _examples(replace(session, microphone=audio), model)


def _examples(session: Session, model: VoiceModel) -> Iterator[Example]:
    audio = session.microphone[: len(session.microphone) // FRAME * FRAME].reshape(-1, FRAME)
    ring, voice = FrameRing(len(audio)), VoiceActivity(model)
    voiced = np.flatnonzero([voice(*ring.push(frame)).voiced for frame in audio])
    for run in np.split(voiced, np.flatnonzero(np.diff(voiced) > BREAK_FRAMES) + 1):
        if not len(run) or not LEAD_FRAMES < run[0] < len(audio) - LONGEST_FRAMES:
            continue
        start, stop = run[0] * FRAME_SECONDS, run[-1] * FRAME_SECONDS
        during = [(at, kind) for at, kind in session.sounds if at < stop and start < at + HEARD + 1]
        onset, kind = during[0] if during else (start, ECHO)
        rows, _ = describe(ring.audio(run[0] - LEAD_FRAMES - 1, run[0] + LONGEST_FRAMES))
        frames = min(run[-1] - run[0] + 1 + BREAK_FRAMES, LONGEST_FRAMES)
        yield Example(kind, rows, frames, int((onset + PROMPT_SECONDS) * RATE) // FRAME - run[0])
