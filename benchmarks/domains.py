"""How well the shipped domains hear, and what a domain costs.

python benchmarks/domains.py CORPORA [--split dev] [--only coffee home ...] [--home-assistant FILE]

The parts that use synthesised speech need `piper-tts` and `huggingface-hub`.
"""

import os
import tempfile
import time
import zlib
from itertools import cycle
from pathlib import Path

import numpy as np
import pocketsphinx
import sentences
from common import parser, verdict

from turnkeeper import Keeper, Model, Replay
from turnkeeper.audio.pcm import to_pcm16
from turnkeeper.events import TurnEnd
from turnkeeper.units import RATE
from turnkeeper.words.dictionary import entries
from turnkeeper.words.domain.parser import Parser
from turnkeeper.words.domain.spoken import spoken
from turnkeeper.words.heard import Parse
from turnkeeper_export.corpus.turns import read_corpora, sample, select
from turnkeeper_export.evaluation import metric
from turnkeeper_export.synthetic.scenes import Scenery
from turnkeeper_export.training.floor.episodes import KITCHEN, in_condition

PAUSE_SECONDS = (0.3, 1.5)
UNRELATED = 150  # turns, half of `learners` and half of `calls`
NAMES = 10_000
SHOPPING = "sentences: ['add {item} to my shopping list']\nlists: {item: {wildcard: true}}"


def play(runner, audio, **options):
    with Keeper(runner, **options) as keeper:
        return keeper.feed(audio) + keeper.finish()


def ends(events):
    return [event for event in events if isinstance(event, TurnEnd)]


def right(events, slots):
    return [end.slots for end in ends(events)] == [slots]


def has_slots(events):
    return any(end.slots for end in ends(events))


def rng_of(turn):
    return np.random.default_rng(zlib.crc32(turn.id.encode()))


def with_pauses(turn, text, aligner):
    """Room tone after each "with" and "and", or None. PocketSphinx's own model finds the words."""
    audio, rng = turn.samples(), rng_of(turn)
    words = text.split()
    if "with" not in words:
        return None
    if not all(map(aligner.lookup_word, words)):
        return None
    aligner.set_align_text(" ".join(words))
    aligner.start_utt()
    aligner.process_raw(to_pcm16(audio[: int((turn.end + 0.3) * RATE)]), full_utt=True)
    aligner.end_utt()
    joins = [word for word in aligner.seg() or () if word.word.split("(")[0] in ("with", "and")]
    for word in reversed(joins):
        tone = np.resize(audio[: RATE // 4], int(rng.uniform(*PAUSE_SECONDS) * RATE))
        audio = np.insert(audio, (word.end_frame + 1) * RATE // 100, tone)
    return audio if joins else None


def cpu(runner, clips):
    """CPU seconds for a second of audio, through the whole engine."""
    play(runner, clips[0])
    start = time.process_time()
    for clip in clips:
        play(runner, clip)
    return (time.process_time() - start) * RATE / sum(map(len, clips))


def coffee(args):
    runner, scenery = Replay(Model(args.model, domain="coffee")), Scenery(args.corpora, True)
    orders = sample(turns_of(args, "coffee"), args.most)
    others = sample(turns_of(args, "learners", "calls"), min(UNRELATED, args.most))
    clean = [(turn, play(runner, turn.samples())) for turn in orders]
    share(f"{len(orders)} clean orders right", [right(e, t.slots) for t, e in clean], least=98)
    delays = [metric.outcome(metric.responds(events), turn)[1] for turn, events in clean]
    verdict("mean seconds to respond", np.mean(delays), most=0.3)

    noisy = [
        right(play(runner, in_condition(turn, KITCHEN, scenery, rng_of(turn))), turn.slots)
        for turn in orders
    ]
    share("orders right in a kitchen at 12 dB", noisy, least=94)

    aligner = pocketsphinx.Decoder(lm=None, bestpath=False, loglevel="FATAL")
    broken = [(t, with_pauses(t, " ".join(end.text for end in ends(e)), aligner)) for t, e in clean]
    paused = [(turn, play(runner, audio)) for turn, audio in broken if audio is not None]
    whole = [len(ends(events)) == 1 for _, events in paused]
    share(f"{len(paused)} orders with pauses stay one turn", whole, least=95)
    print(f"        and are right: {np.mean([right(e, t.slots) for t, e in paused]):.1%}")

    slots = [has_slots(play(runner, turn.samples())) for turn in others]
    share(f"{len(others)} unrelated turns give a slot", slots, most=3)

    general = Replay(Model(args.model))
    for name, turns in (("orders", orders), ("unrelated turns", others)):
        clips = [turn.samples() for turn in turns[:15]]
        ratio = cpu(runner, clips) / cpu(general, clips)
        print(f"        CPU against no domain, on {name}: {ratio:.2f}")


def home(args):
    runner, scenery = Replay(Model(args.model, domain="home")), Scenery(args.corpora, True)
    read, rng = Parser(runner.model.language.grammar).read, np.random.default_rng(0)
    covered = sentences.spoken(sentences.listed(sentences.COVERED))
    labelled = [(audio, read(spoken(line)).slots) for line, audio in covered]
    assert all(slots for _, slots in labelled)
    hits = [right(play(runner, audio), slots) for audio, slots in labelled]
    share(f"{len(hits)} requests that `home` covers right", hits, least=96)
    far = [right(play(runner, scenery.room(audio, rng)), slots) for audio, slots in labelled]
    print(f"        across a living room: {np.mean(far):.1%}")
    near = sentences.spoken(sentences.listed(sentences.NEAR_MISSES))
    refused = [not has_slots(play(runner, audio)) for _, audio in near]
    share(f"{len(near)} near misses, negations and questions give no slots", refused, least=90)
    calls = sample(turns_of(args, "calls"), args.most)
    given = [has_slots(play(runner, turn.samples())) for turn in calls]
    share(f"{len(calls)} unrelated calls give slots", given, most=1 if runner.model.reader else 3)


def wildcards(args):
    items = sentences.listed(sentences.ITEMS)
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "list.yaml")).write_text(SHOPPING)
        runner = Replay(Model(args.model, domain=path))
    clips = sentences.spoken(tuple(f"Add {item} to my shopping list." for item in items))
    hits = [right(play(runner, a), {"item": i}) for (_, a), i in zip(clips, cycle(items))]
    share(f"{len(hits)} wildcard items right", hits, least=60)


def answers(args):
    runner, hits, delays = Replay(Model(args.model, domain="home")), [], []
    clips = sentences.spoken(tuple(line for _, line, _ in sentences.ANSWERS))
    for (_, audio), (slot, _, value) in zip(clips, cycle(sentences.ANSWERS)):
        events = play(runner, audio, expect=slot)
        hits.append(right(events, {slot: value} if value else {}))
        delays += [end.t - end.end for end in ends(events) if value]
    print(f"{sum(hits)} of {len(hits)} bare answers right, over after {np.mean(delays):.2f} s")


def timing(args):
    """A domain must not make timing worse than having none."""
    hesitant, brief = (
        [audio for _, audio in sentences.spoken(sentences.listed(text))]
        for text in (sentences.HESITANT, sentences.BRIEF)
    )
    for domain in (None, "home", *filter(None, [args.home_assistant])):
        runner = Replay(Model(args.model, domain=domain))
        played = [play(runner, audio) for audio in hesitant]
        split = sum(len(ends(events)) > 1 for events in played)
        early = sum(sum(event.event == "respond" for event in events) > 1 for events in played)
        waits = [end.t - end.end for audio in brief for end in ends(play(runner, audio))]
        print(
            f"domain {domain}: of {len(hesitant)} hesitant requests {split} are split and {early} "
            f"get a second respond; brief ones end after {np.mean(waits):.2f} s, "
            f"{max(waits):.2f} at most"
        )


def transit(args):
    """`calls` has no slot labels, so the domain's reading of each transcript stands in."""
    runner = Replay(Model(args.model, domain="transit"))
    read = Parser(runner.model.language.grammar).read
    turns = sample([turn for turn in turns_of(args, "calls") if turn.text], args.most)
    labels = [(turn, read(turn.text.split())) for turn in turns]
    covered = [
        (turn, label) for turn, label in labels if label.slots and label.parse >= Parse.EXTENDABLE
    ]
    hits = [right(play(runner, turn.samples()), label.slots) for turn, label in covered]
    print(
        f"transit covers {len(covered)} of {len(turns)} calls, and gets {np.mean(hits):.1%} right"
    )


def size(args):
    words = sorted({word for word, _ in entries() if word.isalpha() and len(word) > 4})
    rng = np.random.default_rng(0)
    pairs = rng.integers(len(words), size=(NAMES, 2))
    names = "".join(f"    - {words[first]} {words[last]}son\n" for first, last in pairs)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "names.yaml")
        path.write_text(f'sentences: ["(call|ring) {{name}} [at home]"]\nlists:\n  name:\n{names}')
        start = sum(os.times()[:4])  # with the child that compiles it
        runner = Replay(Model(args.model, domain=path))
        runner.open().close()
    verdict(f"CPU seconds to load {NAMES:,} names", sum(os.times()[:4]) - start, most=5)
    clips = [turn.samples() for turn in sample(turns_of(args, "learners"), 8)]
    ratio = cpu(runner, clips) / cpu(Replay(Model(args.model)), clips)
    print(f"        their CPU against no domain: {ratio:.2f}")


def turns_of(args, *corpora):
    return select(read_corpora(args.corpora / name for name in corpora), args.split)


def share(label, outcomes, **target):
    verdict(f"% of {label}", 100 * np.mean(outcomes), **target)


if __name__ == "__main__":
    parts = {
        part.__name__: part for part in (coffee, home, wildcards, answers, timing, transit, size)
    }
    arguments = parser(__doc__)
    arguments.add_argument("--model", default="default")
    arguments.add_argument("--split", default="dev")
    arguments.add_argument("--most", type=int, default=1000, help="turns of a corpus")
    arguments.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    arguments.add_argument(
        "--home-assistant", type=Path, help="its English sentences, for `timing`"
    )
    args = arguments.parse_args()
    for name in args.only:
        parts[name](args)
