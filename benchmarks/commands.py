"""Every command and interface, on a small input and on one ten times as large.

The time is that of the processor, start-up and all processes included. Audio is 30 s or 300 s of
speech, and a corpus is what `label` makes of that.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import paced

from support.service import TURNKEEPER, serving
from support.sounds import write_wav

SECONDS = 30
KEEPER = """
import turnkeeper
pcm = open("talk.wav", "rb").read()[44:]
with turnkeeper.Keeper() as keeper:
    for at in range(0, len(pcm), 640):
        keeper.feed(pcm[at : at + 640])
"""
LISTENER = "import turnkeeper; list(turnkeeper.Listener('talk.wav'))"
CLIENT = """
import os, subprocess, sys, time, turnkeeper
serve = "-m turnkeeper serve --input talk.wav --socket socket --state state"
with subprocess.Popen([sys.executable, *serve.split()]):
    while not os.path.exists("socket"):
        time.sleep(0.05)
    list(turnkeeper.Client("socket"))
"""
PROGRAMS = {"Keeper": KEEPER, "Listener": LISTENER, "serve and Client": CLIENT}
GROWING = [
    "run --json talk.wav",
    "run --json -",
    "record --out takes talk.wav",
    "label talk.wav --out corpus --gap 1.5",
    "train corpus --out run --jobs 1 --cache cache",
    "evaluate corpus --split all --jobs 1 --cache cache",
    "explain talk.wav --seconds {seconds}",
    "simulate --regime IDTB --users combined --policies 1 --epochs {epochs}",
]
FIXED = ["--help", "export default --out new.bundle", "explain"]
WITH_THE_SERVICE = ["status", "record status", "serve --reload"]


def cost(command, folder):
    """Processor seconds, as a table's cell."""
    with (folder / "talk.wav").open("rb") as talk:
        child = subprocess.Popen(command, cwd=folder, stdin=talk, stdout=subprocess.DEVNULL)
        _, status, used = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    return f"{'FAILED' if child.returncode else f'{used.ru_utime + used.ru_stime:.2f} s':>10}"


def main():
    argparse.ArgumentParser(description=__doc__.splitlines()[0]).parse_args()
    with tempfile.TemporaryDirectory() as name:
        sizes = {seconds: Path(name, str(seconds)) for seconds in (SECONDS, 10 * SECONDS)}
        for seconds, folder in sizes.items():
            folder.mkdir()
            write_wav(folder / "talk.wav", paced.talk(seconds))
        for title, program in PROGRAMS.items():
            cells = (cost([sys.executable, "-c", program], folder) for folder in sizes.values())
            print(f"{title:<20}", *cells, flush=True)
        for line in GROWING:
            cells = (
                cost(TURNKEEPER + line.format(seconds=size, epochs=30 * size).split(), folder)
                for size, folder in sizes.items()
            )
            print(f"{' '.join(line.split()[:3]):<20.20}", *cells, flush=True)
        for line in FIXED:
            print(f"{line:<20.20}", cost(TURNKEEPER + line.split(), sizes[SECONDS]))
        with serving() as service:
            for line in WITH_THE_SERVICE:
                command = [*TURNKEEPER, *line.split(), "--socket", service.socket]
                print(f"{line:<20}", cost(command, sizes[SECONDS]))


if __name__ == "__main__":
    main()
