"""The `turnkeeper` command: finds the subcommand, runs it, and turns failures into one line."""

import argparse
import importlib
import os
import sys
from types import ModuleType

from turnkeeper import __version__
from turnkeeper.errors import TurnkeeperError

BOARD = {
    "run": "follow speech from files, a WAV stream or the microphone",
    "serve": "publish events and take commands on a Unix socket",
    "install": "set up and start the systemd service",
    "uninstall": "remove the systemd service",
    "status": "show what the service is doing, here or on other hosts",
    "doctor": "find what is wrong with this board, and say the fix",
    "bench": "time the live path against its budgets",
    "record": "keep turns for training, or wipe them",
    "bundle": "switch the service's bundle on this board (what push and rollback call)",
    "wyoming": "end turns for Home Assistant, in front of its speech-to-text service",
    "addon": "write that service as an add-on for Home Assistant OS",
}
LAPTOP = {
    "label": "make a corpus from recordings",
    "train": "fit the models to a corpus",
    "export": "write a bundle",
    "evaluate": "measure cut-ins and delay on a corpus",
    "explain": "show the tree's rules, or why each decision in a recording was made",
    "push": "send a bundle to boards",
    "rollback": "undo the last push",
    "simulate": "learn turn bids in simulated dialogues",
}
COMMANDS = BOARD | LAPTOP


def main(argv: list[str] | None = None) -> int:
    # The engine's matrices are tiny: a BLAS thread pool would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    argv = sys.argv[1:] if argv is None else argv
    name = _chooser().parse_args(argv[:1]).command
    try:
        command = _load(name)
        parser = argparse.ArgumentParser(f"turnkeeper {name}", description=COMMANDS[name])
        command.configure(parser)
        status: int = command.run(parser.parse_args(argv[1:]))
        sys.stdout.flush()
        return status
    except KeyboardInterrupt as stop:
        return getattr(stop, "status", 130)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # nothing left to flush to
        return 0
    except ModuleNotFoundError as error:
        extra = "wyoming" if name == "wyoming" else "export" if name in LAPTOP else None
        how = f"with the '{extra}' extra" if extra else "again"
        complain(f"{name} needs {error.name}: install turnkeeper {how}")
    except ImportError as error:
        if isinstance(error.__cause__, KeyboardInterrupt):  # while a native module was loading
            return 130
        raise
    except (TurnkeeperError, OSError) as error:
        complain(error)
    return 1


def complain(problem: object) -> None:
    """Report a failure as one line on stderr."""
    if isinstance(problem, OSError) and problem.filename:
        problem = f"{problem.filename}: {problem.strerror}"
    print("turnkeeper:", " ".join(str(problem).splitlines()), file=sys.stderr)


def _chooser() -> argparse.ArgumentParser:
    listing = [
        f"{title}:\n" + "\n".join(f"  {name:<10} {job}" for name, job in group.items())
        for title, group in (("on the board", BOARD), ("on a laptop", LAPTOP))
    ]
    parser = argparse.ArgumentParser(
        "turnkeeper",
        description="Tells a voice device when to speak.",
        epilog="\n\n".join(listing),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"turnkeeper {__version__}")
    parser.add_argument("command", choices=COMMANDS, metavar="COMMAND", help="one of those below")
    return parser


def _load(name: str) -> ModuleType:
    if name in BOARD:
        return importlib.import_module(f"turnkeeper.cli.{name}")
    from importlib.metadata import entry_points

    module: ModuleType = entry_points(group="turnkeeper.commands")[name].load()
    return module
