"""`turnkeeper install`: set up the systemd service, or upgrade it, and check that it hears."""

import argparse
import os
import re
import sys


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--dry-run", action="store_true", help="list the steps, and change nothing")
    parser.add_argument(
        "--mic", metavar="NAME", help="apply the boot and ALSA settings for this microphone"
    )
    parser.add_argument(
        "--user",
        default=os.environ.get("SUDO_USER"),
        help="who may use the socket and push bundles (default: whoever runs this)",
    )
    group = parser.add_argument_group("to set up 'turnkeeper wyoming' instead, with these options")
    group.add_argument("--wyoming-upstream", metavar="URI", type=_address)
    group.add_argument("--wyoming-uri", metavar="URI", type=_address)
    group.add_argument("--wyoming-allow", metavar="ADDRESS", type=_address, action="append")


def run(args: argparse.Namespace) -> int:
    from turnkeeper.board.install import firmware, setup, steps

    if not args.dry_run:
        steps.become_root(sys.argv[1:])
        if origin := setup.newer_origin():
            steps.hand_over(origin, arguments=sys.argv[1:])
    newcomer = args.user and not setup.is_member(args.user)
    applied = firmware.apply(args.mic, dry_run=args.dry_run) if args.mic else None
    microphone = applied.microphone if applied else None
    wyoming = _wyoming(args)
    steps.carry_out(setup.plan(wyoming, args.user, microphone), args.dry_run)
    if args.dry_run:
        return 0
    if wyoming or steps.SERVICE not in steps.installed_units():
        print("the Wyoming service is running: 'journalctl -u turnkeeper-wyoming' has its address")
        return 0
    if newcomer:
        print(f"\n{args.user} can use the socket and push bundles from the next login on")
    if applied and applied.reboot:
        print("reboot to switch the microphone on, and then run 'turnkeeper status'")
        return 0
    setup.check_hearing()
    return 0


def _wyoming(args: argparse.Namespace) -> list[str]:
    given = [("upstream", args.wyoming_upstream), ("uri", args.wyoming_uri)]
    given += [("allow", address) for address in args.wyoming_allow or ()]
    return [f"--{name}={value}" for name, value in given if value]


def _address(text: str) -> str:
    """It is written to a file that systemd splits into words."""
    if not re.fullmatch(r"[\w.:/\[\]-]+", text, re.ASCII):
        raise argparse.ArgumentTypeError(f"{text!r} is not an address")
    return text
