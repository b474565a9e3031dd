"""The shipped pause models: the encoder's projection, and an SVM and a tree for each level."""

import pickle

from turnkeeper.features.row import LEVELS
from turnkeeper.models.model import PROJECTION
from turnkeeper_export.corpus.turns import read_corpora
from turnkeeper_export.recipe.build import Build, Made
from turnkeeper_export.recipe.pause import material
from turnkeeper_export.recipe.pause.projection import project
from turnkeeper_export.synthetic import hesitations
from turnkeeper_export.training.draft import Draft
from turnkeeper_export.training.pause.fit import balance
from turnkeeper_export.training.pause.refit import fit_levels
from turnkeeper_export.training.pause.rows import Rows


def make(build: Build) -> Made:
    shares, rows = build.made.manifest["shares"], _raw_rows(build)
    projection, rows = project(rows, balance(rows, shares))
    draft = Draft({"shares": shares, "levels": {}}, {PROJECTION: projection})
    draft.manifest["metrics"] = {"misranked": fit_levels(draft, rows, list(LEVELS))}
    print(draft.manifest["metrics"])
    draft.check()
    return Made(draft.files, draft.manifest)


def _raw_rows(build: Build) -> Rows:
    kept, spoken = build.work / "pause-rows.pickle", build.work / "hesitations"
    if not (spoken / "turns.jsonl").exists():
        hesitations.synthesise(build.corpora / "text", spoken, build.effort)
    if not kept.exists():
        build.made.files.pop(PROJECTION, None)
        turns = [*build.turns, *read_corpora([spoken])]
        kept.write_bytes(pickle.dumps(material.gather(build.model(), turns, build.corpora)))
    rows: Rows = pickle.loads(kept.read_bytes())
    return rows
