"""`turnkeeper uninstall`: remove the systemd service."""

import argparse
import sys


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--dry-run", action="store_true", help="list the steps, and change nothing")
    parser.add_argument(
        "--purge",
        action="store_true",
        help="also delete the settings, pushed bundles, recordings and the service's account",
    )


def run(args: argparse.Namespace) -> int:
    from turnkeeper.board.install import removal, steps

    if not next(removal.plan(args.purge), None):
        print("the service is not installed")
        return 0
    if not args.dry_run:
        steps.become_root(sys.argv[1:])
    steps.carry_out(removal.plan(args.purge), args.dry_run)
    if not args.purge and (kept := [str(path) for path in removal.DATA if path.exists()]):
        print(f"your data stays in {' and '.join(kept)}: --purge deletes it")
    return 0
