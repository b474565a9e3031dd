"""What the shipped bundles' manifests hold besides their fitted models."""

from typing import Any

from turnkeeper.features.row import LEVELS
from turnkeeper.models.bundle import FOLDERS
from turnkeeper.models.formats import FORMAT
from turnkeeper.models.model import ENCODER, JUDGE, PROJECTION, READER, scorer_files
from turnkeeper_export.recipe import credits
from turnkeeper_export.recipe.build import Made

# `VoiceThresholds` and `Rules` say what each of these means.
VOICE = {"start": 0.0, "stop": -0.6, "likely": 2.7, "sure": 4.0, "soon": -0.5, "hum": -0.7}
VOICE |= {"cancelled": 0.7}
_OUTLAST = 1.9  # seconds: longer than nearly every pause inside a turn
RULES: dict[str, Any] = {
    "parses": {  # "unfinished" is no lower because a misheard end also looks so
        "unfinished": {"evidence": -4.0, "listening": _OUTLAST},
        "extendable": {"evidence": 1.5},
        "finished": {"evidence": 3.0},
    },
    "kinds": {  # the recipe fits the evidence of those that the corpora have
        "number": {"listening": _OUTLAST},
        "spelling": {"listening": 1.4},
        "address": {"listening": 1.4},
        "list": {"evidence": -1.5, "listening": _OUTLAST},
        "more": {"evidence": -0.5},
    },
    "one_word": {"filler": -1.0, "answer": 6.0, "other": 4.5},
    "guessed": {"evidence": [[-8, -0.8], [-4, 0]]},
    "read": {
        "evidence": [[-8, -1.5], [-3, 0], [1, 0.4]],
        "listening": [[-3.5, 1.8], [-2.9, 0]],
    },
    "told": {
        "evidence": [[-6, -3], [-3.5, 0], [-2.5, 1.5]],
        "listening": [[-4, _OUTLAST], [-3, 0]],
    },
    "trust": [[-0.7, 0], [-0.45, 1]],
    "sound_share": 0.6,
    "misread_below": 1.0,
    "slot_awaited": -1.0,
    "slot_given": 1.5,
    "number_given": {"evidence": 1.0, "listening": 1.4},
    "cut_in": -0.5,
    "per_hold_second": -0.6,
    "stirring": -1.0,
    "least_speech": 0.45,  # one real turn in a thousand ends below this
    "likely_speech": 0.45,
    "surely_speech": 0.9,
    "acknowledgement": 0.3,
    "read_word": [[-0.7, 0], [-0.2, 1]],
    "backchannel": -4.0,
}

# Evidence is the log odds that a turn is finished. The recipe fits the curves from it to the waits.
THRESHOLDS = {
    "timer_evidence": 0.0,
    "action": [[0, 0.5]],
    "listening": [[0, 0.8]],
    "boost": [[0, 0]],
    "shortest": [[0.0, 0.85], [0.125, 0.0]],
    "longest": [[0.875, 1.7], [1.0, 0.13]],
    "rules": RULES,
}

# Each corpus's share of the training weight.
SHARES = {
    "calls": 1.0,
    "learners": 1.1,
    "dictation": 0.5,
    "spelling": 0.4,
    "coffee": 0.35,
    "languages": 1.0,
    "hesitations": 0.15,
}


CHOSEN = {"format": FORMAT, "voice": VOICE, "thresholds": THRESHOLDS, "shares": SHARES}


def of_bundle(name: str, made: Made) -> dict[str, Any]:
    """`default` lists every file, and `lean` all that it can use without the encoder or reader."""
    levels = [level for level, parts in LEVELS.items() if name != "lean" or "encoder" not in parts]
    unused = {file for level in LEVELS if level not in levels for file in scorer_files(level)}
    unused |= {ENCODER, PROJECTION, JUDGE, *READER} if name == "lean" else set()
    misranked = made.manifest["metrics"]["misranked"]
    fitted, kinds = made.manifest["fitted"][name], dict(RULES["kinds"])
    kinds |= {kind: kinds.get(kind, {}) | {"evidence": by} for kind, by in fitted["kinds"].items()}
    rules = RULES | {"kinds": kinds, "marks": fitted["marks"]}
    return made.manifest | {
        "thresholds": THRESHOLDS | fitted["curves"] | {"rules": rules},
        "name": name,
        "files": sorted(file for file in made.files.keys() - unused if file.startswith(FOLDERS)),
        "levels": {level: made.manifest["levels"][level] for level in levels},
        "metrics": {"misranked": {level: misranked[level] for level in levels}},
        "credits": credits.BOTH + credits.DEFAULT * (name != "lean"),
    }
