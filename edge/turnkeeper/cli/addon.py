"""`turnkeeper addon`: write a local add-on for Home Assistant OS."""

import argparse
from pathlib import Path


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder",
        type=Path,
        nargs="?",
        default="turnkeeper-addon",
        help="the add-on's own folder (default: %(default)s)",
    )


def run(args: argparse.Namespace) -> int:
    from turnkeeper.integrations.addon.folder import write

    write(args.folder)
    print(
        f"Wrote {args.folder}. Copy it into Home Assistant's folder of local add-ons, /addons.\n"
        "Then, in Settings > Apps > App store, choose 'Check for updates' and install turnkeeper."
    )
    return 0
