"""Each stage's budget, and how it has fared against it. Memory is fixed."""

import time
from collections import deque
from typing import Any

from turnkeeper.units import FRAME_SECONDS

BUDGETS = {  # seconds
    "frame": FRAME_SECONDS / 2,  # voice activity, features and the state machine
    "models": 0.010,  # the SVMs and the tree
    "encoder": 0.100,  # from the question to its answer
    "words": 0.100,
    "transcript": 0.350,  # the reader's
    "event": 0.050,  # from a frame's capture to its event
    "start": 0.150,  # the same, for a `speech_start` out of a quiet room
}
SHEDDABLE = ("transcript", "words", "encoder", "models")  # in the order in which they go
_FADE = 0.85  # what is left of a slow run, for each one since
_KEPT = 4096  # newest timings of a stage, for percentiles


class Timing:
    def __init__(self, budget: float) -> None:
        self.budget = budget
        self.count = self.over = 0
        self.worst = self.lately = 0.0  # the slowest run ever, and of the last few
        self._recent: deque[float] = deque(maxlen=_KEPT)

    def add(self, seconds: float, runs: int = 1) -> None:
        self._recent.append(seconds)
        self.count += runs
        self.over += runs * (seconds > self.budget)
        self.lately = max(seconds, _FADE * self.lately)
        if seconds > self.worst:
            self.worst = seconds

    def summary(self) -> dict[str, Any]:
        ordered = sorted(self._recent)
        times = {
            "p50": ordered[len(ordered) // 2] if ordered else None,
            "p99": ordered[len(ordered) * 99 // 100] if ordered else None,
            "worst": self.worst if ordered else None,
        }
        rounded = {name: value and round(value, 6) for name, value in times.items()}
        return {"budget": self.budget, "count": self.count, "over": self.over, **rounded}


class Meter:
    """Shared by a runner's streams. Whoever feeds them adds the "frame" and "event" timings:

    with meter:
        events = keeper.feed(samples, captured)
    ...
    meter.delivered(captured, out_of_quiet=False)  # for each event
    """

    def __init__(self) -> None:
        self.timings = {stage: Timing(budget) for stage, budget in BUDGETS.items()}
        self.missed = dict.fromkeys(SHEDDABLE, 0)  # answers that did not come by their deadline
        self.skipped = dict.fromkeys(SHEDDABLE, 0)  # questions not asked: the stage was shed
        self.sheds = dict.fromkeys(SHEDDABLE, 0)
        self.recoveries = dict.fromkeys(SHEDDABLE, 0)
        self.frames = 0
        self.waited = 0.0  # seconds that the engine has spent waiting for other stages
        self._entered = (0.0, 0)

    def __enter__(self) -> None:
        self._entered = (time.monotonic() - self.waited, self.frames)

    def __exit__(self, *_: object) -> None:
        started, frames = self._entered
        if count := self.frames - frames:
            self.timings["frame"].add((time.monotonic() - self.waited - started) / count, count)

    def delivered(self, captured: float, out_of_quiet: bool) -> None:
        """An event of the frame captured at that `time.monotonic()` has just gone out."""
        self.timings["start" if out_of_quiet else "event"].add(time.monotonic() - captured)

    def summary(self) -> dict[str, dict[str, Any]]:
        """By stage, for JSON. Times are seconds, and `None` for a stage that has not run."""
        stages = {stage: timing.summary() for stage, timing in self.timings.items()}
        for stage in SHEDDABLE:
            stages[stage] |= {
                "missed": self.missed[stage],
                "skipped": self.skipped[stage],
                "sheds": self.sheds[stage],
                "recoveries": self.recoveries[stage],
            }
        return stages
