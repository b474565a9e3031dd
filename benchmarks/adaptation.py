"""What training on a user's own recordings gains, whether it drifts, and how it scales.

python benchmarks/adaptation.py CORPORA curve|waits|drift|scale
"""

import json
import resource
import tempfile
import time
from collections import Counter
from dataclasses import replace
from functools import partial
from itertools import cycle
from pathlib import Path

import numpy as np
from common import dev_turns, parser, verdict

from turnkeeper.cli.main import main as turnkeeper
from turnkeeper.engine.options import Options
from turnkeeper.features.prosody import HOLD_SECONDS
from turnkeeper.models.bundle import Bundle
from turnkeeper.models.model import Model
from turnkeeper.models.thresholds import DEFAULT_EAGERNESS
from turnkeeper_export.corpus.labelling.turns import PROOF_SECONDS
from turnkeeper_export.corpus.turns import INDEX, read_corpora, sample, select
from turnkeeper_export.evaluation import metric, summary
from turnkeeper_export.evaluation.measure import DEFAULT_COLUMN, measure
from turnkeeper_export.evaluation.reports import figures
from turnkeeper_export.playthrough import Playthrough
from turnkeeper_export.training.draft import Draft
from turnkeeper_export.training.pause import refit
from turnkeeper_export.training.pause.censored import evidence
from turnkeeper_export.training.pause.rows import group_hash
from turnkeeper_export.work import ModelName, spread, workers

USER = "learners"
MINUTES = (5, 15, 30, 60)
ROUNDS = 5
ANSWER_SECONDS = 0.2  # from `respond` to the device's voice: a fast app


def stranger(name, level, path, user=USER):
    """That bundle's best level, fitted again without the user's corpus."""
    bundle = Bundle.open(name)
    draft, rows = Draft.of(bundle), refit.stored_rows(bundle)
    draft.manifest["levels"] = {}
    del draft.manifest["shares"][user]
    refit.fit_levels(draft, rows.where(rows.corpus != user), [level])
    draft.export(path)
    return path


def command(*arguments):
    if turnkeeper([str(argument) for argument in arguments]):
        raise SystemExit(1)


def curve(args, work):
    """The commands get audio alone. The result is judged on other speakers."""
    start = stranger("default", "full", work / "0.bundle")
    turns = select(read_corpora([args.corpora / USER]), "train")
    turns.sort(key=lambda turn: group_hash(turn.id))
    elapsed = np.cumsum([turn.end + 2 for turn in turns]) / 60
    takes, corpus, run = work / "takes", work / "home", work / "run"
    jobs = ["--cache", work / "cache", *(["--jobs", args.jobs] if args.jobs > 0 else [])]
    for since, until in zip((0, *MINUTES), MINUTES, strict=False):
        files = [turn.audio for turn, t in zip(turns, elapsed, strict=True) if since < t <= until]
        command("record", "--out", takes, "--model", "lean", "--no-words", *files)
        command("label", takes, "--out", corpus)
        command("train", corpus, "--from", start, "--out", run, *jobs)
        command("export", run, "--out", work / f"{until}.bundle")
    judge(args, {minutes: work / f"{minutes}.bundle" for minutes in (0, *MINUTES)})


def judge(args, bundles):
    turns = sample(dev_turns(args.corpora, [USER])[USER], args.turns)
    with workers(args.jobs):
        outcomes = list(spread(partial(_outcomes, list(bundles.values())), turns, "judging"))
    sweeps = [metric.Sweep.of(turns, part) for part in zip(*outcomes, strict=True)]
    named = {f"{minutes} min": sweep for minutes, sweep in zip(bundles, sweeps, strict=True)}
    print(f"\n{len(turns)} turns, {sweeps[0].holds.sum()} holds")
    print(summary.cut_in_table({name: summary.cut_ins({USER: s}) for name, s in named.items()}))
    for name, sweep in list(named.items())[1:]:
        print(name, "against none:", figures.change(sweeps[:1], [sweep]))
    gains = 1 - sweeps[-1].at_delays() / sweeps[0].at_delays()
    for delay, gain in zip(metric.DELAYS, gains, strict=True):
        verdict(f"fewer cut-ins at {delay} s after {MINUTES[-1]} minutes", gain, least=0.3)


_scorers = {}


def _outcomes(bundles, turn):
    """The bundles differ only in their scorers, so one take serves them all."""
    take, outcomes = Playthrough(ModelName(str(bundles[0])).runner(), turn.samples()), []
    for path in bundles:
        if path not in _scorers:
            _scorers[path] = Model(path).score
        scoring = partial(replace, score=_scorers[path])
        plays = (take.play(Options(eagerness), adapt=scoring) for eagerness in metric.EAGERNESS)
        outcomes.append([metric.outcome(metric.responds(play.events), turn) for play in plays])
    return outcomes


def waits(args, work):
    """A household of short commands: the caller with the most turns, who seldom pauses.

    It is judged on that caller's later turns, and on other callers, as its guests.
    """
    start = stranger("default", "full", work / "0.bundle", "calls")
    turns = select(read_corpora([args.corpora / "calls"]), "train")
    ((caller, _),) = Counter(turn.group for turn in turns).most_common(1)
    own = [turn for turn in turns if turn.group == caller]
    count = np.searchsorted(np.cumsum([turn.end + 2 for turn in own]), 15 * 60)
    files, takes = [turn.audio for turn in own[:count]], work / "takes"
    command("record", "--out", takes, "--model", "lean", "--no-words", *files)
    command("label", takes, "--out", work / "home")
    command("train", work / "home", "--from", start, "--out", work / "run")
    command("export", work / "run", "--out", work / "15.bundle")
    guests = dev_turns(args.corpora, ["calls"])["calls"]
    lines = [["speakers", "minutes", "respond", "cut-ins", "turn_end", "splits"]]
    with workers(args.jobs):
        for name, judged in (
            ("the household", sample(own[count:], args.turns)),
            ("guests", guests),
        ):
            for minutes in (0, 15):
                found = measure(ModelName(str(work / f"{minutes}.bundle")), judged)
                lines.append([f"{name} ({len(judged)} turns)", str(minutes)])
                for sweep in (found.respond, found.turn_end):
                    delay, cuts = sweep.points()[0], sweep.cut_ins.sum(axis=0)
                    lines[-1] += [f"{delay[DEFAULT_COLUMN]:.2f} s", str(cuts[DEFAULT_COLUMN])]
    print(summary.table(lines))


def drift(args, work):
    """Each round, the last round's model runs a device, and people fall silent when it speaks.

    This is simulated on the pauses that `lean` keeps, whose true lengths are known.
    """
    rows = refit.stored_rows(Bundle.open("lean"))
    rows = rows.where((rows.corpus == USER) & rows.has_level("words"))
    batch = np.unique(rows.group, return_inverse=True)[1] % (ROUNDS + 1)
    unseen, start = rows.where(batch == ROUNDS), stranger("lean", "words", work / "0.bundle")
    holds = (unseen.gap >= HOLD_SECONDS) & ~unseen.finished
    lines = [["a pause that it would break", "round", "wait at ends", "holds cut into"]]
    for rule in ("is heard out", "is censored", "counts as an end"):
        model = Model(start)
        for number in range(ROUNDS + 1):
            waits = _waits(unseen, model)
            cut = (waits < unseen.gap)[holds].mean()
            lines.append(
                [rule, str(number), f"{waits[unseen.finished].mean():.2f} s", f"{cut:.1%}"]
            )
            if number < ROUNDS:
                draft = Draft.of(model.bundle)
                heard = _as_heard(rows.where(batch == number), model, rule)
                list(refit.refit(draft, model, heard))
                model = Model(draft.export(work / f"{number + 1}.bundle"))
    print(f"{holds.sum()} holds and {unseen.finished.sum()} ends of other speakers")
    print(summary.table(lines))


def _waits(rows, model):
    scores = evidence(rows, model)
    return np.array([model.thresholds.waits(score, DEFAULT_EAGERNESS).action for score in scores])


def _as_heard(rows, model, rule):
    if rule == "is heard out":  # a device that keeps silent: the truth to compare with
        return rows
    spoke = _waits(rows, model) + ANSWER_SECONDS
    broken = np.where((rule == "is censored") & (spoke < PROOF_SECONDS), -spoke, np.inf)
    return replace(rows, gap=np.where(spoke < rows.gap, broken, rows.gap).astype(np.float32))


def scale(args, work):
    """Train on ten times as many turns as the corpora hold: `dictation`'s, under new speakers.

    The copies come from the cache, so this times all but the listening, which `MAX_TURNS` bounds.
    """
    corpus, source = work / "copies", args.corpora / "dictation"
    corpus.mkdir()
    (corpus / "audio").symlink_to((source / "audio").resolve())
    turns = cycle(map(json.loads, (source / INDEX).read_text().splitlines()))
    with (corpus / INDEX).open("w") as index:
        for number in range(10 * len(read_corpora([args.corpora]))):
            print(json.dumps(next(turns) | {"id": number, "speaker": number // 30}), file=index)
    started = time.process_time()
    command("train", corpus, "--out", work / "run", "--jobs", 1)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
    print(f"{time.process_time() - started:.0f} CPU seconds, {peak:.0f} MB at most")


if __name__ == "__main__":
    options = parser(__doc__)
    parts = {part.__name__: part for part in (curve, waits, drift, scale)}
    options.add_argument("part", choices=parts)
    options.add_argument("--turns", type=int, default=10_000, help="curve: judge on so many")
    options.add_argument("--work", type=Path, help="keep the files here")
    arguments = options.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        parts[arguments.part](arguments, arguments.work or Path(folder))
