"""The microphone, as blocks of 16 kHz mono that say what was lost before them."""

import math
import time
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from turnkeeper.audio.devices import DeviceLost, Stream, buffer_length, list_devices
from turnkeeper.audio.pace import Pace
from turnkeeper.audio.pcm import Converter
from turnkeeper.audio.stall import STALL_SECONDS
from turnkeeper.units import RATE, Samples

__all__ = ["Block", "DeviceLost", "Microphone", "list_devices"]

WAKE_SECONDS = 4.0  # a sound server takes up to 2 s to wake a suspended source
BACKLOG_SECONDS = 10.0  # audio kept for a reader that is behind; later audio is counted as lost
_OVERDUE_SECONDS = 0.1  # a batch that is so late is given up on, and what has come is heard
_CONTINUE, _OVERFLOW = 0, 2  # PortAudio's paContinue and paInputOverflow


@dataclass(frozen=True, slots=True)
class Block:
    samples: Samples
    lost: int  # samples dropped just before these
    captured: float  # time.monotonic() when the last of them came from the device


class Microphone:
    """The input whose name contains `name`, or the default one.

        with Microphone("usb") as microphone:
            for block in microphone: ...

    Entering and iterating raise `DeviceLost`; the same object can then be entered again.
    With a `pace`, the blocks come in its batches.
    """

    def __init__(self, name: str | None = None, pace: Pace | None = None) -> None:
        self.name = name
        self.stream: Stream | None = None
        self._pace = pace or Pace()

    def __enter__(self) -> Self:
        self._capture = _Capture(self._pace)  # a new one, in case an abandoned stream wakes up
        stream = Stream(self.name, "input", self._capture.callback)
        self._converter = Converter(stream.rate, channels=stream.channels)
        self._first = True
        self._capture.rate = stream.rate
        stream.start()
        self._lost_at = time.monotonic() + WAKE_SECONDS  # unless a block comes first
        self.stream = stream
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def waiting(self) -> int:
        """How many more blocks have come already."""
        return len(self._capture.queue)

    def close(self) -> None:
        """Release the device. An iteration in another thread ends."""
        stream, self.stream = self.stream, None
        if stream:
            self._pace.ring()
            stream.close()

    def __iter__(self) -> Iterator[Block]:
        while stream := self.stream:
            if not self._capture.queue:
                self._gather(stream)
                continue
            data, count, lost, captured = self._capture.queue.popleft()
            self._lost_at = captured + STALL_SECONDS
            samples = self._converter.convert(np.frombuffer(data, np.float32))
            if self._first:  # silence in place of what a change of rate holds back: blocks must
                short = max(count * RATE // stream.rate - len(samples), 0)  # end where frames do
                samples, self._first = np.pad(samples, (short, 0)), False
            yield Block(samples, round(lost * RATE / stream.rate), captured)

    def _gather(self, stream: Stream) -> None:
        capture, wanted = self._capture, self._pace.begin()
        capture.enough = max(wanted * stream.rate / RATE / buffer_length(stream.rate, "input"), 1)
        if len(capture.queue) < capture.enough:
            self._pace.wait(wanted / RATE + _OVERDUE_SECONDS)
        if not capture.queue and self.stream and time.monotonic() > self._lost_at:
            raise DeviceLost(
                f"the microphone '{stream.device.name}' stopped: it is unplugged or stalled"
            )


class _Capture:
    """What runs on PortAudio's thread: it only stamps and queues, and rings once it has enough."""

    def __init__(self, pace: Pace) -> None:
        self.queue: deque[tuple[bytes, int, int, float]] = deque()
        self.rate = RATE
        self.enough = math.inf  # blocks
        self._pace = pace
        self._previous = time.monotonic()
        self._lost = 0  # samples, in whole blocks

    def callback(self, data: bytes, count: int, _times: object, status: int) -> tuple[None, int]:
        now, queue = time.monotonic(), self.queue
        if status & _OVERFLOW:  # PortAudio does not say how much, so the clock has to
            self._lost += count * max(round((now - self._previous) * self.rate / count) - 1, 1)
        self._previous = now
        if len(queue) * count < BACKLOG_SECONDS * self.rate:
            queue.append((data, count, self._lost, now))
            self._lost = 0
        else:
            self._lost += count
        if len(queue) >= self.enough:
            self.enough = math.inf
            self._pace.ring()
        return None, _CONTINUE
