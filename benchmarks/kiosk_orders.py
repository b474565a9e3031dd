"""The kiosk's bidding against strict alternation with a 0.7 s timer, in spoken orders.

    python benchmarks/kiosk_orders.py

Both kiosks serve the same customers, with the same voices, voice activity and recogniser. Each has
a policy that was learned for its own way of taking turns.
"""

import copy
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from common import verdict

from turnkeeper import Replay
from turnkeeper.dialogue.policy import Policy
from turnkeeper.models.thresholds import Thresholds
from turnkeeper.units import FRAME_SECONDS
from turnkeeper_export.bidding.experiment import Plan
from turnkeeper_export.bidding.to_onnx import export_policy

sys.path.insert(0, str(Path(__file__).parents[1] / "examples/kiosk"))

from clerk import Clerk
from simulated import open_shop, options

TIMER_SECONDS = 0.7


class AlternatingClerk(Clerk):
    def importance(self, order, spoke_last):
        """Open at once, answer the moment that the timer fires, and never speak twice."""
        return None if spoke_last else 1.0


def alternating(shop):
    timer = copy.copy(shop.runner.model)
    wait = [[0, TIMER_SECONDS - FRAME_SECONDS]]  # a bid is settled on the frame after it is placed
    curves = dict.fromkeys(("action", "listening", "shortest", "longest"), wait)
    timer.thresholds = Thresholds({"timer_evidence": 0, "boost": [[0, 0]], **curves})
    timer.scorers, timer.encoder = [], None
    return replace(
        shop,
        clerk=AlternatingClerk,
        runner=Replay(timer),
        policy=Policy(export_policy(Plan(), ("SU", "combined"), 0, shop.policy.menu)),
        manner=replace(shop.manner, alternates=True),
    )


def main():
    parser = options(__doc__.splitlines()[0])
    parser.add_argument("--orders", type=int, default=200, help="for each kiosk")
    args = parser.parse_args()
    bidding = open_shop(args)
    old, new = (
        np.array([shop.serve(args.seed, number)[:3] for number in range(args.orders)])
        for shop in (alternating(bidding), bidding)
    )
    print(f"{args.orders:>4} orders         utterances   seconds   orders right")
    for name, outcomes in (("strict alternation", old), ("bidding", new)):
        print("{:<20}{:10.2f}{:10.2f}{:15.1%}".format(name, *outcomes.mean(axis=0)))
    saved = ((old - new) / old.mean(axis=0))[:, :2]
    margin = 1.96 * saved.std(axis=0) / args.orders**0.5
    print("{:<20}{:10.1%}{:10.1%}".format("saved", *saved.mean(axis=0)))
    print("{:<20}{:10.1%}{:10.1%}".format("95% interval, ±", *margin))
    medians = 1 - np.median(new[:, :2], axis=0) / np.median(old[:, :2], axis=0)
    print("{:<20}{:10.1%}{:10.1%}".format("saved, by medians", *medians))
    verdict("share of utterances saved", saved[:, 0].mean(), least=0.22)
    verdict("share of time saved", saved[:, 1].mean(), least=0.30)


if __name__ == "__main__":
    main()
