"""Threads for the ONNX models, which release the GIL. A model that stalls holds up only them."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from queue import SimpleQueue
from typing import Any, TypeVar

from turnkeeper.runners.meter import Timing

Result = TypeVar("Result")

_BACKLOG = 4  # jobs a thread; a stalled model must not pile up audio
_CLOSE_SECONDS = 1.0  # a stalled thread is then left behind


class Threads:
    """Unlike `ThreadPoolExecutor`, its queue is bounded and a stalled job cannot block exit."""

    def __init__(self, name: str, count: int, timing: Timing) -> None:
        self._timing = timing
        self._jobs: SimpleQueue[tuple[Future, float, Callable[[], Any]] | None] = SimpleQueue()
        self._threads = [
            threading.Thread(target=self._work, name=name, daemon=True) for _ in range(count)
        ]
        for thread in self._threads:
            thread.start()

    def submit(self, job: Callable[[], Result]) -> Future[Result]:
        """Past the backlog, the job is dropped and its future never completes."""
        future: Future[Result] = Future()
        if self._jobs.qsize() < _BACKLOG * len(self._threads):
            self._jobs.put((future, time.monotonic(), job))
        return future

    def close(self) -> None:
        for _ in self._threads:
            self._jobs.put(None)
        deadline = time.monotonic() + _CLOSE_SECONDS
        for thread in self._threads:
            thread.join(deadline - time.monotonic())

    def _work(self) -> None:
        for future, asked, job in iter(self._jobs.get, None):
            if future.set_running_or_notify_cancel():
                try:
                    result = job()
                except Exception as error:  # raised again in the stream that asked
                    future.set_exception(error)
                else:
                    self._timing.add(time.monotonic() - asked)
                    future.set_result(result)
