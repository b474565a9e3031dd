"""`turnkeeper run`: follow files, a WAV stream or the microphone, and print the events."""

import argparse
import sys
from typing import TYPE_CHECKING, Any

from turnkeeper.cli import arguments
from turnkeeper.cli.main import complain
from turnkeeper.cli.timeline import LevelBar, Timeline
from turnkeeper.commands import EXPECTATIONS
from turnkeeper.errors import TurnkeeperError

if TYPE_CHECKING:
    from turnkeeper.listener import Listener


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files", nargs="*", metavar="FILE", help="audio files, or - for a WAV stream on stdin"
    )
    parser.add_argument("--sample", action="store_true", help="replay the shipped sample")
    parser.add_argument("--mic", metavar="NAME", help="part of the microphone's name")
    arguments.add_json(parser)
    arguments.add_model(parser)
    arguments.add_eagerness(parser)
    parser.add_argument(
        "--expect", metavar="KIND", help=f"what was asked: {', '.join(EXPECTATIONS)}, or a slot"
    )


def run(args: argparse.Namespace) -> int:
    from turnkeeper import Listener, Model, Replay
    from turnkeeper.engine.options import check_expectation
    from turnkeeper.models.bundle import DATA

    options: dict[str, Any] = {"eagerness": args.eagerness, "expect": args.expect}
    files = [str(DATA / "sample.flac")] * args.sample + args.files
    if not files:
        options |= arguments.model_options(args)
        with Listener(microphone=args.mic, model=args.model, **options) as listener:
            _follow_microphone(listener, args.json)
        return 0
    runner = Replay(Model(args.model, **arguments.model_options(args)))
    check_expectation(args.expect, runner.model.slot_names)
    status = 0
    for file in files:
        timeline = Timeline("sample.flac" if args.sample and file is files[0] else file)
        try:
            with Listener(file, model=runner, **options) as listener:
                if not args.json:
                    listener.keeper.engine.observe(timeline.note)
                for event in listener:
                    print(event.to_json(file=file) if args.json else timeline(event), flush=True)
        except TurnkeeperError as error:
            complain(error)
            status = 1
        else:
            if not args.json and not timeline.turns:
                print(f"{file}: no speech")
    return status


def _follow_microphone(listener: "Listener", as_json: bool) -> None:
    if as_json:
        for event in listener:
            print(event.to_json(), flush=True)
        return
    timeline = Timeline("Listening. Ctrl-C stops.")
    listener.keeper.engine.observe(timeline.note)
    print(timeline.heading(), flush=True)
    with LevelBar(listener.keeper.engine, sys.stdout) as meter:
        for event in listener:
            meter.show(event, timeline(event))
