"""The loudspeaker, and what it played as the reference for echo cancellation."""

import threading
import time
from bisect import bisect_right
from collections import deque
from math import ceil
from statistics import median_low
from typing import Self

import numpy as np

from turnkeeper.audio.devices import DeviceLost, Stream
from turnkeeper.audio.microphone import BACKLOG_SECONDS, WAKE_SECONDS, Block
from turnkeeper.audio.resampler import Resampler
from turnkeeper.errors import TurnkeeperError
from turnkeeper.units import RATE, Samples

MOST_QUEUED_SECONDS = 600  # 38 MB
MOST_SOUNDS = 100_000  # that much in pieces of 6 ms; each costs 200 bytes more
LEAD = round(0.032 * RATE)  # the reference's head start: a canceller cannot take one that lags
SLIP = round(0.024 * RATE)  # less than the lead; past it the two devices are lined up again
SLIP_BLOCKS = 32  # half a second of evidence, so that one late callback moves nothing


class Speaker:
    """The output whose name contains `name`, or the default one. No method blocks.

    It plays silence between sounds, which keeps the delay from loudspeaker to microphone the same
    from one to the next: the canceller has to learn that delay again whenever it changes.
    """

    def __init__(self, name: str | None = None) -> None:
        self.name = name
        self.stream: Stream | None = None
        self._track = Track()

    def __enter__(self) -> Self:
        self._track = Track()
        stream = Stream(self.name, "output", self._callback)
        self._resampler = Resampler(RATE, stream.rate) if stream.rate != RATE else None
        self._rate, self._channels = stream.rate, stream.channels
        self._ready = np.zeros(0, np.float32)
        stream.start()
        self.stream = stream
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        stream, self.stream = self.stream, None
        if stream:
            stream.close()

    @property
    def working(self) -> bool:
        """False when closed, unplugged or stalled. Close it and enter it again to recover."""
        return bool(self.stream) and time.monotonic() - self._track.taken_at < WAKE_SECONDS

    @property
    def sounding(self) -> bool:
        return self._track.queued > 0 and self.working

    def play(self, samples: Samples) -> None:
        """Play these after whatever is queued."""
        if not self.working:
            raise DeviceLost("the speaker is closed, unplugged or stalled")
        self._track.append(samples)

    def stop(self) -> None:
        """Drop what is queued."""
        self._track.cut()

    def reference(self, block: Block) -> Samples:
        """What to cancel from a block of the microphone. Ask for every block, in order."""
        return self._track.reference(block)

    def _callback(self, _data: None, count: int, _times: object, _status: int) -> tuple[bytes, int]:
        while len(self._ready) < count:
            wanted = ceil((count - len(self._ready)) * RATE / self._rate)
            more = self._track.take(wanted, time.monotonic())
            if self._resampler:
                more = self._resampler.push(more)
            self._ready = np.concatenate((self._ready, more))
        samples, self._ready = self._ready[:count], self._ready[count:]
        return samples.clip(-1, 1).repeat(self._channels).tobytes(), 0  # paContinue


class Track:
    """Sounds on one line of samples, which the card reads and the reference reads just ahead."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._sounds: list[tuple[int, Samples]] = []  # each with its start, in order
        self._end = 0
        self._taken = 0
        self.taken_at = time.monotonic()
        self._referenced = 0
        self._slips: deque[int] = deque(maxlen=SLIP_BLOCKS)

    @property
    def queued(self) -> int:
        return max(self._end - self._taken, 0)

    def append(self, samples: Samples) -> None:
        if self.queued + len(samples) > MOST_QUEUED_SECONDS * RATE:
            raise TurnkeeperError(f"at most {MOST_QUEUED_SECONDS} s of sound can wait to be played")
        with self._lock:
            del self._sounds[: self._index(self._taken - round(BACKLOG_SECONDS * RATE))]
            if len(self._sounds) >= MOST_SOUNDS:
                raise TurnkeeperError(
                    f"at most {MOST_SOUNDS} pieces of sound can wait to be played"
                )
            # A new sound starts where neither reader has been. One that is under way has no gaps.
            start = self._end if self.queued else max(self._taken + LEAD, self._referenced)
            self._sounds.append((start, samples))
            self._end = start + len(samples)

    def cut(self) -> None:
        with self._lock:
            end = self._end = min(self._end, self._taken)
            self._sounds = [(at, sound[: end - at]) for at, sound in self._sounds if at < end]

    def take(self, count: int, now: float) -> Samples:
        """The next samples for the card."""
        with self._lock:
            self._taken, self.taken_at = self._taken + count, now
            return self._before(self._taken, count)

    def reference(self, block: Block) -> Samples:
        with self._lock:
            self._referenced += block.lost + len(block.samples)
            due = self._taken + round((block.captured - self.taken_at) * RATE) + LEAD
            self._slips.append(due - self._referenced)
            if abs(slip := median_low(self._slips)) > SLIP:  # at the start, or two clocks' drift
                self._referenced += slip
                self._slips = deque((each - slip for each in self._slips), SLIP_BLOCKS)
            return self._before(self._referenced, len(block.samples))

    def _index(self, position: int) -> int:
        """Of the last sound that starts by `position`."""
        return max(bisect_right(self._sounds, position, key=lambda sound: sound[0]) - 1, 0)

    def _before(self, end: int, count: int) -> Samples:
        start, samples = end - count, np.zeros(count, np.float32)
        for at, sound in self._sounds[self._index(start) : self._index(end) + 1]:
            part = sound[max(start - at, 0) : max(end - at, 0)]
            samples[max(at - start, 0) :][: len(part)] = part
        return samples
