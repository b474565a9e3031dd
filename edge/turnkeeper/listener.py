"""`Listener`: events from the microphone or from a file."""

import threading
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from turnkeeper.audio.capture import Capture
from turnkeeper.audio.files import read_blocks
from turnkeeper.commands import Command
from turnkeeper.errors import TurnkeeperError
from turnkeeper.events import Event, Reason
from turnkeeper.keeper import Keeper
from turnkeeper.stream import EventStream
from turnkeeper.units import FRAME, Samples


class Listener(EventStream):
    """Follows `file` ("-" is a WAV stream on stdin), or else the microphone whose name contains
    `microphone`. Other keywords are those of `Keeper`.

    A file is read only as its events are taken, so a command lands right after the event that
    prompted it. The microphone runs on in a thread of its own while the app is busy.
    """

    def __init__(
        self, file: str | Path | None = None, *, microphone: str | None = None, **keeper: Any
    ) -> None:
        self.keeper = Keeper(**{"live": file is None, **keeper})
        self.keeper.watchful = False  # a slow app is no stall: only its input can tell
        self._lock = threading.Lock()  # of the keeper
        self._closed = threading.Event()
        self._ready: deque[Event] = deque()
        self._heard: SimpleQueue[list[Event] | Exception | None] = SimpleQueue()
        self._replay = None if file is None else self._read(file)
        if file is None:
            self._microphone = Capture(microphone)
            try:
                self._microphone.open()
            except TurnkeeperError:
                self.keeper.close()
                raise
            self._thread = threading.Thread(target=self._capture, name="microphone", daemon=True)
            self._thread.start()

    @property
    def t(self) -> float:
        return self.keeper.t

    def send(self, command: Command | dict[str, Any]) -> None:
        with self._lock:
            self.keeper.send(command)

    def next_event(self) -> Event | None:
        while not self._ready:
            if self._closed.is_set():
                return None
            events = next(self._replay, None) if self._replay else self._heard.get()
            if events is None:
                self.close()
            elif isinstance(events, Exception):
                self.close()
                raise events
            else:
                self._ready.extend(events)
        return self._ready.popleft()

    def close(self) -> None:
        self._closed.set()
        self._heard.put(None)
        if not self._replay:
            self._microphone.close()
            self._thread.join()
        with self._lock:
            self.keeper.close()

    def _read(self, file: str | Path) -> Iterator[list[Event] | Exception]:
        failure = None
        try:
            for block in read_blocks(file, idling=True):
                for start in range(0, len(block) or 1, FRAME):
                    with self._lock:
                        if self._closed.is_set():
                            return
                        events = self._hear(block[start : start + FRAME])
                    if events:
                        yield events
        except TurnkeeperError as error:
            failure = error  # a file that breaks off still ends its open turn
        with self._lock:
            events = self.keeper.finish()
        yield events
        if failure:
            yield failure

    def _hear(self, samples: Samples) -> list[Event]:
        if len(samples):
            return self.keeper.feed(samples)
        return (
            self.keeper.finish("device_lost") if self.keeper.stall.overdue else self.keeper.poll()
        )

    def _capture(self) -> None:
        try:
            self._microphone.run(_Feeder(self.keeper, self._lock, self._heard.put))
        except Exception as error:  # the app must hear of it, in its own thread
            self._heard.put(error)


@dataclass(frozen=True)
class _Feeder:
    keeper: Keeper
    lock: threading.Lock
    deliver: Callable[[list[Event]], None]

    def hear(self, samples: Samples, captured: float | None) -> None:
        self._pass_on(self.keeper.feed, samples, captured)

    def gap(self, seconds: float) -> None:
        self._pass_on(self.keeper.gap, seconds)

    def finish(self, reason: Reason) -> None:
        self._pass_on(self.keeper.finish, reason)

    def _pass_on(self, step: Callable[..., list[Event]], *values: object) -> None:
        with self.lock:
            if events := step(*values):
                self.deliver(events)
