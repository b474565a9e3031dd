"""The shipped pause models: the encoder's projection, an SVM and a tree for each level, and the
numbers that turn their evidence into waits."""

from dataclasses import replace
from typing import Any

import numpy as np

from turnkeeper.features.row import LEVELS, level_names
from turnkeeper.models.model import PROJECTION
from turnkeeper_export.recipe.build import Build, Made
from turnkeeper_export.recipe.encoder.heard import is_heard
from turnkeeper_export.recipe.pause import material, rules
from turnkeeper_export.recipe.pause.projection import project
from turnkeeper_export.training.draft import Draft
from turnkeeper_export.training.pause.fit import balance, fit_level, folds, judging
from turnkeeper_export.training.pause.refit import fit_levels
from turnkeeper_export.training.pause.rows import HEARD, Rows

_TIMED_BY = {
    "default": "full",
    "lean": "words",
}  # the level to which each bundle's waits are fitted


def make(build: Build) -> Made:
    shares, rows = build.made.manifest["shares"], build.kept("pause-rows", lambda: _raw_rows(build))
    projection, rows = project(rows, balance(rows, shares))
    marked = np.c_[is_heard(rows.group), rows.features]
    rows = replace(rows, names=(HEARD, *rows.names), features=marked)
    draft = Draft({"shares": shares, "levels": {}}, {PROJECTION: projection})
    stored = rows.only((*level_names("full", rows.encoder_width), HEARD))
    draft.manifest["metrics"] = {"misranked": fit_levels(draft, stored, list(LEVELS))}
    draft.manifest["fitted"] = {
        name: _fitted(level, rows, shares) for name, level in _TIMED_BY.items()
    }
    print(draft.manifest["metrics"])
    draft.check()
    return Made(draft.files, draft.manifest)


def _fitted(level: str, rows: Rows, shares: dict[str, float]) -> dict[str, Any]:
    rows = rows.where(rows.has_level(level))
    weights, by_corpus = balance(rows, shares), np.unique(rows.corpus, return_inverse=True)[1]
    unheard, familiar = (fit_level(level, rows, weights, fold) for fold in (by_corpus, folds(rows)))
    # The engine has the scale of the second.
    strange = (unheard.held_out - unheard.blend[2]) * familiar.blend[0] / unheard.blend[0]
    strange += familiar.blend[2]
    fair = judging(level, rows)
    return {
        "curves": rules.curves(rows.where(fair), strange[fair], familiar.held_out[fair]),
        "marks": rules.marks(rows.where(fair), strange[fair], weights[fair]),
        "kinds": rules.kind_shifts(rows, familiar.held_out),
    }


def _raw_rows(build: Build) -> Rows:
    build.made.files.pop(PROJECTION, None)
    return material.gather(build.model(), [*build.turns, *build.hesitations()], build.corpora)
