"""The general recogniser's word error rate and CPU, on the speech that the engine sends it.

python benchmarks/words.py CORPORA [--split dev] [--most 150]
"""

import re
import time
from collections import Counter
from dataclasses import replace

from common import parser

from turnkeeper import Model, Replay
from turnkeeper.engine.options import Options
from turnkeeper.engine.stages import waited
from turnkeeper.units import RATE
from turnkeeper.words.heard import Heard
from turnkeeper.words.recogniser import Recogniser
from turnkeeper_export.corpus.turns import read_corpora, sample, select
from turnkeeper_export.playthrough import Playthrough

CORPORA = ("calls", "spelling", "learners")


def questions(wordless, turn):
    asked = []
    record = waited(lambda speech: asked.append(speech) or Heard())
    Playthrough(wordless, turn.samples()).play(Options(), adapt=lambda s: replace(s, words=record))
    return [replace(speech, first=not n) for n, speech in enumerate(asked)]  # as one turn


def errors(heard, said):
    """Substitutions, insertions and deletions."""
    row = list(range(len(said) + 1))
    for i, word in enumerate(heard, 1):
        above, row = row, [i]
        for j, wanted in enumerate(said):
            row.append(min(above[j] + (word != wanted), above[j + 1] + 1, row[j] + 1))
    return row[-1]


def measure(recogniser, turns):
    """`turns` are pairs of a transcript and the recogniser's questions."""
    total = Counter()
    for text, asked in turns:
        recogniser.reset()
        start = time.process_time()
        answers = [Heard(), *map(recogniser.hear, asked)]
        total["cpu"] += time.process_time() - start
        total["seconds"] += sum(len(speech.pcm) for speech in asked) / 2 / RATE
        said = re.findall(r"[a-z']+", text.lower())
        total.update(words=len(said), errors=errors(answers[-1].words, said))
    return total["errors"] / total["words"], total["cpu"] / total["seconds"]


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--split", default="dev")
    arguments.add_argument("--most", type=int, default=150, help="turns of a corpus")
    args = arguments.parse_args()
    wordless, recogniser = Replay(Model("lean", words=False)), Recogniser(Model("lean").language)
    for name in CORPORA:
        turns = [t for t in select(read_corpora([args.corpora / name]), args.split) if t.text]
        asked = [(turn.text, questions(wordless, turn)) for turn in sample(turns, args.most)]
        rate, cpu = measure(recogniser, asked)
        print(
            f"{name}: {len(asked)} turns, {rate:.1%} word errors, {cpu:.4f} CPU s per s of speech"
        )
