"""`turnkeeper train`: refit a bundle's pause models to a corpus."""

import argparse
import shlex
from pathlib import Path
from typing import TYPE_CHECKING

from turnkeeper.errors import TurnkeeperError
from turnkeeper_export.cli.arguments import add_corpora

if TYPE_CHECKING:
    from turnkeeper.models.model import Model
    from turnkeeper_export.corpus.turns import CorpusTurn
    from turnkeeper_export.training.draft import Draft
    from turnkeeper_export.training.pause.rows import Rows
    from turnkeeper_export.work import ModelName


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", required=True, type=Path, metavar="RUN_FOLDER")
    parser.add_argument(
        "--from",
        dest="start",
        default="default",
        metavar="NAME_OR_BUNDLE",
        help="the bundle to start from, whose encoder and domain are kept (default: default)",
    )
    add_corpora(parser)


def run(args: argparse.Namespace) -> int:
    from turnkeeper_export.training.draft import Draft, check_out_folder
    from turnkeeper_export.training.pause.cache import CachedRows
    from turnkeeper_export.training.pause.collect import collect
    from turnkeeper_export.work import ModelName, workers

    check_out_folder(args.out)
    model = ModelName(args.start)
    start = model.runner().model
    turns = _turns(args.corpora)
    minutes = sum(turn.end + 2 for turn in turns) / 60
    print(f"Listening to {len(turns)} turns ({minutes:.1f} minutes)", flush=True)
    draft = Draft.of(start.bundle)
    with workers(args.jobs, args.scheduler):
        rows = collect(model, turns, CachedRows.of(start, args.cache))
        changed = _refit(draft, start, rows, minutes) | _refit_floor(draft, model, turns)
    name = args.out.resolve().name
    if changed:
        draft.manifest["name"] = name
    else:
        print(f"The run keeps the models of {start.bundle.name}.")
    draft.save(args.out)
    print("Next:", shlex.join(["turnkeeper", "export", str(args.out), "--out", f"{name}.bundle"]))
    return 0


def _turns(folders: list[str]) -> list["CorpusTurn"]:
    from turnkeeper_export.corpus import turns as corpus
    from turnkeeper_export.training.pause.refit import MAX_TURNS

    everything = corpus.read_corpora(folders)
    turns = corpus.select(everything, "train")
    if len(turns) < len(everything):
        print(f'{len(everything) - len(turns)} turns are marked "dev", and kept for evaluate')
    if not turns:
        raise TurnkeeperError('every turn is marked "dev", so none is left to train on')
    if len(turns) > MAX_TURNS:
        print(f"Taking a sample of the {len(turns)} turns: a bundle has room for no more")
    turns = corpus.regrouped(corpus.sample(turns, MAX_TURNS))
    corpus.check_audio(turns)
    return turns


def _refit(draft: "Draft", start: "Model", rows: "Rows", minutes: float) -> bool:
    """Whether any level has changed."""
    from turnkeeper_export.training.pause import refit

    print("Found {} holds and {} ends".format(*refit.examples(rows)), flush=True)
    if wanted := refit.minutes_wanted(rows, minutes):
        enough_ends = refit.examples(rows)[1] >= refit.LEAST_EXAMPLES
        if enough_ends and (sooner := refit.refit_waits(draft, start, rows)):
            print(
                "Too few holds to refit the models, so only the waits were fitted. With no more "
                f"cut-ins in these turns, respond comes {sooner[0]:.2f} s sooner and turn_end "
                f"{sooner[1]:.2f} s."
            )
            return True
        print(
            f"Too little to learn from: it takes {refit.LEAST_EXAMPLES} of each. "
            f"Record about {wanted} more minutes."
        )
        return False
    print("Fitting. How often a hold outscores an end, cross-validated:", flush=True)
    gains = {}
    for verdict in refit.refit(draft, start, rows):
        outcome = "refitted" if verdict.refitted else "no gain, so kept as it was"
        change = f"{verdict.before:.1%} before, {verdict.after:.1%} after"
        print(f"  {verdict.level:<8} {change}: {outcome}", flush=True)
        if verdict.refitted:
            gains[verdict.level] = verdict.after
    if not gains:
        print(f"Another {max(minutes, 5):.0f} minutes or so may show a gain.")
        return False
    metrics = draft.manifest.setdefault("metrics", {})
    metrics["misranked"] = metrics.get("misranked", {}) | gains
    return True


def _refit_floor(draft: "Draft", model: "ModelName", turns: list["CorpusTurn"]) -> bool:
    """With a domain and slot labels. Cutting people off stays the user's own choice."""
    from turnkeeper.models.model import FLOOR
    from turnkeeper_export.training.floor import train_floor

    if not (trained := train_floor(model, turns)):
        return False
    print(trained.summary)
    if trained.recommended:
        draft.files[FLOOR] = trained.onnx
        print("To switch it on, export with --take-floor.")
    return trained.recommended
