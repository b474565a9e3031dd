"""Lets live audio gather until its reader wants it, so that the engine is woken less often."""

import os
import select
import threading
import time
import weakref
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress

from turnkeeper.units import FRAME

_HURRY_SECONDS = 0.1  # after a command, nothing gathers: `wanted` is yet to take it into account
_CATCH_UP_SECONDS = 0.1  # the longest that a command waits for the audio before it


class Pace:
    """Whoever takes the audio sets `wanted`, in samples. The source's thread calls `begin` before
    each batch, and sleeps only in `wait`. A command's thread calls `catch_up`."""

    def __init__(self) -> None:
        self.wanted = 1
        self.roused = False  # a command is waiting for this batch
        self._holding = False  # whole frames may be waiting
        self._hurry_until = 0.0
        self._caught_up = threading.Event()
        self._bell, self._button = ends = os.pipe()
        for end in ends:
            os.set_blocking(end, False)
            weakref.finalize(self, os.close, end).atexit = False  # a device's thread may yet ring

    def begin(self) -> int:
        """The last batch has been heard. Returns how many samples the next may wait for."""
        if self.roused:
            self.roused = False
            self._caught_up.set()
        self._holding = True  # first, so that either a command sees this or we see its hurry
        wanted = self.wanted
        if time.monotonic() < self._hurry_until:
            wanted = (wanted - 1) % FRAME + 1
        self._holding = wanted > FRAME
        return wanted

    def wait(self, seconds: float, pipe: int | None = None) -> bool:
        """Sleep so long, or until `ring`, or until the `pipe` can be read. Returns if it can."""
        poll = select.poll()
        poll.register(self._bell, select.POLLIN)
        if pipe is not None:
            poll.register(pipe, select.POLLIN)
        ready = dict(poll.poll(0 if self.roused else max(seconds * 1000, 0)))
        if self._bell in ready:
            os.read(self._bell, 256)
        return pipe in ready

    def ring(self) -> None:
        with suppress(BlockingIOError):  # then it is ringing already
            os.write(self._button, b"!")

    def catch_up(self, meanwhile: Callable[[], AbstractContextManager[None]] = nullcontext) -> None:
        """Have what has gathered heard now, so that a command applies after the audio before it.

        `meanwhile` must let go of any lock that the source needs.
        """
        self._hurry_until = time.monotonic() + _HURRY_SECONDS
        if self._holding:
            self._caught_up.clear()
            self._holding, self.roused = False, True
            self.ring()
            with meanwhile():
                self._caught_up.wait(_CATCH_UP_SECONDS)
