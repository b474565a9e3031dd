"""A bounded pool of recogniser processes for live streams. Nothing here blocks a stream.

An answer either covers the whole turn or is None: once some of a turn's speech is lost, to a
restart or a full backlog, the rest of that turn goes without words.
"""

import contextlib
import threading
import time
from collections import deque
from collections.abc import Callable

from turnkeeper.runners.worker import LOST, Worker
from turnkeeper.units import RATE
from turnkeeper.words.heard import Heard, Speech
from turnkeeper.words.language import Language

BACKLOG_BYTES = 10 * RATE * 2  # ten seconds of speech: words later than that are of no use
FIRST_RETRY_SECONDS = 0.25
LAST_RETRY_SECONDS = 30.0  # also how long a process must live for the back-off to start over
SPARE_SECONDS = 60.0  # a process that no stream has wanted for so long ends, but for the first
WATCH_SECONDS = 1.0  # between checks that an idle process is alive


class Answer:
    """What the recogniser will say to one stretch of speech."""

    def __init__(self) -> None:
        self.seconds: float | None = None  # that it took, once it is given
        self._asked = time.monotonic()
        self._heard: Heard | None = None
        self._given = threading.Event()

    def give(self, heard: Heard | None) -> None:
        self._heard, self.seconds = heard, time.monotonic() - self._asked
        self._given.set()

    def wait(self, deadline: float) -> Heard | None:
        """The words, or None if there are none by `deadline` on the `time.monotonic` clock."""
        self._given.wait(min(deadline - time.monotonic(), threading.TIMEOUT_MAX))
        return self._heard


class Lease:
    """One process, the thread that tends it, and the queue between it and its stream."""

    def __init__(self, language: Language, retire: Callable[["Lease"], bool]) -> None:
        """`retire` is asked now and then whether the pool has done with this lease."""
        self.held, self.released_at, self._retire = False, time.monotonic(), retire
        self.restarts = 0
        self.dropped = 0  # stretches of speech that were never decoded
        self.ready = threading.Event()  # set while the process is loaded and answering
        self._language = language
        self._worker: Worker | None = None
        self._queue: deque[tuple[Speech | None, Answer]] = deque()  # None asks for a reset
        self._whole = False  # nothing of the newest turn has been lost
        self._changed = threading.Condition()
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._tend, name="recogniser", daemon=True)
        self._thread.start()

    @property
    def pid(self) -> int | None:
        worker = self._worker
        return worker.process.pid if worker else None

    def ask(self, speech: Speech) -> Answer:
        """Queue the speech and return at once."""
        answer = Answer()
        with self._changed:
            if sum(len(queued.pcm) for queued, _ in self._queue if queued) > BACKLOG_BYTES:
                self._drop_speech()
            self._whole |= speech.first
            if self._whole and not self._closed.is_set():
                self._queue.append((speech, answer))
                self._changed.notify()
            else:
                self.dropped += 1
                answer.give(None)
        return answer

    def release(self) -> None:
        """Hand the process back. Its next stream starts as on a new recogniser."""
        with self._changed:
            self._drop_speech()
            self._queue = deque([(None, Answer())])
            self._changed.notify()
            self.held, self.released_at = False, time.monotonic()

    def close(self) -> None:
        with self._changed:
            self._closed.set()
            self._changed.notify()
            if self._worker:
                self._worker.process.kill()
        self._thread.join()

    def _drop_speech(self) -> None:
        for speech, answer in self._queue:
            self.dropped += speech is not None
            answer.give(None)
        self._queue = deque(entry for entry in self._queue if entry[0] is None)
        self._whole = False

    def _tend(self) -> None:
        retry = FIRST_RETRY_SECONDS
        while True:
            started = time.monotonic()
            with contextlib.suppress(*LOST), contextlib.closing(Worker()) as worker:
                self._worker = worker
                if not self._closed.is_set():
                    self._relay(worker)
            with self._changed:
                self._worker = None
                self.ready.clear()
                self._drop_speech()
            if time.monotonic() - started > LAST_RETRY_SECONDS:
                retry = FIRST_RETRY_SECONDS
            if self._closed.wait(retry):
                return
            retry = min(2 * retry, LAST_RETRY_SECONDS)
            self.restarts += 1

    def _relay(self, worker: Worker) -> None:
        worker.load(self._language)
        self.ready.set()
        while not self._closed.is_set() and worker.process.poll() is None:
            if not self.held and self._retire(self):
                self._closed.set()
            with self._changed:
                if not self._queue:
                    self._changed.wait_for(
                        lambda: self._queue or self._closed.is_set(), WATCH_SECONDS
                    )
                    continue
                speech, answer = self._queue.popleft()
            heard = None
            try:
                if speech:
                    heard = worker.hear(speech)
                else:
                    worker.reset()
            finally:
                answer.give(heard)


class RecogniserPool:
    """At most `size` processes. One starts at once, and the others run while needed."""

    def __init__(self, language: Language, size: int) -> None:
        self._language = language
        self._size = size
        self._leases = [Lease(language, lambda _: False)] if size else []
        self._refused = 0
        self._lock = threading.Lock()

    def lease(self) -> Lease | None:
        """A recogniser for one stream, or None when all are taken."""
        with self._lock:
            if len(self._leases) < self._size and all(lease.held for lease in self._leases):
                self._leases.append(Lease(self._language, self._retire))
            for lease in self._leases[: self._size]:
                if not lease.held:
                    lease.held = True
                    return lease
            self._refused += 1
            return None

    @property
    def pids(self) -> list[int]:
        return [pid for lease in self._leases if (pid := lease.pid)]

    def counters(self) -> dict[str, int]:
        return {
            "size": self._size,
            "running": sum(lease.ready.is_set() for lease in self._leases),
            "leased": sum(lease.held for lease in self._leases),
            "refused": self._refused,
            "restarts": sum(lease.restarts for lease in self._leases),
            "dropped": sum(lease.dropped for lease in self._leases),
        }

    def close(self) -> None:
        with self._lock:
            self._size = 0
        for lease in self._leases:
            lease.close()

    def _retire(self, lease: Lease) -> bool:
        with self._lock:
            spare = not lease.held and time.monotonic() - lease.released_at > SPARE_SECONDS
            if spare:
                self._leases = [other for other in self._leases if other is not lease]
            return spare
