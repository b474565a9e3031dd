"""How many turns end in time in a kitchen, beside a television, and across a living room."""

from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from turnkeeper.engine.options import Options
from turnkeeper.units import Samples
from turnkeeper_export.corpus.turns import CorpusTurn
from turnkeeper_export.evaluation import metric
from turnkeeper_export.playthrough import Playthrough
from turnkeeper_export.synthetic.scenes import LEAD_SECONDS, SCENES, shared_scenery
from turnkeeper_export.training.pause.rows import group_hash
from turnkeeper_export.work import ModelName, spread


def in_time(model: ModelName, turns: Sequence[CorpusTurn], scenery: Path) -> dict[str, float]:
    """The share of `turns` in each scene, at default settings. `scenery` has noise/ and rooms/."""
    shared_scenery(scenery, testing=True)  # a missing folder fails here, not in a worker
    ended = [turn for turn in turns if not turn.open_end]
    results = list(spread(partial(_in_scenes, model, scenery), ended, "scenes"))
    return dict(zip(SCENES, np.mean(results, axis=0).round(4).tolist(), strict=True))


def staged(scene: str, turn: CorpusTurn, scenery: Path) -> Samples:
    """The same noise and room for a turn, whoever asks."""
    rng = np.random.default_rng(group_hash(turn.id))
    return shared_scenery(scenery, testing=True).scene(scene, turn.samples(), turn.speech, rng)


def ends_in_time(ends: Iterable[float], turn: CorpusTurn) -> bool:
    """The first end once the person has begun comes after their speech, and within 2 s of it."""
    times = [t - LEAD_SECONDS for t in ends if t - LEAD_SECONDS > turn.speech[0][0] + 0.3]
    return bool(times) and -metric.EARLY_SECONDS <= times[0] - turn.end <= metric.NO_ANSWER_SECONDS


def _in_scenes(model: ModelName, scenery: Path, turn: CorpusTurn) -> list[bool]:
    plays = (Playthrough(model.runner(), staged(s, turn, scenery)).play(Options()) for s in SCENES)
    return [
        ends_in_time([t for t, decided in metric.turn_ends(play.events) if decided], turn)
        for play in plays
    ]
