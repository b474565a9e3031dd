"""The rows that the shipped models are fitted to: each training turn, clean and disturbed."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from scipy.signal import resample_poly

from turnkeeper.units import RATE, Samples
from turnkeeper_export.corpus.turns import CorpusTurn, by_corpus
from turnkeeper_export.recipe.encoder.heard import is_heard
from turnkeeper_export.synthetic.scenes import shared_scenery
from turnkeeper_export.training.pause.collect import audio_rows, collect
from turnkeeper_export.training.pause.rows import Rows, group_hash
from turnkeeper_export.work import ModelName

_COPIES = {"dictation": 4}  # of each turn, the first one clean; other corpora get two
_DOMAINS = {"coffee": "coffee"}  # so that the tree sees an understanding state
# These copies follow on from earlier speech. Our turns are short, and without this the models
# would learn that whoever has talked for a while has finished.
_RUN_ON_SHARE = 0.3
_TURNS_PER_SPEAKER = 150  # without holds: one caller has a third of the calls


def gather(model: ModelName, turns: Sequence[CorpusTurn], scenery: Path) -> Rows:
    return Rows.join(
        [
            collect(
                replace(model, domain=_DOMAINS.get(name)),
                thinned(corpus),
                partial(_copies, scenery),
            )
            for name, corpus in by_corpus(turns).items()
        ]
    )


def thinned(turns: Sequence[CorpusTurn]) -> list[CorpusTurn]:
    seen: Counter[str] = Counter()
    kept = []
    for turn in sorted(turns, key=lambda turn: group_hash(turn.id)):
        seen[turn.group] += 1
        if turn.holds or seen[turn.group] <= _TURNS_PER_SPEAKER:
            kept.append(turn)
    return kept


def _copies(scenery: Path, model: ModelName, turn: CorpusTurn) -> Rows:
    """Few turns are read, and only clean: the few numbers that depend on that need no more."""
    read = not is_heard(np.array(group_hash(turn.group)))
    made = enumerate(copies(scenery, turn, _COPIES.get(turn.corpus, 2)))
    return Rows.join([audio_rows(model.runner(), *copy, read=read and not at) for at, copy in made])


def copies(scenery: Path, turn: CorpusTurn, count: int) -> Iterator[tuple[CorpusTurn, Samples]]:
    """The turn as it is, and then as another speaker might say it in another room."""
    rng, clean = np.random.default_rng(group_hash(turn.id)), turn.samples()
    yield turn, clean
    for _ in range(count - 1):
        speed = int(rng.integers(22, 29))  # in 25ths
        audio, lead = resample_poly(clean, 25, speed).astype(np.float32), 0.0
        if rng.random() < _RUN_ON_SHARE:
            cut = int(turn.end * 25 / speed * RATE) + int(rng.integers(RATE // 10))
            skipped = int(max(turn.speech[0][0] * 25 / speed - rng.uniform(0.1, 0.4), 0) * RATE)
            audio, lead = np.concatenate([audio[:cut], audio[skipped:]]), (cut - skipped) / RATE
        speech, (recorded,) = (
            tuple((a * 25 / speed + lead, b * 25 / speed + lead) for a, b in spans)
            for spans in (turn.speech, [turn.recorded])
        )
        moved = replace(turn, speech=speech, recorded=recorded)
        yield moved, shared_scenery(scenery, testing=False).disturb(audio, speech, rng)
