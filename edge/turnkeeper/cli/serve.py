"""`turnkeeper serve`: publish events and take commands on a Unix socket."""

import argparse
import logging
import os
import sys
from contextlib import suppress
from pathlib import Path

from turnkeeper import paths
from turnkeeper.cli import arguments
from turnkeeper.errors import TurnkeeperError

_OVERRIDES = ("model", "domain", "words", "eagerness", "expect", "mode", "microphone")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--socket", type=Path, default=paths.socket_path(), metavar="PATH", help="%(default)s"
    )
    source = parser.add_mutually_exclusive_group()
    source.add_argument(
        "--input", metavar="FILE", help="- for a WAV stream on stdin, in place of the microphone"
    )
    source.add_argument("--mic", dest="microphone", metavar="NAME", help="part of its name")
    parser.add_argument(
        "--settings", type=Path, metavar="FILE", help="a TOML file; the options below win over it"
    )
    parser.add_argument(
        "--state",
        type=Path,
        default=paths.own_state_folder(),
        metavar="FOLDER",
        help="for pushed bundles and recordings: %(default)s",
    )
    arguments.add_model(parser)
    arguments.add_eagerness(parser)
    parser.add_argument("--expect", metavar="KIND", help="what every turn answers")
    parser.add_argument(
        "--mode", choices=("always", "on_listen"), help="on_listen: only after a wake word"
    )
    parser.set_defaults(**dict.fromkeys(_OVERRIDES))  # so that only those given are overrides
    instead = parser.add_mutually_exclusive_group()
    instead.add_argument(
        "--check", action="store_true", help="only check the settings, model and devices"
    )
    instead.add_argument(
        "--reload", action="store_true", help="make the running service read its settings again"
    )


def run(args: argparse.Namespace) -> int:
    if args.reload:
        from turnkeeper.client.link import RELOAD_SECONDS, request

        status = request({"command": "reload"}, args.socket, RELOAD_SECONDS)
        print(f"reloaded, with the bundle '{status['bundle']['name']}'")
        return 0

    from turnkeeper.service.loading import Loader
    from turnkeeper.service.server import serve

    given = {name: value for name in _OVERRIDES if (value := getattr(args, name)) is not None}
    if args.check:
        loader = Loader(args.settings or paths.SETTINGS, args.state, given)
        loader.model(settings := loader.settings())
        devices = {"microphone": settings.microphone, "speaker": settings.speaker}
        unchecked = [
            f"; no {kind} is here to check '{name}' against"
            for kind, name in devices.items()
            if name and not args.input and not _check_device(kind, name, args.socket)
        ]
        print(f"{loader.file}: fine{''.join(unchecked)}")
        return 0
    # A copy of stderr, because the original is muted while sound devices are probed.
    sys.stderr = os.fdopen(os.dup(sys.stderr.fileno()), "w", 1, errors="backslashreplace")
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    if args.input:  # as in any pipeline, stderr is for what goes wrong
        for name in ("server", "changes"):
            logging.getLogger(f"turnkeeper.service.{name}").setLevel(logging.WARNING)
    serve(args.socket, Loader(args.settings, args.state.absolute(), given), args.input)
    return 0


def _check_device(kind: str, name: str, socket: Path) -> bool:
    """ALSA does not list a card that the running service holds, so the service is asked too."""
    from turnkeeper.audio.names import check_name
    from turnkeeper.client.link import request

    held = ""
    with suppress(TurnkeeperError):
        status = request({"command": "status"}, socket)
        if kind == "speaker" and status["settings"]["speaker"] == name:
            held = name
        elif kind == "microphone" and status["microphone"]["state"] == "listening":
            held = status["microphone"]["name"]
    return check_name(name, "input" if kind == "microphone" else "output", held)
