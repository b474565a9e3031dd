"""`turnkeeper evaluate`: cut-ins and delay of bundles on a corpus, beside a silence timer."""

import argparse
import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

from turnkeeper.cli import arguments
from turnkeeper.errors import TurnkeeperError
from turnkeeper_export.cli.arguments import add_corpora, check_output, count

if TYPE_CHECKING:
    from turnkeeper_export.corpus.turns import CorpusTurn
    from turnkeeper_export.evaluation.reports.figures import Tables
    from turnkeeper_export.work import ModelName


def configure(parser: argparse.ArgumentParser) -> None:
    add_corpora(parser)
    add = parser.add_argument
    add(
        "--model",
        action="append",
        metavar="NAME_OR_BUNDLE",
        help="give it again to compare bundles with the first (default: default)",
    )
    add(
        "--split",
        choices=("dev", "train", "all"),
        help="default: a corpus's dev turns, or all of them if it has none",
    )
    add("--turns", type=count, metavar="N", help="a sample of so many, for a quick look")
    add("--expect", action="store_true", help="tell the engine what was asked")
    arguments.add_words(parser)
    arguments.add_json(parser)
    add = parser.add_argument_group("more results").add_argument
    add(
        "--report",
        type=Path,
        metavar="FILE.html",
        help="one page with the curves, and the last bundle's worst mistakes to listen to",
    )
    add(
        "--tables",
        action="store_true",
        help="Sato's Tables 3 and 4; with a domain and slot labels, also Zhao's Tables 6-8",
    )
    add(
        "--scenes",
        type=Path,
        metavar="FOLDER",
        help="also in a kitchen, beside a television and across a room, "
        "from the noise/ and rooms/ in this folder",
    )


def run(args: argparse.Namespace) -> int:
    from turnkeeper_export.corpus.turns import by_corpus
    from turnkeeper_export.evaluation.homes import in_time
    from turnkeeper_export.evaluation.measure import measure
    from turnkeeper_export.evaluation.reports import figures
    from turnkeeper_export.work import ModelName, workers

    if args.report:
        check_output(args.report, (".html", ".htm"))
    turns = _turns(args)
    models = {name: ModelName(name, args.domain, args.words) for name in args.model or ["default"]}
    for model in models.values():
        model.runner()  # a bad bundle fails now, not minutes in
    last = list(models.values())[-1]
    with workers(args.jobs, args.scheduler):
        homes = {name: in_time(models[name], turns, args.scenes) for name in models if args.scenes}
        results = {
            name: {
                corpus: measure(model, part, args.expect)
                for corpus, part in by_corpus(turns).items()
            }
            for name, model in models.items()
        }
        found = figures.of(results) | {"scenes": homes}
        tables, notes = figures.as_tables(found), []
        if not any(found["holds"].values()):
            notes.append("There are no holds here, so nothing to cut into.")
        if unknown := sum(turn.open_end for turn in turns):
            notes.append(f"{unknown} turns have no known end: they count for cut-ins, not delay.")
        if args.tables:
            notes += _add_papers(last, turns, args.cache, found, tables)
    if args.json:
        print(json.dumps(found))
    else:
        sizes = (
            f"{name}: {n} turns, {found['holds'][name]} holds" for name, n in found["turns"].items()
        )
        print("; ".join(sizes), figures.as_text(tables), *notes, sep="\n\n", flush=True)
    if args.report:
        from turnkeeper_export.evaluation.reports import page

        page.write(args.report, results, tables, notes, last, args.expect)
        if not args.json:
            print(f"\nWrote {args.report}. It holds audio of the turns that it shows.")
    return 0


def _turns(args: argparse.Namespace) -> list["CorpusTurn"]:
    from turnkeeper_export.corpus import turns as corpus

    turns = [
        turn
        for part in corpus.by_corpus(corpus.read_corpora(args.corpora)).values()
        for turn in corpus.select(part, args.split or "dev") or ([] if args.split else part)
    ]
    if not turns:
        raise TurnkeeperError(f'no turn is marked "{args.split}"')
    turns = corpus.regrouped(corpus.sample(turns, args.turns or len(turns)))
    for name, part in corpus.by_corpus(turns).items():
        if all(turn.open_end for turn in part):
            raise TurnkeeperError(
                f"{name}: no turn's end is known, so no delay can be measured; "
                "record with a lower eagerness, so that the device waits a second"
            )
    corpus.check_audio(turns)
    return turns


def _add_papers(
    model: "ModelName",
    turns: list["CorpusTurn"],
    cache: Path | None,
    found: dict[str, Any],
    tables: "Tables",
) -> list[str]:
    """Adds the papers' results to `found` and `tables`. Returns what is to be said below them."""
    from turnkeeper_export.evaluation.reports import sato
    from turnkeeper_export.training.floor import evaluate_floor
    from turnkeeper_export.training.floor.jobs import LEAST_TURNS
    from turnkeeper_export.training.pause.cache import CachedRows
    from turnkeeper_export.training.pause.collect import collect

    notes = []
    found["sato"] = sato.tables(
        collect(model, turns, CachedRows.of(model.runner().model, cache, read=True))
    )
    if found["sato"]:
        tables |= sato.as_tables(found["sato"])
    else:
        notes.append(f"Sato's tables need words, {sato.LEAST} holds and as many ends.")
    floor = evaluate_floor(model, turns)
    found["zhao"] = floor and floor.figures
    if floor:
        notes.append(floor.text)
    elif any(turn.slots for turn in turns):
        notes.append(f"Zhao's tables need --domain, and {LEAST_TURNS} turns with its slots.")
    return notes
