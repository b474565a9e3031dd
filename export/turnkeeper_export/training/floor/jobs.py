"""What `train` and `evaluate` call."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from turnkeeper_export.corpus.turns import CorpusTurn, sample
from turnkeeper_export.training.floor.episodes import Episode, episodes
from turnkeeper_export.training.floor.policy import learn
from turnkeeper_export.training.floor.tables import tables
from turnkeeper_export.training.floor.validation import SMOOTHED, cross_validate
from turnkeeper_export.work import ModelName

LEAST_TURNS = 30  # three in each fold
MOST_TURNS = 1500  # a minute or two of replay
SURE = 1.645  # standard errors: a gain this large is chance one time in twenty


@dataclass(frozen=True)
class Tables:
    figures: dict[str, Any]
    text: str


@dataclass(frozen=True)
class Trained:
    onnx: bytes
    recommended: bool
    summary: str


def evaluate_floor(model: ModelName, turns: Sequence[CorpusTurn]) -> Tables | None:
    """None without a domain, or with too few turns that are labelled with its slots."""
    if not (played := _episodes(model, turns)):
        return None
    figures = cross_validate(played)
    return Tables(figures, tables(figures))


def train_floor(model: ModelName, turns: Sequence[CorpusTurn]) -> Trained | None:
    """None where `evaluate_floor` gives none."""
    played = _episodes(model, turns)
    return trained(played) if played else None


def trained(played: Sequence[Episode]) -> Trained:
    result = cross_validate(played)["policies"][SMOOTHED]
    recommended = result["gain"] > SURE * result["gain_error"]
    summary = (
        f"Taking the floor, cross-validated on {len(played)} turns: reward {result['gain']:+.3f} "
        f"± {result['gain_error']:.3f}, and turns {result['duration_decrease']:.0%} shorter: "
        + ("recommended." if recommended else "no clear gain, so not recommended.")
    )
    features = np.concatenate([episode.features for episode in played])
    return Trained(learn(played).onnx(features), recommended, summary)


def _episodes(model: ModelName, turns: Sequence[CorpusTurn]) -> list[Episode]:
    names = set(model.runner().model.slot_names)
    labelled = [turn for turn in turns if names.intersection(turn.slots or ())]
    played = episodes(model, sample(labelled, MOST_TURNS)) if len(labelled) >= LEAST_TURNS else []
    return played if len(played) >= LEAST_TURNS else []
