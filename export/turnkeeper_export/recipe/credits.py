"""The notices that travel in every bundle: a list in its manifest, and two files with the rest."""

import json

from turnkeeper.models.bundle import DATA
from turnkeeper_export.recipe.build import Build, Made

NOTICE = "models/NOTICE.md"

BOTH = [
    "Silero VAD, (c) 2020-present Silero Team: MIT",
    "PocketSphinx's US English acoustic model, (c) 2015 Alpha Cephei Inc.: BSD 2-clause",
    "CMUdict, (c) 1999-2016 Carnegie Mellon University: BSD 2-clause",
    "CMU GetGoing (Mehri et al.), (c) 2019-2020 Carnegie Mellon University: its licence",
    "speechocean762 (Zhang et al.): CC BY 4.0",
    "alphanumeric-audio-dataset, (c) 2024 Sakshee Patil: MIT",
    "AN4, (c) 1991-2005 Carnegie Mellon University: BSD-style",
    "speech-to-intent-benchmark (Picovoice): Apache-2.0",
    "Mozilla Common Voice 6.1: CC0",
    "LibriSpeech (Panayotov et al.), as background talk: CC BY 4.0",
    "SpeechBrain's noise samples: Apache-2.0",
    "IR-Library (itsmusician): MIT",
    "ESC-10 and the CC0 and CC BY clips of ESC-50 (Karol Piczak, from Freesound)",
    "donateacry-corpus: ODbL",
    "wake-word-benchmark (Picovoice): Apache-2.0",
    "music, ambiences and chimes: public domain, CC0 and CC BY, each in training/sounds.txt",
    "SLURP (Bastianelli et al.): CC BY 4.0",
    "ARL-SCOUT (US Army Research Laboratory): CC0",
    "PriMock57 (Babylon Health): CC BY 4.0",
    "QMSum (Yale LILY): MIT, of the AMI and ICSI meetings",
    "Taskmaster-4 (Google): CC BY 4.0",
    "Piper voices ljspeech, john and cori: trained on public-domain recordings",
]
DEFAULT = [
    "Whisper tiny.en's encoder, (c) 2022 OpenAI: MIT",
    "Moonshine tiny, (c) 2024 Useful Sensors: MIT",
]


def make(build: Build) -> Made:
    lines = (build.corpora / "sounds/sounds.jsonl").read_text(encoding="utf-8-sig").splitlines()
    heard = sorted(
        {sound["credit"] for sound in map(json.loads, lines) if sound["split"] == "train"}
    )
    notice = (DATA.parents[2] / "NOTICE.md").read_bytes()  # the recipe runs in a checkout
    return Made({NOTICE: notice, "training/sounds.txt": "\n".join([*heard, ""]).encode()})
