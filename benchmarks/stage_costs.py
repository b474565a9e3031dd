"""What each stage costs each time that it runs, by any clock. It needs only the board's package."""

import time
from collections import Counter
from dataclasses import replace

import numpy as np

from turnkeeper import Keeper, Model, Replay
from turnkeeper.runners.meter import BUDGETS
from turnkeeper.units import FRAME


class TimedReplay(Replay):
    """By default in processor time: wall time would include whatever else the machine is doing."""

    def __init__(self, model, clock=time.thread_time):
        super().__init__(Model(model))
        self._clock = clock
        self._times = {stage: [] for stage in BUDGETS}
        self._spent = Counter()  # by stage, in the present frame

    def open(self):
        stream = super().open()
        stages = stream.stages
        stream.stages = replace(
            stages,
            score=self._timed("models", stages.score),
            words=self._timed("words", stages.words),
            encoder=stages.encoder and self._timed("encoder", stages.encoder),
            reader=stages.reader and self._timed("transcript", stages.reader),
        )
        return stream

    def follow(self, audio, rest=0.0):
        """Each stage's p99. A `rest` before each frame leaves the caches as cold as when live."""
        with Keeper(self) as keeper:
            for frame in audio.reshape(-1, FRAME):
                if rest:
                    time.sleep(rest)
                self._spent.clear()
                started = self._clock()
                events = keeper.feed(frame)
                own = self._clock() - started - self._spent.total()
                self._times["frame"].append(own)
                self._times["event"] += [own + self._spent["models"]] * len(events)
        return {stage: np.percentile(times, 99) for stage, times in self._times.items() if times}

    def _timed(self, stage, work):
        def call(question):
            started = self._clock()
            answer = work(question)
            self._times[stage].append(spent := self._clock() - started)
            self._spent[stage] += spent
            return answer

        return call
