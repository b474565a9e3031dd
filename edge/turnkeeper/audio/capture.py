"""The one loop that reads a microphone: for `Listener`, the service and `record` alike."""

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, Protocol

import numpy as np

from turnkeeper.audio.microphone import Block, Microphone
from turnkeeper.audio.pace import Pace
from turnkeeper.errors import TurnkeeperError
from turnkeeper.events import Reason
from turnkeeper.units import FRAME, RATE, Samples, frames, seconds

_RETRY_SECONDS = 1.0  # between attempts to open an absent microphone
_LONGEST_BATCH = 8 * FRAME  # of a backlog at a time, so that commands are served in between

log = logging.getLogger(__name__)


class Sink(Protocol):
    def hear(self, samples: Samples, captured: float | None) -> None: ...

    def gap(self, seconds: float) -> None: ...

    def finish(self, reason: Reason) -> None: ...


class Capture:
    """Opens the microphone again whenever it comes back. Time stands still while it is away, so
    every failed attempt ends the open turn, which may be one that `listen` has opened since.

    The sink sets the `pace`. `clean` turns a block into the samples to hear, and `before_opening`
    runs at each attempt.
    """

    def __init__(
        self,
        name: str | None,
        pace: Pace,
        clean: Callable[[Block], Samples] = lambda block: block.samples,
        before_opening: Callable[[], None] = lambda: None,
    ) -> None:
        self._microphone = Microphone(name or None, pace)
        self._pace = pace
        self._clean, self._before_opening = clean, before_opening
        self._closed = threading.Event()
        self._idle = threading.Lock()  # free once the device has been released
        self._state, self._device, self._problem = "opening", name or "", ""
        self._losses = 0
        self._wanted: tuple[str, Future[None]] | None = None

    def open(self) -> None:
        """For a program that should fail at once without a microphone, and not wait for one."""
        if not self._microphone.stream:
            self._before_opening()
            self._microphone.__enter__()

    def run(self, sink: Sink) -> None:
        """Returns once closed."""
        while not self._closed.is_set():
            with self._idle:
                try:
                    self._change_over(sink)
                    self.open()
                    self._relay(sink)
                except (TurnkeeperError, OSError) as error:
                    sink.finish("device_lost")  # before closing, which a wedged device delays
                    self._lose(error)
                finally:
                    self._microphone.close()
            if self._state == "lost":
                self._closed.wait(_RETRY_SECONDS)

    def status(self) -> dict[str, Any]:
        return {
            "state": self._state,
            "name": self._device,
            "problem": self._problem or None,
            "losses": self._losses,
        }

    def choose(self, name: str) -> Future[None]:
        """The loop changes over at its next block. The future is done once that microphone has
        been heard, or fails once the old one is open again."""
        outcome: Future[None] = Future()
        outcome.set_running_or_notify_cancel()
        self._wanted = name, outcome
        return outcome

    def close(self) -> None:
        """From any thread. It waits a moment for the loop to release the device."""
        self._closed.set()
        released = self._idle.acquire(timeout=_RETRY_SECONDS)
        self._microphone.close()
        if released:
            self._idle.release()

    def _change_over(self, sink: Sink) -> None:
        """The old microphone is closed by now: PortAudio finds no new device while one is open."""
        wanted, self._wanted = self._wanted, None
        if wanted:
            old, (name, outcome) = self._microphone.name, wanted
            deaf_since = time.monotonic()
            try:
                self._hear_from(name or None)
                outcome.set_result(None)
            except (TurnkeeperError, OSError) as error:
                with suppress(TurnkeeperError, OSError):  # the loop will find that out again
                    self._hear_from(old)
                outcome.set_exception(TurnkeeperError(str(error)))
            sink.gap(seconds(frames(time.monotonic() - deaf_since)))  # blocks stay whole frames

    def _hear_from(self, name: str | None) -> None:
        self._microphone.close()
        self._microphone.name = name
        self.open()
        next(iter(self._microphone), None)
        self._found()

    def _found(self) -> None:
        if stream := self._microphone.stream:
            self._state, self._device, self._problem = "listening", stream.device.name, ""
            log.info("listening to '%s'", self._device)

    def _relay(self, sink: Sink) -> None:
        """The sink hears each batch as one chunk."""
        batch: list[Samples] = []
        kept = 0  # samples that `clean` has yet to give back
        for block in self._microphone:
            if self._state != "listening":
                self._found()
            if block.lost:
                if batch:
                    sink.hear(np.concatenate(batch), block.captured - block.lost / RATE)
                    batch.clear()
                sink.gap(block.lost / RATE)
            batch.append(self._clean(block))
            kept = (kept + len(block.samples) - len(batch[-1])) % FRAME
            if self._microphone.waiting and sum(map(len, batch)) < _LONGEST_BATCH:
                continue
            sink.hear(np.concatenate(batch), block.captured)
            batch.clear()
            self._pace.wanted = max(self._pace.wanted - kept, 1)
            if self._closed.is_set() or self._wanted:
                return

    def _lose(self, error: Exception) -> None:
        self._losses += self._state == "listening"
        if str(error) != self._problem:
            log.warning("%s", error)
        self._state, self._problem = "lost", str(error)
