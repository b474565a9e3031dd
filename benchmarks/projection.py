"""What the live path would do on a Raspberry Pi. These are projections: no board is involved.

    sudo python benchmarks/projection.py [--seconds 40]

First the stages' processor times are multiplied by each board's slow-down against a Xeon, and
by this machine's lead over that Xeon. Then the whole service, recogniser included, runs under a CPU
quota worth one of that board's four cores.
"""

import argparse
import statistics
import sys
import time
from dataclasses import replace

import numpy as np
import paced
import peer
from stage_costs import TimedReplay

from support.container import own_cgroups
from support.service import TURNKEEPER
from support.sounds import scene, sound
from turnkeeper import Keeper, Model, Replay
from turnkeeper.runners.meter import BUDGETS
from turnkeeper.units import FRAME_SECONDS, RATE
from turnkeeper.words.reading import Reading

# The slow end of what public benchmarks give for one core, against a 2.6 GHz Xeon.
SLOW_DOWNS = {"Pi 5": 2.5, "Pi 4": 5, "Pi 3B+": 11, "Zero 2 W": 15}
XEON_SMART_TURN_SECONDS = 0.056  # one decision there, which places this machine on the same scale
PROMISED = {"default": "Pi 4", "lean": "Zero 2 W"}
QUOTA_MICROSECONDS = 1000  # the kernel's least, so that the processor is shared out finely


def lead_over_the_xeon():
    def timed():
        started = time.thread_time()
        peer.decide(audio)
        return time.thread_time() - started

    audio = paced.talk(8)[: 8 * RATE]
    return XEON_SMART_TURN_SECONDS / statistics.median(timed() for _ in range(15))


def project(model, lead, seconds):
    """Returns whether the promised board keeps every budget."""
    p99 = TimedReplay(model).follow(paced.talk(seconds), rest=FRAME_SECONDS)
    print(f"\n{model + ', p99 in ms':<26}", *(f"{stage:>8}" for stage in p99))
    print(f"{'budget':<26}", *(f"{BUDGETS[stage] * 1000:8.0f}" for stage in p99))
    promised, missed = PROMISED[model], {}
    rows = {"here": 1, f"{promised}, no lead": SLOW_DOWNS[promised]}
    rows |= {board: lead * slower for board, slower in SLOW_DOWNS.items()}
    for board, factor in rows.items():
        missed[board] = [stage for stage in p99 if p99[stage] * factor > BUDGETS[stage]]
        print(
            f"{f'{board} (x{factor:.1f})':<26}",
            *(f"{here * factor * 1000:8.2f}" for here in p99.values()),
            "MISSES " + ", ".join(missed[board]) if missed[board] else "",
        )
    return not missed[promised]


def last_passage(model, audio):
    """What the engine asks the reader at the end of this speech, had nothing been read before."""
    asked = []
    model.reader = lambda passage: asked.append(passage) or Reading()
    with Keeper(Replay(model)) as keeper:
        keeper.feed(scene(0.5, audio, 2))
    return replace(asked[-1], audio=scene(0.16, audio, 0.128))


def transcripts(lead):
    """Returns whether a Pi 4 reads a turn of 4 s in time. Before each, the caches go cold."""
    print()
    factor, speech, kept = lead * SLOW_DOWNS["Pi 4"], sound("long"), True
    order = np.concatenate([sound("coffee"), sound("request")])  # a near miss, which is searched
    for name, audio, domain in (
        ("one word", sound("stop"), None),
        ("a turn of 4 s", speech[: 4 * RATE], None),
        ("a turn of 4 s, with `coffee`", order[: 4 * RATE], "coffee"),
        ("a turn of 6 s", speech[: 6 * RATE], None),
    ):
        model, times = Model(domain=domain), []
        reader, passage = model.reader, last_passage(model, audio)
        for _ in range(9):
            np.ones(2**23).sum()
            started = time.thread_time()
            reader(passage)
            times.append(time.thread_time() - started)
        here = statistics.median(times)
        kept &= len(audio) > 4 * RATE or here * factor <= BUDGETS["transcript"]
        print(
            f"the transcript of {name}: {here * 1000:.1f} ms here, {here * factor * 1000:.0f} ms "
            f"on a Pi 4, of a lag of {passage.lag * FRAME_SECONDS * 1000:.0f} ms"
        )
    return kept


def limit(group, period):
    """In either version of the kernel's control groups."""
    if (group / "cpu.max").exists():
        (group / "cpu.max").write_text(f"{QUOTA_MICROSECONDS} {period}")
    else:
        (group / "cpu.cfs_period_us").write_text(str(period))
        (group / "cpu.cfs_quota_us").write_text(str(QUOTA_MICROSECONDS))


def under_quota(model, lead, seconds):
    """Returns whether it kept up with the audio, and kept the event laws."""
    factor = lead * SLOW_DOWNS[PROMISED[model]]
    with (
        own_cgroups(("/sys/fs/cgroup/cpu", "/sys/fs/cgroup")) as ((group,), joined),
        paced.running("--model", model, microphone=False, program=[*joined, *TURNKEEPER]) as run,
    ):
        limit(group, round(QUOTA_MICROSECONDS * factor))
        run.say(paced.talk(seconds))
        result = run.finish()
    behind = max(len(paced.talk(seconds)) / RATE - result["t"], 0)
    print(
        f"{model} on {1 / factor:.1%} of a core (one core of a {PROMISED[model]}): "
        f"{result['turns']} turns, {behind:.2f} s behind at the end, shed {paced.sheds(result)}, "
        f"events p50 {result['median'] * 1000:.0f} ms, latest {result['latest'] * 1000:.0f} ms"
    )
    return behind < 0.1


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seconds", type=float, default=35, help="of each of the four runs")
    seconds = parser.parse_args().seconds
    paced.at_the_units_priority()
    lead = lead_over_the_xeon()
    print(f"this machine is {lead:.2f} times as fast as the Xeon")
    kept = [project(model, lead, seconds) for model in PROMISED] + [transcripts(lead)]
    print()
    kept += [under_quota(model, lead, seconds) for model in PROMISED]
    return int(not all(kept))


if __name__ == "__main__":
    sys.exit(main())
