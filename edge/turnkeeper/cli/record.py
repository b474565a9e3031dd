"""`turnkeeper record`: keep turns for training, through the service or without it."""

import argparse
import base64
import io
import json
import os
import sys
import tarfile
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import Any

from turnkeeper.cli import arguments
from turnkeeper.cli.main import complain
from turnkeeper.cli.signals import stopping_cleanly
from turnkeeper.errors import TurnkeeperError
from turnkeeper.recording import requests
from turnkeeper.recording.folder import SERVICE_LIMITS, Limits, Recordings, saved_at

ACTIONS = ("on", "off", "status", "wipe", "fetch")
Ask = Callable[..., dict[str, Any]]


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = (
        f"%(prog)s {{{','.join(ACTIONS)}}} [options]\n"
        "       %(prog)s --out FOLDER [FILE...] [options]"
    )
    add = parser.add_argument
    add("what", nargs="*", metavar="ACTION or FILE", help="fetch writes a tar archive to stdout")
    add(
        "--megabytes",
        type=float,
        metavar="N",
        help="the oldest takes go past this (the service: 500)",
    )
    add("--days", type=float, metavar="N", help="older takes are deleted (the service: 30)")
    add("--socket", type=Path, metavar="PATH", help="the service's socket")
    add("--except-stdin", action="store_true", help="fetch: leave out the takes named on stdin")
    arguments.add_json(parser)
    group = parser.add_argument_group("without the service")
    group.add_argument("--out", type=Path, metavar="FOLDER", help="record the microphone or FILEs")
    group.add_argument("--mic", metavar="NAME", help="part of the microphone's name")
    arguments.add_model(parser)
    arguments.add_eagerness(parser)
    parser.set_defaults(usage_error=parser.error)


def run(args: argparse.Namespace) -> int:
    action = args.what[0] if len(args.what) == 1 and args.what[0] in ACTIONS else None
    if args.what and not (action or args.out):
        args.usage_error(f"give one of {', '.join(ACTIONS)}, or --out FOLDER to record files")
    limits = {k: vars(args)[k] for k in ("megabytes", "days") if vars(args)[k] is not None}
    if limits and action != "on" and (action or not args.out):
        args.usage_error("--megabytes and --days go with 'on' or --out")
    problems: list[TurnkeeperError] = []
    if args.out and not action:
        from turnkeeper.recording.standalone import record

        loading = {"model": args.model, **arguments.model_options(args)}
        caps = Limits(**limits)
        with stopping_cleanly():
            status, problems = record(args.out, args.what, args.mic, caps, loading, args.eagerness)
    elif action == "fetch":
        _fetch(_connect(args), set(sys.stdin.read().split()) if args.except_stdin else ())
        return 0
    else:
        status = _connect(args)(action=action or "status", **limits)
    for problem in problems:
        complain(problem)
    print(json.dumps(status) if args.json else _describe(status))
    return 1 if problems else 0


def _connect(args: argparse.Namespace) -> Ask:
    """To the service; or, while that is stopped, to the folder itself."""
    from turnkeeper import paths
    from turnkeeper.client import link

    def ask_service(**message: Any) -> dict[str, Any]:
        return link.request({"command": "record", **message}, args.socket, 60)

    folder = args.out or paths.state_folder() / "recordings"
    if not args.out:
        try:
            ask_service(action="status")
            return ask_service
        except link.NoService:
            if not os.access(folder, os.R_OK | os.W_OK):
                raise
    recordings = Recordings(folder, Limits() if args.out else SERVICE_LIMITS)
    recordings.count()
    return lambda **message: requests.answer(recordings, message, os.geteuid())


def _fetch(ask: Ask, known: Collection[str]) -> None:
    if sys.stdout.isatty():
        raise TurnkeeperError("fetch writes a tar archive: add '> takes.tar'")
    files = list(_files(ask))
    with tarfile.open(fileobj=sys.stdout.buffer, mode="w|") as archive:
        for name, size in files:
            if name.partition(".")[0] not in known and (content := _content(ask, name, size)):
                member = tarfile.TarInfo(name)
                member.size, member.mode, member.mtime = size, 0o600, saved_at(name)
                archive.addfile(member, io.BytesIO(content))


def _files(ask: Ask) -> Iterator[tuple[str, int]]:
    after = ""
    while page := ask(action="list", after=after)["files"]:
        yield from page.items()
        after = max(page)


def _content(ask: Ask, name: str, size: int) -> bytes | None:
    """`None` if the caps have removed the file meanwhile."""
    content = bytearray()
    while page := base64.b64decode(ask(action="read", name=name, offset=len(content))["data"]):
        content += page
        if len(content) >= size:
            return bytes(content)
    return None


def _describe(status: dict[str, Any]) -> str:
    megabytes, days = status["limits"]["megabytes"], status["limits"]["days"]
    room, age = f" of {megabytes:g}" if megabytes else "", f", for {days:g} days" if days else ""
    return (
        f"Recording is {'on' if status['on'] else 'off'}. Kept: {status['takes']} takes, "
        f"{status['bytes'] / 1e6:.1f}{room} MB{age}."
        + (f" Dropped, for a full or slow card: {status['dropped']}." if status["dropped"] else "")
    )
