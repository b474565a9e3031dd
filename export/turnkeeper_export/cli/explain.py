"""`turnkeeper explain`: the tree's rules, or the reason for each decision in a recording."""

import argparse
import json
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from turnkeeper.cli import arguments
from turnkeeper.commands import MAX_SECONDS, check_number
from turnkeeper.errors import TurnkeeperError
from turnkeeper.units import RATE, Samples
from turnkeeper_export.cli.arguments import check_output

if TYPE_CHECKING:
    from turnkeeper.models.model import Model


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", nargs="?", metavar="FILE", help="a recording; without it, the rules"
    )
    arguments.add_model(parser)
    add = parser.add_argument_group("the rules").add_argument
    add("--top", type=int, default=6, metavar="N", help="how many (default: %(default)s)")
    add("--json", action="store_true", help="print JSON, for programs")
    add = parser.add_argument_group("a recording").add_argument
    add("--out", type=Path, metavar="PICTURE", help="default: NAME-explained.png, here")
    add("--start", type=float, default=0, metavar="SECONDS", help="where to begin")
    add("--seconds", type=float, default=30, help="how much to explain (default: %(default)s)")
    add("--expect", metavar="KIND", help="what was asked")
    arguments.add_eagerness(parser)
    parser.set_defaults(usage_error=parser.error)


def run(args: argparse.Namespace) -> int:
    from turnkeeper.models.model import Model

    if (args.json and args.file) or (args.out and not args.file):
        args.usage_error("--json goes with the rules, and --out with a recording")
    check_number("--top", args.top, 1, 1000)
    check_number("--start", args.start, 0, MAX_SECONDS)
    check_number("--seconds", args.seconds, 1, 600)
    model = Model(args.model, **arguments.model_options(args))
    if args.file:
        _explain_recording(model, args)
    else:
        _print_rules(model, args.top, args.json)
    return 0


def _print_rules(model: "Model", top: int, as_json: bool) -> None:
    """The tree that decides; and the best one without the encoder, whose features have names."""
    from turnkeeper.features.row import LEVELS
    from turnkeeper_export.evaluation.reports.rules import Tree, as_text

    levels = [scorer.level for scorer in model.scorers]
    if not levels:
        raise TurnkeeperError(f"{model.bundle.label}: this bundle has no tree")
    plain = [level for level in levels if "encoder" not in LEVELS[level]]
    shown = dict.fromkeys(plain[:1] + levels[:1])
    rules = {level: Tree(model.bundle, level).rules() for level in shown}
    if as_json:
        print(json.dumps({level: [asdict(rule) for rule in rules[level][:top]] for level in rules}))
        return
    for level, found in rules.items():
        when = "which decides" if level == levels[0] else "which decides when the encoder is shed"
        print(f"The tree on {', '.join(LEVELS[level])}, {when}: {len(found)} paths in all")
        print(as_text(found[:top]), end="\n\n")


def _explain_recording(model: "Model", args: argparse.Namespace) -> None:
    import numpy as np

    from turnkeeper.keeper import Keeper
    from turnkeeper.runners.replay import Replay
    from turnkeeper_export.corpus.labelling.sources import Source
    from turnkeeper_export.evaluation.reports import pictures, reasons

    out = args.out or Path(f"{Path(args.file).stem}-explained.png")
    check_output(out, (".png", ".svg", ".pdf"))
    first, last = round(args.start * RATE), round((args.start + args.seconds) * RATE)
    window: list[Samples] = []

    def blocks() -> Iterator[Samples]:
        """From the beginning, as `run` hears it, to a little past the window."""
        position = 0
        for block in Source(Path(args.file)).blocks():
            if position + len(block) > first and position < last:
                window.append(block[max(first - position, 0) : last - position])
            yield block
            if (position := position + len(block)) > last + 3 * RATE:
                print(f"The recording goes on: for more, add --start {last / RATE:g}")
                return

    with Keeper(Replay(model), eagerness=args.eagerness, expect=args.expect) as keeper:
        trace = reasons.follow(keeper, blocks())
    if not window:
        raise TurnkeeperError(f"{args.file}: it ends before {args.start:g} s")
    pictures.recording(np.concatenate(window), args.start, trace).savefig(out, dpi=150)
    shown = [reason.as_text() for reason in trace.reasons if first <= reason.began * RATE < last]
    print("\n".join(shown) or "No pause to explain: nobody speaks here, or they never stop.")
    print(f"Drew {out}")
