"""Turns that end in time in three home scenes, and sounds that must open none."""

from functools import partial

import numpy as np
import peer
from common import JUDGED, OURS, dev_turns, parser, verdict

from turnkeeper import Keeper
from turnkeeper.events import SpeechStart
from turnkeeper.units import RATE
from turnkeeper_export.evaluation import homes
from turnkeeper_export.synthetic.household import SOUNDS, household
from turnkeeper_export.synthetic.scenes import SCENES, scaled
from turnkeeper_export.work import spread, workers

_GIVES_UP = 3.0  # seconds of silence after which Pipecat ends a turn whatever Smart Turn said
_TAKES, _TAKE_SECONDS = 40, 10


def smart_turn(scenery, turn):
    """With Pipecat's default policy."""
    results = []
    for scene in SCENES:
        pauses, scores = peer.follow(homes.staged(scene, turn, scenery))
        waits = np.where(scores > 0.5, peer.ASKED_AFTER, _GIVES_UP)
        ends = [p.start + w for p, w in zip(pauses, waits, strict=True) if p.start + w < p.stop]
        results.append(homes.ends_in_time(ends, turn))
    return results


def opens_a_turn(name, seed):
    """For us and for Silero. The sound starts with the stream, at -45 to -15 dB of full scale."""
    rng = np.random.default_rng([1, seed])
    sound = scaled(household(name, _TAKE_SECONDS * RATE, rng), 10 ** (rng.uniform(-45, -15) / 20))
    with Keeper(OURS["default --no-words"].runner()) as keeper:
        ours = any(isinstance(event, SpeechStart) for event in keeper.feed(sound))
    return ours, np.convolve(peer.voiced_frames(sound), np.ones(6)).max() == 6  # Pipecat's 0.2 s


def main():
    options = parser(__doc__)
    options.add_argument("--clips", type=int, default=60, help="of each corpus")
    args = options.parse_args()
    corpora = dev_turns(args.corpora, (*JUDGED[:2], "coffee"), args.clips)
    turns = [turn for of_corpus in corpora.values() for turn in of_corpus]
    with workers(args.jobs):
        theirs = np.mean(list(spread(partial(smart_turn, args.corpora), turns, "peer")), axis=0)
        print("Smart Turn:", dict(zip(SCENES, theirs.round(3).tolist(), strict=True)))
        for name in ("default", "lean"):
            for scene, share in homes.in_time(OURS[name], turns, args.corpora).items():
                verdict(f"{name}, {scene}", share, least=0.9)
    for name in SOUNDS:
        ours, silero = np.sum([opens_a_turn(name, seed) for seed in range(_TAKES)], axis=0)
        verdict(f"{name}: takes of {_TAKES} that open a turn (Silero: {silero})", ours, 0)


if __name__ == "__main__":
    main()
