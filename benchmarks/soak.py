"""The service's memory over an hour of live speech, with clients that come and go, and reloads.

sudo python benchmarks/soak.py [--minutes 60]
"""

import argparse
import sys

import paced
import psutil

from turnkeeper import Client

SETTLED_MINUTES = 10  # the ring buffer, the timings and the allocator have filled by then
RELOAD_MINUTES = 5
GROWTH_MB = 3.0  # allowed between the first settled quarter and the last


def use(pid):
    """Of the service and its recogniser together."""
    both = [service := psutil.Process(pid), *service.children()]
    times = service.cpu_times()
    return (
        sum(process.memory_info().rss for process in both) / 2**20,
        sum(process.num_fds() for process in both),
        sum(process.num_threads() for process in both),
        times.children_user + times.children_system + sum(sum(p.cpu_times()[:2]) for p in both),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--minutes", type=int, default=60)
    minutes = max(parser.parse_args().minutes, SETTLED_MINUTES + 4)
    paced.at_the_units_priority()
    audio, memory = paced.talk(60), []
    print("minute      MB  files  threads  CPU s")
    with paced.running(microphone=True) as run:
        for minute in range(1, minutes + 1):
            wants = "both" if minute % 2 else "turns"  # audio gathers only in the second case
            with Client(run.service.socket, audio=wants) as client:
                client.expect("number")
                if minute % RELOAD_MINUTES == 0:
                    client.reload()
                run.say(audio)
                megabytes, files, threads, seconds = use(run.service.process.pid)
            memory.append(megabytes)
            print(
                f"{minute:>6} {megabytes:>7.1f} {files:>6} {threads:>8} {seconds:>6.1f}", flush=True
            )
        result = run.finish()
    settled = memory[SETTLED_MINUTES:]
    quarter = len(settled) // 4
    growth = max(settled[-quarter:]) - max(settled[:quarter])
    print(
        f"{result['turns']} turns, {result['lost_seconds']:g} s lost, shed {paced.sheds(result)}; "
        f"events p99 {result['stages']['event']['p99'] * 1000:.1f} ms, "
        f"latest {result['latest'] * 1000:.1f} ms, "
        f"latest start {result['latest start'] * 1000:.1f} ms; memory {growth:+.1f} MB"
    )
    return int(growth > GROWTH_MB or result["lost_seconds"] > 0)


if __name__ == "__main__":
    sys.exit(main())
