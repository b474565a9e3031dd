"""How well `interrupt` works while the device talks, in simulated rooms.

    python benchmarks/interruptions.py CORPORA

Needs the `echo` and `export` extras, huggingface-hub, piper-tts and espeak-ng. The sound goes
through the real echo canceller and engine, and each minute starts with a canceller that has learnt
nothing. The rooms, people and synthetic voices are those that training and tuning never heard.
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np

from turnkeeper import Keeper
from turnkeeper.models.model import Model
from turnkeeper.runners.replay import Replay
from turnkeeper.units import RATE
from turnkeeper_export.synthetic.overlaps import HEARD, INTERRUPTING, TRIAL, Home, Session, Talker

DEVICES = {
    "echo as loud as the person": Talker(0),
    "echo 10 dB louder": Talker(10),
    "as loud; distortion, two clocks": Talker(0, cheap=True),
    "the same; volume and delay jump every 20 s": Talker(0, cheap=True, upset=True),
    "a microphone that leaves no echo": Talker(None),
}


def interrupts(runner: Replay, session: Session) -> list[float]:
    """The device never stops, and is ready to be interrupted again just before each sound."""
    times = []
    edges = range(TRIAL * RATE - RATE // 4, len(session.microphone), TRIAL * RATE)
    with Keeper(runner, echo_cancelled=True) as keeper:
        for part in map(slice, [0, *edges], [*edges, None]):
            if not keeper.engine.speaking:
                keeper.reset()
                keeper.speaking_started()
            played = None if session.reference is None else session.reference[part]
            events = keeper.feed(session.microphone[part], reference=played)
            times += [event.t for event in events if event.event == "interrupt"]
    return times


def report(delays: dict[str, list[float]]) -> None:
    for kind, taken in sorted(delays.items(), key=lambda item: (item[0] not in INTERRUPTING, item)):
        soon, ever = np.mean(np.less_equal(taken, 0.6)), np.mean(np.isfinite(taken))
        outcome = f"{1 - ever:6.1%} ignored"
        if kind in INTERRUPTING:
            outcome = f"{soon:6.1%} caught within 0.6 s, {ever:6.1%} at all"
        print(f"  {kind:<24} n={len(taken):<4} {outcome}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--split", choices=("train", "dev"), default="dev")
    parser.add_argument("--alone", type=int, default=10, help="minutes of the device alone")
    parser.add_argument("--together", type=int, default=12, help="minutes with a person")
    parser.add_argument("--model", default="default")
    parser.add_argument("--no-words", action="store_true")
    args = parser.parse_args()
    home, runner = (
        Home(args.corpora, args.split),
        Replay(Model(args.model, words=not args.no_words)),
    )
    overall = defaultdict(list)
    for seed, (name, device) in enumerate(DEVICES.items(), 1):
        rng, false, delays = np.random.default_rng(seed), 0, defaultdict(list)
        minutes = 0 if device.echo_db is None else args.alone
        for alone in [True] * minutes + [False] * args.together:
            session = home.session(device, 60, alone, rng)
            times = interrupts(runner, session)
            false += len(times) if alone else 0
            for onset, kind in session.sounds:
                after = [time - onset for time in times if onset < time < onset + HEARD + 1]
                delay = min(after, default=np.inf)
                overall[kind].append(delay)
                if kind == "speech":
                    delays[kind].append(delay)
                elif kind not in INTERRUPTING:
                    delays["all that should not"].append(delay)
        print(f"{name}: {false} false in {minutes} minutes")
        report(delays)
    print("all together:")
    report(overall)


if __name__ == "__main__":
    main()
