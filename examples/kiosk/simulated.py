"""A spoken order from a simulated customer, through the real engine, as fast as it will go.

    python examples/kiosk/simulated.py --seed 3

It needs espeak-ng and the `export` extra, and no sound card.
"""

import argparse
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from clerk import WORDS, Clerk, Line
from customer import Customer, Manner
from kiosk import DOMAIN, add_options
from voice import Voice

from turnkeeper import Keeper
from turnkeeper.commands import check_number
from turnkeeper.errors import TurnkeeperError
from turnkeeper.models.model import Model
from turnkeeper.models.policy import Policy
from turnkeeper.runners.replay import Replay
from turnkeeper.units import FRAME, Samples

ROOM_TONE_RMS = 0.0005  # -66 dBFS
GIVE_UP_SECONDS = 90.0  # five times a usual order
HESITATION = 0.15  # of orders; the paper's users never pause, and people do


class Room:
    """A loudspeaker that the microphone does not hear, as with echo cancellation."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._rng, self._left = rng, 0

    @property
    def sounding(self) -> bool:
        return self._left > 0

    def play(self, samples: Samples) -> None:
        self._left = len(samples)

    def stop(self) -> None:
        self._left = 0

    def record(self, frame: Samples) -> Samples:
        self._left -= FRAME
        return frame + ROOM_TONE_RMS * self._rng.standard_normal(FRAME, np.float32)


class Outcome(NamedTuple):
    utterances: int  # of both sides; as in the paper, the goodbye is free
    seconds: float
    right: bool
    transcript: list[Line]


@dataclass
class Shop:
    clerk: type[Clerk]
    runner: Replay
    policy: Policy
    voice: Voice
    manner: Manner

    def serve(self, seed: int, number: int) -> Outcome:
        """One order. A customer's number fixes what they want and believe, in any shop."""
        rng = np.random.default_rng([seed, number])
        customer, room = Customer(self.policy.menu, self.manner, rng), Room(rng.spawn(1)[0])
        with Keeper(self.runner, echo_cancelled=True) as keeper:
            clerk = self.clerk(keeper, self.policy, self.voice, room)
            while not clerk.done and keeper.t < GIVE_UP_SECONDS:
                clerk.hear(room.record(customer.frame(clerk.saying)))
        lines = clerk.transcript + [Line(t, "customer", text) for t, text in customer.said]
        count = sum(who in ("kiosk", "customer") and text != WORDS["bye"] for _, who, text in lines)
        lines.sort(key=lambda line: line.t)
        return Outcome(count, keeper.t, clerk.order.filled == customer.wants, lines)


def options(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    add_options(parser)
    add = parser.add_argument
    add("--customer-voice", default="en-us+m1", metavar="VOICE", help="as for --voice")
    add("--hesitation", type=float, default=HESITATION, help="share of orders with a pause in them")
    add("--cache", type=Path, metavar="FOLDER", help="keep synthesised phrases here")
    add("--seed", type=int, default=0, help="each is another customer")
    return parser


def open_shop(args: argparse.Namespace) -> Shop:
    check_number("--seed", args.seed, 0, 2**64)
    check_number("--hesitation", args.hesitation, 0, 1)
    manner = Manner(Voice(args.customer_voice, args.cache), args.hesitation, alternates=False)
    runner = Replay(Model(args.model, domain=DOMAIN))
    return Shop(Clerk, runner, Policy.open(args.policy), Voice(args.voice, args.cache), manner)


def main() -> None:
    args = options("An order from a simulated, speaking customer.").parse_args()
    outcome = open_shop(args).serve(args.seed, 0)
    print(*outcome.transcript, sep="\n")
    verdict = "right" if outcome.right else "wrong"
    print(f"{outcome.utterances} utterances, {outcome.seconds:.1f} s; the order is {verdict}.")


if __name__ == "__main__":
    try:
        main()
    except (TurnkeeperError, OSError) as error:
        sys.exit(f"kiosk: {error}")
