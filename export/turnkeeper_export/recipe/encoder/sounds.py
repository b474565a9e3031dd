"""Sounds for the judge to learn from, cut as the engine cuts them: a little before the sound, and
up to a pause in it or to its first 0.32 s. Each kind gets every room, noise and channel."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from turnkeeper.engine.transcript import PRE_ROLL_FRAMES
from turnkeeper.models.encoder import WINDOW_FRAMES
from turnkeeper.units import FRAME, FRAME_SECONDS, RATE, Samples
from turnkeeper_export.synthetic.cast import LEVEL, Cast
from turnkeeper_export.synthetic.scenes import below, looped, scaled
from turnkeeper_export.synthetic.tracks import Track, in_a_row

KINDS = {"sound": 0.36, "speech": 0.3, "word": 0.16, "agreement": 0.18}
_BATCH, _ECHO_SHARE = 20, 0.25  # examples that share a canceller, and how many have one
_LEAD, _FIRST = PRE_ROLL_FRAMES * FRAME_SECONDS, 0.32  # seconds


def judged_sounds(cast: Cast, count: int, rng: Generator) -> Iterator[tuple[str, Samples]]:
    """Each with its kind."""
    kinds = rng.choice(list(KINDS), count, p=list(KINDS.values())).tolist()
    for start in range(0, count, _BATCH):
        batch = kinds[start : start + _BATCH]
        clips = [
            (_sound(cast, rng) if k == "sound" else _speech(cast, k, rng)).audio for k in batch
        ]
        clips = [cast.scenery.disturb(clip, ((0, len(clip) / RATE),), rng) for clip in clips]
        clips = _over_the_device(cast, clips) if rng.random() < _ECHO_SHARE else clips
        for kind, clip in zip(batch, clips, strict=True):
            hiss = below(rng.standard_normal(len(clip), np.float32), LEVEL, rng.uniform(30, 70))
            yield kind, (clip + hiss)[-WINDOW_FRAMES * FRAME :]


def _over_the_device(cast: Cast, clips: list[Samples]) -> list[Samples]:
    """One after another, once the canceller has had three seconds to learn."""
    spaced = [np.zeros(3 * RATE, np.float32), *(np.pad(clip, (0, RATE // 3)) for clip in clips)]
    heard, starts = cast.over_the_device(np.concatenate(spaced)), np.cumsum(list(map(len, spaced)))
    return [heard[start:][: len(clip)] for start, clip in zip(starts, clips, strict=False)]


def _speech(cast: Cast, kind: str, rng: Generator) -> Track:
    draw = rng.random()
    if kind == "agreement":
        made_up = "hum" if draw < 0.45 else "agreement"
        talk = cast.made_up(made_up) if draw < 0.72 else cast.real_word(agreeing=True)
    elif kind == "word":
        talk = cast.made_up("word") if draw < 0.5 else cast.real_word(agreeing=False)
    elif draw < 0.1:
        words = cast.scenery.sounds["wake_word"]
        clip = scaled(words[rng.integers(len(words))], LEVEL)
        loud = np.flatnonzero(abs(clip) > 0.1 * abs(clip).max()) / RATE
        talk = Track(clip, [(loud[0], loud[-1])])
    else:
        talk = cast.turn()
    start, end = talk.speech[int(rng.integers(len(talk.speech))) if rng.random() < 0.4 else 0]
    end = min(end, start + rng.uniform(_FIRST - 0.07, _FIRST + 0.1)) if rng.random() < 0.45 else end
    talk = talk.cut(
        start - _LEAD + rng.uniform(-0.05, 0.05),
        end + rng.uniform(0, 0.15 if kind != "speech" else 0.07),
    )
    if (draw := rng.random()) < 0.12:
        under = looped(cast.sound().audio, len(talk.audio), rng)
        return talk.sounding(talk.audio + below(under, LEVEL, rng.uniform(3, 20)))
    return in_a_row([_sound(cast, rng), talk]) if draw < 0.2 and kind != "agreement" else talk


def _sound(cast: Cast, rng: Generator) -> Track:
    """From one of its onsets. Often it stops in a lull, as at a pause."""
    sound = cast.sound()
    sound = replace(sound, audio=np.pad(sound.audio, (2 * PRE_ROLL_FRAMES * FRAME, 2 * FRAME)))
    whole = sound.audio[: len(sound.audio) // FRAME * FRAME].reshape(-1, FRAME)
    levels = whole.std(axis=1)
    loud = levels > rng.uniform(0.15, 0.5) * levels.max()
    start = rng.choice(_edges(loud, 1))
    stops = [stop for stop in _edges(loud, -1) if stop > start + 2] or [int(start) + 4]
    stop = stops[min(int(rng.exponential(1.5)), len(stops) - 1)] + rng.integers(1, 4)
    begins, lasts = float(start * FRAME_SECONDS), float((stop - start) * FRAME_SECONDS)
    return sound.cut(begins - _LEAD, begins + min(lasts, _FIRST if rng.random() < 0.3 else 4))


def _edges(flags: np.ndarray, step: int) -> list[int]:
    return [int(at) for at in np.flatnonzero(np.diff(flags, prepend=0, append=0) == step)]
