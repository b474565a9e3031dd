"""Speech into a real service at a microphone's pace, and its events timed from outside."""

import json
import os
import re
import sys
import threading
import time
from bisect import bisect_left
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import psutil

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from support.laws import check_laws
from support.service import events_in, serving, wait_until
from support.soundcard import soundcard
from support.sounds import scene
from turnkeeper.units import FRAME, FRAME_SECONDS, RATE

UNIT_NICE = -10
_TURNS = ["request", 2, "unfinished", 0.6, "rest", 2, "yes", 2, "phone_number", 2, "coffee", 2]


def at_the_units_priority():
    """For this process and those that it starts. It needs root."""
    os.setpriority(os.PRIO_PROCESS, 0, UNIT_NICE)


def talk(seconds):
    """Busier than any home: speech for more than half of the time."""
    return np.resize(scene(0.5, *_TURNS), round(seconds / FRAME_SECONDS) * FRAME)


def in_time(audio, chunk):
    """So many samples at a time, each when a microphone would have the last of them."""
    started = time.monotonic()
    for start in range(0, len(audio), chunk):
        part = audio[start : start + chunk]
        time.sleep(max(started + (start + len(part)) / RATE - time.monotonic(), 0))
        yield part


def family(pid):
    return [parent := psutil.Process(pid), *parent.children(recursive=True)]


def spent(pid):
    """Processor seconds and wake-ups so far, of a process, its threads and its children."""
    seconds = wakes = 0
    for process in family(pid):
        seconds += time.clock_gettime(~process.pid << 3 | 2)  # as clock_getcpuclockid(3) gives it
        for status in Path(f"/proc/{process.pid}/task").glob("*/status"):
            wakes += int(re.search(r"\nvoluntary_ctxt_switches:\s*(\d+)", status.read_text())[1])
    return np.array([seconds, wakes])


def resident(pid):
    """MB, of a process and its children."""
    return sum(process.memory_info().rss for process in family(pid)) / 1e6


def proportional(pid):
    """The same, with the pages that they share counted once."""
    parent, *children = family(pid)
    private = sum(child.memory_full_info().uss for child in children)
    return (parent.memory_info().rss + private) / 1e6


class Run:
    """With a `card`, the service hears through PortAudio. Otherwise it reads a pipe."""

    def __init__(self, service, card, chunk=FRAME):
        self.service, self._card, self._chunk = service, card, chunk
        self._written = []  # how many samples had gone into the pipe, and when
        self._lines = []  # each with the time at which it came
        self._peer = service.connect()
        self._peer.socket.settimeout(None)
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()
        time.sleep(0.5)  # a stream starts a moment after its first client

    def say(self, audio):
        if self._card:
            self._card.say(audio).wait()
            return
        for part in in_time(audio, self._chunk):
            self._written.append((self.service.fed + len(part), time.monotonic()))
            self.service.write(part)

    def finish(self):
        """The last status, with the events' count and latency. It checks the event laws.

        A `speech_start` may come out of a quiet room, and so has a figure of its own.
        """
        status, timed = self.service.status(), list(self._lines)
        self.service.process.terminate()
        self._reader.join()
        check_laws(events_in(line for line, _ in self._lines))
        self.heard = events_in(line for line, _ in timed)
        if self._card:
            event, start = (status["stages"].get(name, {}) for name in ("event", "start"))
            times = event["p50"], event["worst"], start.get("worst")
        else:
            delays, starts = [], []
            for line, at in timed:
                (starts if line["event"] == "speech_start" else delays).append(self.delay(line, at))
            times = np.median(delays or [0]), max(delays, default=0), max(starts, default=0)
        names = "median", "latest", "latest start"
        return (
            status | {"events": len(timed)} | {n: t or 0 for n, t in zip(names, times, strict=True)}
        )

    def delay(self, event, arrived):
        """From the write that completed the frame that caused it."""
        return arrived - self._written[bisect_left(self._written, (round(event["t"] * RATE),))][1]

    def _read(self):
        for line in self._peer.socket.makefile("rb"):
            self._lines.append((json.loads(line), time.monotonic()))


@contextmanager
def running(*options, microphone, chunk=FRAME, **more):
    if not microphone:
        with serving(*options, **more) as service:
            yield Run(service, None, chunk)
        return
    with soundcard() as card, serving(*options, microphone=True, env=card.env, **more) as service:
        wait_until(lambda: service.status()["microphone"]["state"] == "listening")
        yield Run(service, card)


def sheds(status):
    counts = {name: stage.get("sheds") for name, stage in status["stages"].items()}
    return ", ".join(f"{name} {count}" for name, count in counts.items() if count) or "nothing"
