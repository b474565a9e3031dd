"""Replays corpus turns through the engine, and labels each pause by whether the speaker went on."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from turnkeeper.commands import EXPECTATIONS
from turnkeeper.engine.options import Options
from turnkeeper.engine.pause import Pause
from turnkeeper.engine.stages import Stages
from turnkeeper.features.lexical import READING, UNSURE
from turnkeeper.features.row import SOUND, WORDS, encoder_names
from turnkeeper.models.model import Model
from turnkeeper.models.thresholds import Thresholds
from turnkeeper.runners.replay import Replay
from turnkeeper.units import FRAME_SECONDS, Samples
from turnkeeper.words.reading import Reading
from turnkeeper_export.corpus.turns import MAX_TURN_SECONDS, CorpusTurn
from turnkeeper_export.playthrough import Played, Playthrough
from turnkeeper_export.training.pause.rows import Rows, group_hash
from turnkeeper_export.work import ModelName, spread

# A listener that never answers, so that no decision of ours shapes what it learns from.
_FOR_EVER = [[0, 1e6]]
PATIENT = Thresholds(
    {"timer_evidence": 0, "boost": [[0, 0]]}
    | dict.fromkeys(("action", "listening", "shortest", "longest"), _FOR_EVER)
    | {"rules": {"surely_speech": -1e6}}  # nor ever takes them for a noise
)
EXPECTED = "expected"  # a column for the recipe: which of `EXPECTATIONS` was asked
_AT_END, _NEAR_END = 0.15, 0.35  # seconds by which voice activity and a label may disagree


def collect(
    model: ModelName,
    turns: Sequence[CorpusTurn],
    rows_of: Callable[[ModelName, CorpusTurn], Rows] | None = None,
) -> Rows:
    """The pauses of `turns`. `rows_of` may stand in for `turn_rows`, to cache or to augment."""
    return Rows.join(list(spread(partial(rows_of or turn_rows, model), turns, "features")))


def turn_rows(model: ModelName, turn: CorpusTurn, read: bool = False) -> Rows:
    return audio_rows(model.runner(), turn, turn.samples(), read)


def audio_rows(runner: Replay, turn: CorpusTurn, audio: Samples, read: bool = False) -> Rows:
    """The columns of `READING` are filled only if the turn is `read`, which takes twice as long."""
    model = runner.model
    width = model.encoder.width if model.encoder else 0
    expected = EXPECTATIONS.index(turn.expect) if turn.expect in EXPECTATIONS else np.nan
    features, gaps = [], []
    for pause in overheard(runner, turn, audio, read).pauses:
        if pause.decision and (gap := gap_of(pause, turn)) is not None:
            row = pause.decision.row
            words = np.full(len(WORDS), np.nan) if row.words is None else row.words
            later = *_of_reading(pause.reading, model), expected
            features.append(np.concatenate([row.sound, words, later, row.encoder if width else ()]))
            gaps.append(gap)
    names = (*SOUND, *WORDS, *READING, EXPECTED, *encoder_names(width))
    return Rows(
        names,
        np.array(features, np.float32).reshape(-1, len(names)),
        np.array(gaps, np.float32),
        np.full(len(gaps), turn.corpus),
        np.full(len(gaps), group_hash(turn.group), np.uint32),
    )


def overheard(runner: Replay, turn: CorpusTurn, audio: Samples, read: bool = False) -> Played:
    options = Options(max_length=min(max(turn.end + 3, 5), MAX_TURN_SECONDS))
    return Playthrough(runner, audio).play(options, PATIENT, partial(_without_models, read))


def _without_models(read: bool, stages: Stages) -> Stages:
    """A reader that never answers is free, and leaves the recogniser's batches as they are."""
    reader = stages.reader if read else stages.reader and (lambda passage: None)
    return replace(stages, score=lambda row: None, floor=None, reader=reader)


def _of_reading(reading: Reading | None, model: Model) -> Sequence[float]:
    if not reading:
        return [np.nan] * len(READING)
    odds, ending = model.sentence(reading.heard.words), reading.ending
    marks = ending.full_stop, ending.question_mark, ending.comma, ending.word
    return [UNSURE if odds is None else odds, *marks]


def gap_of(pause: Pause, turn: CorpusTurn) -> float | None:
    """How long the pause lasted, or `None` where it is no evidence."""
    if pause.began < turn.speech[0][0] or pause.began > turn.recorded[1] + FRAME_SECONDS:
        return None  # before the turn, or in the padding that follows only true ends
    if pause.resumed is not None and pause.began <= turn.end - _AT_END:
        return pause.resumed - pause.began
    return math.inf if abs(pause.began - turn.end) < _NEAR_END and not turn.open_end else None
