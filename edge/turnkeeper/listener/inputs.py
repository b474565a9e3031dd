"""Where a `Listener`'s audio comes from, and so how it waits for something to happen."""

import math
import threading
import time
from collections.abc import Callable, Generator
from pathlib import Path
from typing import Any

from turnkeeper.audio.capture import Capture
from turnkeeper.audio.files import read_blocks
from turnkeeper.errors import TurnkeeperError
from turnkeeper.listener.hearing import Hearing
from turnkeeper.units import FRAME


class MicrophoneInput:
    """It runs on in a thread of its own while the app is busy."""

    kind = "microphone"

    def __init__(self, name: str | None, hearing: Hearing) -> None:
        self._hearing, playback = hearing, hearing.playback
        self._capture = Capture(name, hearing.pace, playback.without_echo, playback.release)
        self._capture.open()
        self._thread = threading.Thread(target=self._run, name="microphone", daemon=True)
        self._thread.start()

    def wait_for(self, ready: Callable[[], object], timeout: float | None = None) -> None:
        """Until `ready()`, the end of the input, or the timeout."""
        with (hearing := self._hearing).news:
            hearing.news.wait_for(lambda: ready() or hearing.ended, timeout)

    def catch_up(self) -> None:
        """Before a command: it must apply after the audio that came before it."""
        self._hearing.pace.catch_up()

    def status(self) -> dict[str, Any]:
        return self._capture.status()

    def close(self) -> None:
        self._capture.close()
        self._thread.join()

    def _run(self) -> None:
        try:
            self._capture.run(self._hearing)
        except Exception as error:  # the app must hear of it, in its own thread
            self._hearing.end(error)


class FileInput:
    """It is read only while the app waits, so a command lands right after the event that prompted
    it. Timeouts are by `clock`."""

    kind = "stream"

    def __init__(
        self, file: str | Path, hearing: Hearing, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._file, self._hearing, self._clock = file, hearing, clock
        self._steps = self._read()
        self._reading = threading.Lock()  # one thread may wait for events, and another for audio

    def wait_for(self, ready: Callable[[], object], timeout: float | None = None) -> None:
        deadline = math.inf if timeout is None else self._clock() + timeout
        while self._clock() < deadline:
            with self._reading:
                if ready() or self._hearing.ended:
                    return
                next(self._steps, None)

    def catch_up(self) -> None:
        """Audio gathers only while some other thread is waiting for it."""
        if self._reading.locked():
            self._hearing.pace.catch_up()

    def status(self) -> dict[str, Any]:
        return {"state": "stream", "name": str(self._file), "problem": None, "losses": 0}

    def close(self) -> None:
        """A read that another thread is in cannot be broken off, and is left to end by itself."""
        if self._reading.acquire(blocking=False):
            self._steps.close()
            self._reading.release()

    def _read(self) -> Generator[None, None, None]:
        hearing, failure = self._hearing, None
        try:
            for block in read_blocks(self._file, idling=True, pace=hearing.pace):
                if not len(block):
                    hearing.idle()
                    yield
                for start in range(0, len(block), FRAME):
                    hearing.hear(block[start : start + FRAME], None)
                    yield
                hearing.set_pace()
        except TurnkeeperError as error:
            failure = error  # a file that breaks off still ends its open turn
        except BaseException:  # such as Ctrl-C, after which this reader cannot go on
            hearing.end()
            raise
        hearing.finish("end_of_input")
        hearing.end(failure)
