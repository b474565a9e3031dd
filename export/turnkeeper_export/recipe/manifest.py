"""What the shipped bundles' manifests hold besides their fitted models."""

from typing import Any

from turnkeeper.features.row import LEVELS
from turnkeeper.models.bundle import FOLDERS
from turnkeeper.models.formats import FORMAT
from turnkeeper.models.model import ENCODER, PROJECTION, READER, scorer_files
from turnkeeper_export.recipe.build import Made

# `VoiceThresholds` and `Rules` say what each of these means.
VOICE = {"start": 0.0, "stop": -0.6, "sure": 3.2, "soon": 0.0, "background": -3.0}
RULES = {
    "parses": {  # "unfinished" is no lower because a misheard end also looks so
        "unfinished": {"evidence": -4.0, "listening": 1.7},
        "extendable": {"evidence": 1.5},
        "finished": {"evidence": 3.0},
    },
    "kinds": {  # about two thirds of the shift that training speakers show for each
        "yes_no": {"evidence": 0.5},
        "number": {"evidence": -1.5, "listening": 1.4},
        "spelling": {"evidence": -1.0, "listening": 1.4},
        "address": {"evidence": -1.5, "listening": 1.4},
        "place": {"evidence": 0.8},
        "time": {"evidence": 0.8},
    },
    "one_word": {"filler": -1.0, "answer": 6.0, "other": 4.5},
    "leading_on": -0.8,
    "slot_awaited": -1.0,
    "slot_given": 1.5,
    "number_given": 1.0,
    "cut_in": -0.5,
    "per_hold_second": -0.6,
    "stirring": -2.0,
    "backchannel": -2.0,
}

# Evidence is the log odds that a turn is finished. The curves were chosen on held-out scores of
# training speakers; docs/architecture.md says how they are used.
THRESHOLDS = {
    "timer_evidence": 0.0,
    "action": [[-3.5, 1.7], [-2.0, 1.1], [0.0, 0.45], [1.0, 0.24], [2.0, 0.14], [2.5, 0.12]],
    "listening": [
        [-3.0, 1.8],
        [-1.0, 1.1],
        [0.0, 0.8],
        [1.0, 0.58],
        [2.0, 0.45],
        [4.0, 0.4],
        [7.0, 0.25],
    ],
    # It climbs fast at the top: an unfamiliar kind of speech gets less evidence throughout.
    "boost": [[0, -4.5], [0.125, -2.7], [0.375, -0.5], [0.5, 0.4], [0.625, 1.1], [0.75, 2], [1, 5]],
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
    "hesitations": 0.15,
}

CREDITS = [
    "CMU GetGoing (Mehri, Black and Eskenazi): Carnegie Mellon University's licence",
    "speechocean762 (Zhang et al.): CC BY 4.0",
    "alphanumeric-audio-dataset (Sakshee Patil): MIT",
    "AN4 (Carnegie Mellon University): BSD-style",
    "speech-to-intent-benchmark (Picovoice): Apache-2.0",
    "SpeechBrain's noise samples: Apache-2.0",
    "IR-Library (itsmusician): MIT",
    "SLURP (Bastianelli et al.): CC BY 4.0",
    "ARL-SCOUT (US Army Research Laboratory): CC0",
    "Silero VAD (Silero Team): MIT",
    "Piper voices ljspeech, john and cori: trained on public-domain recordings",
]
DEFAULT_CREDITS = [
    "Whisper base.en's encoder (OpenAI): MIT",
    "Moonshine tiny (Useful Sensors): MIT",
]

CHOSEN = {"format": FORMAT, "voice": VOICE, "thresholds": THRESHOLDS, "shares": SHARES}


def of_bundle(name: str, made: Made) -> dict[str, Any]:
    """`default` lists every file, and `lean` all that it can use without the encoder or reader."""
    levels = [level for level, parts in LEVELS.items() if name != "lean" or "encoder" not in parts]
    unused = {file for level in LEVELS if level not in levels for file in scorer_files(level)}
    unused |= {ENCODER, PROJECTION, *READER} if name == "lean" else set()
    misranked = made.manifest["metrics"]["misranked"]
    return made.manifest | {
        "name": name,
        "files": sorted(file for file in made.files.keys() - unused if file.startswith(FOLDERS)),
        "levels": {level: made.manifest["levels"][level] for level in levels},
        "metrics": {"misranked": {level: misranked[level] for level in levels}},
        "credits": CREDITS + DEFAULT_CREDITS * (name != "lean"),
    }
