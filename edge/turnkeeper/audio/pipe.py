"""Reads a pipe in the batches that its reader wants, and sleeps through the writes in between."""

import math
import time
from collections.abc import Callable

from turnkeeper.audio.pace import Pace
from turnkeeper.units import FRAME_SECONDS, RATE

CAPACITY = 1 << 16  # bytes
IDLE_SECONDS = 0.25  # for which a pipe may be empty before its reader is told
_EARLY_SECONDS = 0.005  # a sleep ends so long before the batch is whole: a writer's pace wavers
_STEADY_SECONDS = 0.002  # one that was so punctual is not waited for: a sleep ends so long after
_STEADY_BATCHES = 4  # for so many batches, and then its time is taken again
_BLOCKED_SECONDS = 0.0003  # a longer wait ended with a write, and so tells when writes come
_LONG_WRITE_SECONDS = 2 * FRAME_SECONDS  # a writer of more at a time has gathered enough itself


class Pipe:
    """It sleeps only on a writer that keeps a microphone's pace. A faster one is never held up."""

    def __init__(
        self, read: Callable[[int], bytes], descriptor: int, byte_rate: int, pace: Pace
    ) -> None:
        self._read, self._descriptor, self._rate, self._pace = read, descriptor, byte_rate, pace
        self._fresh = True
        self._last = 0.0  # when the last batch was whole
        self._write = 0.0  # seconds in the write that made it so, if that came in its own time
        self._steady = 0  # batches left

    def read(self, most: int) -> bytes | None:
        """The next batch. It is empty at the end, and `None` if nothing has come for a while."""
        if self._fresh:  # this takes all that was buffered with the header; later reads buffer none
            self._fresh = False
            return self._read(most)
        wanted = self._pace.begin() / RATE
        foreseen = self._sleep(wanted)
        data, write = self._gather(wanted, most)
        now, length = time.monotonic(), len(data or b"") / self._rate
        if not write and foreseen and math.isclose(length, foreseen):
            self._last, self._steady = self._last + length, self._steady - 1
            return data
        passed, self._last = now - self._last, now
        self._write = write if passed > length / 2 and write <= _LONG_WRITE_SECONDS else 0.0
        punctual = self._write and abs(passed - length) < _STEADY_SECONDS
        self._steady = _STEADY_BATCHES if punctual else 0
        return data

    def _sleep(self, wanted: float) -> float:
        """Returns how many seconds of audio there should now be, if it slept past their write."""
        foreseen = nap = 0.0
        if self._steady and self._write < wanted:
            foreseen = math.ceil(round(wanted / self._write, 6)) * self._write
            nap = foreseen + _STEADY_SECONDS
        elif 0 < 2 * self._write < wanted:
            nap = wanted - _EARLY_SECONDS
        if nap:
            self._pace.wait(self._last + min(nap, CAPACITY / 2 / self._rate) - time.monotonic())
        return foreseen

    def _gather(self, wanted: float, most: int) -> tuple[bytes | None, float]:
        """The batch, and the seconds in its last write if that was waited for."""
        data, write, overdue = b"", 0.0, self._last + wanted + FRAME_SECONDS
        enough = min(round(wanted * self._rate) or 1, most)
        while len(data) < enough and write <= _LONG_WRITE_SECONDS:
            began = time.monotonic()
            if not self._pace.wait(overdue - began if data else IDLE_SECONDS, self._descriptor):
                return data or None, 0.0
            blocked = time.monotonic() - began > _BLOCKED_SECONDS
            if not (part := self._read(most - len(data))):
                return data, 0.0
            data, write = data + part, blocked * len(part) / self._rate
        return data, write
