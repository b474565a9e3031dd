"""`turnkeeper label`: make or extend a corpus from recordings, and correct it in Audacity."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from turnkeeper.cli.main import complain
from turnkeeper.cli.signals import stopping_cleanly
from turnkeeper.commands import check_number
from turnkeeper.errors import TurnkeeperError

if TYPE_CHECKING:
    from turnkeeper_export.corpus.labelling.batch import Added


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("places", nargs="*", metavar="HOST_OR_PATH", help="boards, audio files or folders of them")
    add("--out", type=Path, default="corpus", metavar="FOLDER", help="default: %(default)s")
    add("--speaker", metavar="NAME", help="who speaks in these recordings, if it is one person")
    add("--gap", type=float, metavar="SECONDS", help="silence that parts two turns (default: 2)")
    tracks = parser.add_mutually_exclusive_group().add_argument
    tracks("--export-tracks", action="store_true", help="write an Audacity track beside each clip")
    tracks("--import-tracks", action="store_true", help="take in the corrected tracks")
    parser.set_defaults(usage_error=parser.error)


def run(args: argparse.Namespace) -> int:
    if not (args.places or args.export_tracks or args.import_tracks):
        args.usage_error("name a host, an audio file or a folder")

    from turnkeeper_export.corpus.labelling import batch, tracks, turns
    from turnkeeper_export.corpus.labelling.index import Index

    gap = turns.GAP_SECONDS if args.gap is None else args.gap
    check_number("--gap", gap, turns.PROOF_SECONDS, 10)
    index = Index(args.out)
    with stopping_cleanly():  # or a board's audio would stay in the temporary folder
        added = batch.add(index, args.places, gap, args.speaker)
    for problem in added.problems:
        complain(problem)
    if not index.entries:
        if added.problems:
            return 1
        raise TurnkeeperError(
            f"no speech in {added.recordings} recordings"
            if args.places
            else f"{args.out}: no corpus"
        )
    if args.places:
        _summarise(added, len(index.entries), args.out)
    if args.export_tracks:
        print(f"Wrote {tracks.export_tracks(index)} label tracks beside the clips in {args.out}.")
    if args.import_tracks:
        print(f"Corrected {tracks.import_tracks(index)} turns from their label tracks.")
    return 1 if added.problems else 0


def _summarise(added: "Added", total: int, corpus: Path) -> None:
    turns = added.entries
    holds = sum(len(turn["speech"]) - 1 for turn in turns)
    cut_ins = sum(turn.get("cut_ins", 0) for turn in turns)
    unproven = sum(turn.get("open_end", False) for turn in turns)
    print(f"{added.recordings} new recordings: {len(turns)} turns with {holds} holds.")
    if cut_ins:
        print(f"{cut_ins} times the board ended a turn and the speaker went on.")
    if unproven:
        print(f"{unproven} turns were broken off too soon to show an end; their holds still count.")
    if unproven > len(turns) / 2:
        print("For more ends, lower the eagerness while you record, so the device waits longer.")
    print(f"{corpus} now holds {total} turns.")
