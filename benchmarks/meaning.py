"""Whether it waits for the meaning: sentences that break off, lists, numbers, and `transcript`.

Needs the `recipe` extra and piper-tts. The speech is synthesised, which says little of real
hesitation. The requests are those that the sentence model was not trained on.
"""

import random
import time

import numpy as np
from common import parser, verdict

from turnkeeper import Keeper, Model, Replay
from turnkeeper.units import RATE
from turnkeeper_export.recipe.sentence.network import held_out
from turnkeeper_export.synthetic.dictated import DIGITS, ITEMS
from turnkeeper_export.synthetic.short_sounds import say

VOICES = ("en_US/john/medium/en_US-john-medium", "en_US/ljspeech/medium/en_US-ljspeech-medium")
BREAKS_AFTER = ("the", "a", "an", "to", "for", "of", "in", "on", "at", "with", "from", "about")


def spoken(scripts):
    """Each script's pieces. The voices take turns."""
    made = [None] * len(scripts)
    for first, voice in enumerate(VOICES):
        own = scripts[first :: len(VOICES)]
        said = iter(say(voice, [piece for script in own for piece in script]))
        made[first :: len(VOICES)] = [[0.3 * next(said) for _ in script] for script in own]
    return made


def ends(runner, pieces, gap=0.0, told=None, **options):
    """How long after the speech each `turn_end` came. `told` comes 0.15 s after it."""
    parts = [np.pad(piece, (0, int(gap * RATE))) for piece in pieces[:-1]]
    audio = np.pad(np.concatenate([*parts, pieces[-1]]), (RATE // 2, 3 * RATE))
    audio += np.random.default_rng(0).normal(0, 3e-4, len(audio))
    end = len(audio) - 3 * RATE
    with Keeper(runner, **options) as keeper:
        events = keeper.feed(audio[: end + 2400])
        if told:
            keeper.transcript(told)
        events += keeper.feed(audio[end + 2400 :]) + keeper.finish()
    return [event.t - end / RATE for event in events if event.event == "turn_end"]


def requests(corpora, count, rng):
    """Each as its two halves."""
    lines = sorted(set((corpora / "text/assistant-requests.txt").read_text().splitlines()))
    halves = []
    for words in rng.sample([line.split() for line in lines], len(lines)):
        cuts = [at for at in range(2, len(words)) if words[at - 1] in BREAKS_AFTER]
        if cuts and len(words) < 11 and held_out(words):
            cut = rng.choice(cuts)
            halves.append((" ".join(words[:cut]), " ".join(words[cut:])))
    return halves[:count]


def main():
    options = parser(__doc__)
    options.add_argument("--count", type=int, default=80)
    options.add_argument("--seed", type=int, default=0)
    args = options.parse_args()
    rng, model = random.Random(args.seed), Model()
    runner, wordless = Replay(model), Replay(model.without_words())
    halves = requests(args.corpora, args.count, rng)
    broken = spoken([[f"{start}{rng.choice(',. ')}", f"{rest}."] for start, rest in halves])
    whole = spoken([[f"{start} {rest}."] for start, rest in halves])
    kept = np.mean([len(ends(runner, pieces, 1.6)) == 1 for pieces in broken])
    verdict("broken off for 1.6 s, and still one turn", kept, least=0.85)
    waits = [ends(runner, pieces)[-1] for pieces in whole]
    verdict(f"whole: the median end, in seconds (mean {np.mean(waits):.2f})", np.median(waits), 0.6)

    for label, sounds, texts, target in (
        ("whole", whole, [f"{start} {rest}" for start, rest in halves], {"most": 0.55}),
        ("half", [pieces[:1] for pieces in broken], [start for start, _ in halves], {"least": 1.3}),
    ):
        waits = np.array(
            [ends(wordless, s, told=t)[-1] for s, t in zip(sounds, texts, strict=True)]
        )
        share = np.mean(waits <= 0.55 if label == "whole" else waits >= 1.3)
        verdict(f"told {label} ({share:.0%} meet it): the median", np.median(waits), **target)

    lists = [[f"{item}." for item in rng.sample(ITEMS.split(","), 3)] for _ in range(30)]
    digits = DIGITS.split()
    numbers = [[" ".join(rng.choices(digits, k=n)) + "." for n in (3, 3, 4)] for _ in range(30)]
    for kind, scripts, gap in (("list", lists, 1.5), ("number", numbers, 1.6)):
        kept = np.mean([len(ends(runner, each, gap, expect=kind)) == 1 for each in spoken(scripts)])
        verdict(f"a {kind} with {gap} s pauses, whole", kept, least=0.9)

    started = time.process_time()
    for _ in range(1000):
        model.sentence(["word", "and"] * 20)
    verdict("the sentence model, in ms", time.process_time() - started, 1)


if __name__ == "__main__":
    main()
