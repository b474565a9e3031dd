"""A synthesised corpus of people who break off in mid-sentence.

The recorded corpora hold few fillers and unfinished clauses, which are how people keep a turn in
conversation. Piper, a separate program, speaks each turn in pieces, and pauses go between them.
"""

import json
import math
import random
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import soundfile
from scipy.signal import resample_poly

from turnkeeper.features.lexical import LEADS_ON, category
from turnkeeper.units import RATE, Samples
from turnkeeper_export.corpus.turns import INDEX
from turnkeeper_export.synthetic.piper import speak

VOICES = {  # how many turns each speaks; both were trained on public-domain recordings
    "en_US/ljspeech/medium/en_US-ljspeech-medium": 300,
    "en_US/john/medium/en_US-john-medium": 150,
}
_LEADS_ON = LEADS_ON | {"auxiliary"}
_FILLERS = ("um", "uh", "um", "uh", "like", "you know", "erm", "I mean")
_LINKS = ("and", "but", "so", "because", "or", "and then", "and um", "but uh", "and I", "so I")
_OPENERS = (
    *("well", "so", "um", "hmm", "okay so", "yeah so", "I think", "I guess", "actually"),
    *("I was wondering if", "the thing is", "let me see", "I mean", "maybe", "could you"),
    *("what I want is", "I was thinking that", "it's kind of", "I don't know if", "basically"),
)
_QUESTIONS = ("what", "who", "how", "when", "where", "is", "are", "can", "could", "do", "will")


def synthesise(text_folder: Path, out: Path, share: float = 1.0) -> None:
    rng = random.Random(0)
    lines = [
        line.split()
        for path in sorted(text_folder.glob("*.txt"))
        for line in sorted(set(path.read_text(encoding="utf-8-sig").splitlines()))
        if 3 <= len(line.split()) <= 12
        and line.replace("<pause>", "").replace("'", "").replace(" ", "").isalpha()
    ]
    out.mkdir(parents=True, exist_ok=True)
    entries: list[dict[str, object]] = []
    for voice, count in VOICES.items():
        scripts = [_script(lines, rng) for _ in range(math.ceil(count * share))]
        spoken = iter(speak(voice, [piece for script in scripts for piece in script]))
        for script in scripts:
            audio, speech = _assemble([next(spoken) for _ in script], rng)
            name = f"{len(entries):04}.flac"
            soundfile.write(out / name, audio, RATE)
            entries.append({"audio": name, "speech": speech, "speaker": voice})
    (out / INDEX).write_text("".join(json.dumps(entry) + "\n" for entry in entries))


def _script(lines: Sequence[list[str]], rng: random.Random) -> list[str]:
    """The pieces of one turn. All but the last are unfinished."""
    words, pieces = rng.choice(lines), []
    stop = "?" if words[0] in _QUESTIONS else "."
    cuts = [cut for cut in range(1, len(words)) if category(words[cut - 1]) in _LEADS_ON]
    draw = rng.random()
    if "<pause>" in words[1:-1]:  # where a real speaker paused
        cut = words.index("<pause>", 1)
        pieces, words = [words[:cut]], words[cut:]
    elif draw < 0.45 and cuts:
        cut = rng.choice(cuts)
        pieces, words = [words[:cut]], words[cut:]
        words = words if len(words) > 2 else [*pieces[0][-2:], *words]
    elif draw < 0.62:
        cut = rng.randrange(1, len(words))
        pieces = [[*words[: cut - 1], words[cut - 1] + ",", rng.choice(_FILLERS)]]
    elif draw < 0.85:
        pieces = [[" ".join(rng.choice(lines)) + ",", rng.choice(_LINKS)]]
    else:
        pieces = [[rng.choice(_OPENERS)]]
    # Some pieces fall like a full stop, so that the words alone must show that more is coming.
    marks = [rng.choice([",", ",", "", "."]) for _ in pieces] + [stop]
    texts = [" ".join(piece).replace("<pause>", "").strip() for piece in (*pieces, words)]
    return [text + mark for text, mark in zip(texts, marks, strict=True)]


def _assemble(pieces: Sequence[Samples], rng: random.Random) -> tuple[Samples, list[list[float]]]:
    """One voice becomes many by playing it faster or slower."""
    speed = rng.randint(85, 115)  # per cent
    audio, speech = np.zeros(int(0.5 * RATE), np.float32), []
    for number, piece in enumerate(pieces, 1):
        piece = resample_poly(piece, 100, speed) * 0.4
        first, last = np.flatnonzero(abs(piece) > 0.02 * abs(piece).max())[[0, -1]]
        speech.append([round((len(audio) + edge) / RATE, 3) for edge in (first, last)])
        silence = 2.0 if number == len(pieces) else rng.uniform(0.3, 0.9)
        audio = np.concatenate([audio, piece, np.zeros(int(silence * RATE), np.float32)])
    tone = np.random.default_rng(len(audio)).standard_normal(len(audio)) * 10 ** rng.uniform(-4, -3)
    return (audio + tone).astype(np.float32), speech
