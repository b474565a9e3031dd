"""An event loop on which waiting and computing take no time.

A framework that times its turns by the clock then gives the outcome of a real-time run on an
infinitely fast machine: at once, and the same under any load.
"""

import asyncio
import selectors
import time
from concurrent.futures import Future, ThreadPoolExecutor
from unittest.mock import patch

import time_machine


class _Selector(selectors.DefaultSelector):
    def __init__(self, wall_clock):
        super().__init__()
        self.now, self._wall_clock, self._began = 0.0, wall_clock, time.time()

    def select(self, timeout=None):
        if timeout is None:
            raise RuntimeError("everything waits, and no timer is left to wake it")
        if not (ready := super().select(0)) and timeout > 0:
            self.now += timeout
            self._wall_clock.move_to(self._began + self.now)
        return ready


class _Loop(asyncio.SelectorEventLoop):
    def time(self):
        return self._selector.now


def _at_once(_executor, job, /, *values, **named):
    future = Future()
    try:
        future.set_result(job(*values, **named))
    except Exception as error:
        future.set_exception(error)
    return future


def run(coroutine):
    """As `asyncio.run`."""
    with (
        time_machine.travel(time.time(), tick=False) as wall_clock,
        patch.object(ThreadPoolExecutor, "submit", _at_once),
        asyncio.Runner(loop_factory=lambda: _Loop(_Selector(wall_clock))) as runner,
    ):
        return runner.run(coroutine)
