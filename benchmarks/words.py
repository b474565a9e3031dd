"""Word errors in the `text` of `turn_end`.

python benchmarks/words.py CORPORA [--split dev] [--most 150]

The synthesised requests need `piper-tts` and `huggingface-hub`.
"""

import re

import numpy as np
import sentences
from common import parser, verdict

from turnkeeper import Keeper, Model, Replay
from turnkeeper_export.corpus.turns import read_corpora, sample, select
from turnkeeper_export.synthetic.scenes import Scenery

CORPORA = ("calls", "spelling", "learners")
REQUESTS = 60  # each in three voices
PIPER, ROOM = "Piper's requests", "the same across a living room"
TARGETS = {PIPER: 13, ROOM: 33}


def errors(heard, said):
    """Substitutions, insertions and deletions."""
    row = list(range(len(said) + 1))
    for i, word in enumerate(heard, 1):
        above, row = row, [i]
        for j, wanted in enumerate(said):
            row.append(min(above[j] + (word != wanted), above[j + 1] + 1, row[j] + 1))
    return row[-1]


def per_cent_wrong(runner, clips):
    wrong = words = 0
    for text, audio in clips:
        with Keeper(runner) as keeper:
            ends = [e for e in keeper.feed(audio) + keeper.finish() if e.event == "turn_end"]
        said = re.findall(r"[a-z']+", text.lower())
        wrong += errors(" ".join(end.text for end in ends).split(), said)
        words += len(said)
    return 100 * wrong / words


def materials(args):
    for name in CORPORA:
        turns = [t for t in select(read_corpora([args.corpora / name]), args.split) if t.text]
        yield name, [(turn.text, turn.samples()) for turn in sample(turns, args.most)]
    lines = (args.corpora / "text/assistant-requests.txt").read_text().splitlines()
    kept = sorted(set(lines))[1::2]  # the reader's settings were chosen on the other half
    yield PIPER, (clips := sentences.spoken(tuple(kept[:: len(kept) // REQUESTS][:REQUESTS])))
    scenery, rng = Scenery(args.corpora, True), np.random.default_rng(0)
    yield ROOM, [(text, scenery.room(audio, rng)) for text, audio in clips]


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--split", default="dev")
    arguments.add_argument("--most", type=int, default=150, help="turns of a corpus")
    default, lean = (Replay(Model(name)) for name in ("default", "lean"))
    for name, clips in materials(arguments.parse_args()):
        label = (
            f"% word errors, {len(clips)} turns of {name} (lean: {per_cent_wrong(lean, clips):.1f})"
        )
        if name in TARGETS:
            verdict(label, per_cent_wrong(default, clips), TARGETS[name])
        else:
            print(f"        {label}: {per_cent_wrong(default, clips):.1f}")
