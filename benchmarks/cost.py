"""CPU, memory, size and start-up, beside Silero and Smart Turn in the same run.

Audio goes in as it does live, 32 ms at a time. Each clip is given to every system in turn, so
that a change in the machine's load meets them all alike.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import peer
import psutil
from common import OURS, dev_turns, parser, verdict

from turnkeeper import Keeper
from turnkeeper.audio.pcm import to_pcm16
from turnkeeper.features.prosody import TurnProsody
from turnkeeper.features.row import WORDS, Row
from turnkeeper.models.bundle import Bundle, write_bundle
from turnkeeper.models.encoder import WINDOW_FRAMES
from turnkeeper.units import FRAME, RATE
from turnkeeper_export.work import ModelName

PEER, SILERO = "Silero + Smart Turn", "Silero alone"
SYSTEMS = OURS | {"lean --no-words": ModelName("lean", words=False)}
CPU_TARGETS = [
    ("default --no-words", PEER, 0.5),
    ("default", PEER, 1.5),
    ("lean --no-words", SILERO, 1),
    ("lean", SILERO, 4.5),
]
RESIDENT_MB = {"default": 220, "default --no-words": 120}
# The live path in a process of its own. It reports when it is ready, and after each stretch.
LIVE = """
import json, sys, turnkeeper
pcm = open(sys.argv[1], "rb").read()
with turnkeeper.Keeper(**json.loads(sys.argv[2])) as keeper:
    print(flush=True)
    for line in sys.stdin:
        while keeper.t < float(line):
            for start in range(0, len(pcm), 1024):
                keeper.feed(pcm[start : start + 1024])
        print(flush=True)
"""


def main():
    options = parser(__doc__)
    options.add_argument("--clips", type=int, default=60, help="of each corpus")
    options.add_argument("--hours", type=float, default=0, help="also replay for this long")
    args = options.parse_args()
    corpora = dev_turns(args.corpora, most=args.clips)
    clips = {name: [turn.samples() for turn in turns] for name, turns in corpora.items()}
    quiet = np.random.default_rng(0).normal(0, 5e-4, (5, 60 * RATE)).astype(np.float32)
    _cpu(clips, list(quiet))
    _decision([clip for of_corpus in clips.values() for clip in of_corpus[:20]])
    with tempfile.TemporaryDirectory() as folder:
        speech = Path(folder) / "speech.pcm"
        speech.write_bytes(to_pcm16(np.concatenate(clips["learners"][:10])))
        _footprint(speech, args.hours)
        for name in ("default", "lean"):
            bundle, path = Bundle.open(name), Path(folder) / name
            write_bundle(path, bundle.manifest, bundle.contents())
            verdict(f"{name} as a bundle file, MB", path.stat().st_size / 1e6, 60)


def _cpu(clips, quiet):
    runners = {name: model.runner() for name, model in SYSTEMS.items()}
    costs = {name: _per_second(audio, runners) for name, audio in clips.items()}
    mean = {name: np.mean([cost[name] for cost in costs.values()]) for name in costs["calls"]}
    costs |= {"mean": mean, "quiet room": _per_second(quiet, runners)}
    print(f"{'CPU ms per second':<22}", *(f"{name:>10}" for name in costs))
    for system in mean:
        print(f"{system:<22}", *(f"{1000 * cost[system]:10.2f}" for cost in costs.values()))
    for ours, theirs, most in CPU_TARGETS:
        verdict(f"{ours}, over {theirs}", mean[ours] / mean[theirs], most)
    still = costs["quiet room"]
    verdict("default --no-words in a quiet room", still["default --no-words"] / still[PEER], 0.5)


def _per_second(clips, runners):
    def follow(runner, pcm):
        with Keeper(runner) as keeper:
            for start in range(0, len(pcm), 2 * FRAME):
                keeper.feed(pcm[start : start + 2 * FRAME])

    def costs(clip):
        pcm = to_pcm16(clip)
        theirs = {PEER: _timed(peer.follow, clip), SILERO: _timed(peer.voiced_frames, clip)}
        return theirs | {name: _timed(follow, runner, pcm) for name, runner in runners.items()}

    costs(clips[0])  # loads every model
    spent, seconds = [costs(clip) for clip in clips], sum(map(len, clips)) / RATE
    return {name: sum(cost[name] for cost in spent) / seconds for name in spent[0]}


def _timed(work, *arguments):
    started = time.process_time()
    work(*arguments)
    return time.process_time() - started


def _decision(clips):
    """At our longest window. Smart Turn's is always 8 s."""
    model = OURS["default"].runner().model

    def decide(audio):
        sound = np.array(TurnProsody().at_pause(audio), np.float32)
        model.score(Row(sound, np.zeros(len(WORDS), np.float32), model.encoder(audio).features))

    windows = [np.resize(clip[RATE // 2 :], WINDOW_FRAMES * FRAME) for clip in clips]
    ours, theirs = np.median([(_timed(decide, w), _timed(peer.decide, w)) for w in windows], 0)
    print(f"\nOne decision: {1000 * ours:.1f} ms; Smart Turn's {1000 * theirs:.1f} ms")
    verdict("one decision, over Smart Turn's", ours / theirs, 1 / 3)


def _footprint(speech, hours):
    print()
    for name, model in SYSTEMS.items():
        settings = {"model": model.source, "words": model.words}
        ready, (resident,) = _resident(speech, settings | {"live": True}, [60])
        verdict(f"{name}: seconds until it listens", ready, 1)
        verdict(f"{name}: MB resident", resident, RESIDENT_MB.get(name, 180))
    if hours:
        _, (early, late) = _resident(speech, {}, [600, 3600 * hours])
        verdict(f"MB after {hours:g} hours, less {early:.1f} after ten minutes", late - early, 1)


def _resident(speech, settings, stops):
    """Seconds to start, and the MB of all processes after each of `stops` seconds of audio."""
    started, sizes = time.monotonic(), []
    command = [sys.executable, "-c", LIVE, speech, json.dumps(settings)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        child.stdout.readline()
        ready, parent = time.monotonic() - started, psutil.Process(child.pid)
        for stop in stops:
            child.stdin.write(b"%d\n" % stop)
            child.stdin.flush()
            child.stdout.readline()
            sizes.append(sum(p.memory_info().rss for p in (parent, *parent.children())) / 1e6)
    return ready, sizes


if __name__ == "__main__":
    main()
