"""The microphone, as blocks of 16 kHz mono that say what was lost before them."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from queue import Empty, SimpleQueue
from typing import Self

import numpy as np

from turnkeeper.audio.devices import BUFFER_SECONDS, DeviceLost, Stream, list_devices
from turnkeeper.audio.pcm import Converter
from turnkeeper.audio.stall import STALL_SECONDS
from turnkeeper.units import RATE, Samples

__all__ = ["Block", "DeviceLost", "Microphone", "list_devices"]

WAKE_SECONDS = 4.0  # a sound server takes up to 2 s to wake a suspended source
BACKLOG_SECONDS = 10.0  # audio kept for a reader that is behind; later audio is counted as lost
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
    """

    def __init__(self, name: str | None = None) -> None:
        self.name = name
        self.stream: Stream | None = None

    def __enter__(self) -> Self:
        self._capture = _Capture()  # a new one, in case an abandoned stream wakes up
        stream = Stream(self.name, "input", self._capture.callback)
        self._converter = Converter(stream.rate, channels=stream.channels)
        self._patience = WAKE_SECONDS
        self._capture.rate = stream.rate
        stream.start()
        self.stream = stream
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Release the device. An iteration in another thread ends."""
        stream, self.stream = self.stream, None
        if stream:
            self._capture.queue.put(None)
            stream.close()

    def __iter__(self) -> Iterator[Block]:
        while stream := self.stream:
            try:
                queued = self._capture.queue.get(timeout=self._patience)
            except Empty:
                raise DeviceLost(
                    f"the microphone '{stream.device.name}' stopped: it is unplugged or stalled"
                ) from None
            if queued is None:
                return
            self._patience = STALL_SECONDS
            data, lost_seconds, captured = queued
            samples = self._converter.convert(np.frombuffer(data, np.float32))
            yield Block(samples, round(lost_seconds * RATE), captured)


class _Capture:
    """What runs on PortAudio's thread: it only stamps and queues."""

    def __init__(self) -> None:
        self.queue: SimpleQueue[tuple[bytes, float, float] | None] = SimpleQueue()
        self.rate = RATE
        self._previous = time.monotonic()
        self._lost_seconds = 0.0

    def callback(self, data: bytes, count: int, _times: object, status: int) -> tuple[None, int]:
        now, seconds = time.monotonic(), count / self.rate
        if status & _OVERFLOW:  # PortAudio does not say how much, so the clock has to
            self._lost_seconds += max(now - self._previous - seconds, seconds)
        self._previous = now
        if self.queue.qsize() < BACKLOG_SECONDS / BUFFER_SECONDS:
            self.queue.put((data, self._lost_seconds, now))
            self._lost_seconds = 0.0
        else:
            self._lost_seconds += seconds
        return None, _CONTINUE
