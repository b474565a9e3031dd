"""What the running service costs at a microphone's pace, beside Silero and Smart Turn.

Each system is a program of its own, and is measured from outside with all its processes and
threads. They run one after the other, on the same audio, and a client reads the service's events.
"""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from itertools import chain, product
from pathlib import Path

import numpy as np
import paced
from common import dev_turns, parser, verdict

from support.service import ENDLESS_WAV
from support.soundcard import soundcard
from support.sounds import silence
from turnkeeper import Keeper
from turnkeeper.audio.pcm import to_pcm16
from turnkeeper.runners.meter import BUDGETS
from turnkeeper.units import FRAME, RATE

PEER = "Silero + Smart Turn"
OURS = {
    "default": {},
    "default --no-words": {"words": False},
    "lean": {"model": "lean"},
    "lean --no-words": {"model": "lean", "words": False},
}
PROGRAMS = (PEER, "reading", "Listener", "Pipecat")  # as `live_loops.py` runs them
TARGETS = {  # of the peer's CPU
    ("quiet", "default"): 0.25,
    ("quiet", "default --no-words"): 0.25,
    ("speech", "default"): 1.0,
    ("speech", "default --no-words"): 0.5,
}
SETTLE_SECONDS = 2


def speech(corpora, seconds):
    """Clips of the three corpora in turn, joined. Each has 2.5 s of silence around its speech."""
    clips = []
    for turn in chain(*zip(*dev_turns(corpora, most=24).values(), strict=True)):
        if sum(map(len, clips)) < seconds * RATE:
            clips.append(turn.samples())
    audio = np.concatenate(clips)
    return np.pad(audio, (0, -len(audio) % FRAME))


@contextmanager
def program(name, microphone, chunk):
    """Gives its process, and how to say something to it."""
    command = [sys.executable, Path(__file__).with_name("live_loops.py"), name]
    with ExitStack() as stack:
        card = stack.enter_context(soundcard()) if microphone else None
        pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
        more = {"stderr": subprocess.DEVNULL, "bufsize": 0, "env": card and card.env}
        child = subprocess.Popen([*command, *["microphone"] * microphone], **pipes, **more)
        stack.enter_context(child)
        stack.callback(child.kill)
        child.stdout.readline()
        child.stdin.write(ENDLESS_WAV if name == "Listener" else b"")

        def say(audio):
            if card:
                card.say(audio).wait()
            else:
                for part in paced.in_time(audio, chunk):
                    child.stdin.write(to_pcm16(part))

        yield child, say


def cost(process, say, audio):
    """CPU in ms, and wake-ups, for each second."""
    say(settling())
    before, started = paced.spent(process.pid), time.monotonic()
    say(audio)
    cpu, wakes = (paced.spent(process.pid) - before) / (time.monotonic() - started)
    return {"cpu": 1000 * cpu, "wakes": wakes}


def settling():
    return silence(SETTLE_SECONDS * 1.024, seed=1)


def measure(system, audio, microphone, chunk):
    if system in PROGRAMS:
        with program(system, microphone, chunk) as (process, say):
            return cost(process, say, audio)
    settings = OURS[system]
    options = ["--model", *system.split()]
    with paced.running(*options, microphone=microphone, chunk=chunk) as run:
        figures = cost(run.service.process, run.say, audio)
        figures["MB"] = paced.resident(run.service.process.pid)
        figures |= run.finish()
    if not microphone:
        with Keeper(**settings) as keeper:
            replayed = keeper.feed(to_pcm16(np.concatenate((settling(), audio))))
        figures["as replay"] = run.heard == [event.to_dict() for event in replayed]
    return figures


def row(system, figures, peers):
    line = f"{system:<20} {figures['cpu']:8.1f} {figures['cpu'] / peers:8.2f}"
    line += f" {figures['wakes']:8.0f}"
    if "MB" in figures:
        line += f" {figures['MB']:5.0f}"
    if figures.get("events"):
        times = (f"{1000 * figures[key]:7.0f}" for key in ("median", "latest", "latest start"))
        same = {True: "yes", False: "NO", None: ""}[figures.get("as replay")]
        line += f" {figures['events']:7} {' '.join(times)} {same:>9}  {paced.sheds(figures)}"
    return line


def main():
    options = parser(__doc__)
    options.add_argument("--seconds", type=float, default=90, help="of speech; a third of quiet")
    options.add_argument("--chunk", type=int, default=32, help="ms in each write to the pipe")
    options.add_argument("--inputs", nargs="+", default=["pipe", "card"])
    options.add_argument("--scenes", nargs="+", default=["quiet", "speech"])
    options.add_argument("--systems", nargs="+", default=list(OURS), help=f"or {PROGRAMS[1:]}")
    options.add_argument("--together", action="store_true", help="run the systems side by side")
    args = options.parse_args()
    scenes = {"quiet": silence(args.seconds / 3), "speech": speech(args.corpora, args.seconds)}
    systems, checks = [PEER, *args.systems], []
    for source, scene in product(args.inputs, args.scenes):
        with ThreadPoolExecutor(len(systems) if args.together else 1) as threads:
            how = scenes[scene], source == "card", args.chunk * RATE // 1000
            runs = {system: threads.submit(measure, system, *how) for system in systems}
        results = {system: run.result() for system, run in runs.items()}
        print(
            f"\n{f'{source}, {scene}':<20} CPU ms/s  of peer  wakes/s    MB  events  p50 ms  "
            "latest   start as replay  shed"
        )
        for system, figures in results.items():
            print(row(system, figures, peers := results[PEER]["cpu"]), flush=True)
            label = f"{source}, {scene}, {system}"
            if most := TARGETS.get((scene, system)):
                checks.append((f"{label}: of the peer's CPU", figures["cpu"] / peers, most))
            if figures.get("events"):
                checks.append((f"{label}: latest event, s", figures["latest"], BUDGETS["event"]))
                checks.append(
                    (f"{label}: latest start, s", figures["latest start"], BUDGETS["start"])
                )
    print()
    for check in checks:
        verdict(*check)


if __name__ == "__main__":
    main()
