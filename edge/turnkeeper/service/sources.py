"""Where the service's audio comes from. A source reads in its own thread, and waits its turn."""

import os
import sys
from typing import Any, Protocol

from turnkeeper.audio.capture import Capture, Sink
from turnkeeper.audio.files import read_blocks
from turnkeeper.audio.pace import Pace
from turnkeeper.audio.playback import Playback
from turnkeeper.runners.clock import BULK_FRAMES
from turnkeeper.units import FRAME

_SLICE = BULK_FRAMES * FRAME  # of a fast pipe at a time, so that clients are served in between


class StreamSink(Sink, Protocol):
    def idle(self) -> None:
        """The pipe is open, and has been empty for a while."""


class StreamSource:
    """A WAV stream or a file, as fast as it comes."""

    kind = "stream"

    def __init__(self, path: str, pace: Pace) -> None:
        self._path, self._pace = path, pace

    def run(self, sink: StreamSink) -> None:
        try:
            for block in read_blocks(self._path, idling=True, pace=self._pace):
                if not len(block):
                    sink.idle()
                for start in range(0, len(block), _SLICE):
                    sink.hear(block[start : start + _SLICE], None)
        finally:
            sink.finish("end_of_input")
        # A header may give a length, but it is the writer who decides when the service ends.
        while self._path == "-" and os.read(sys.stdin.fileno(), 1 << 16):
            pass

    def status(self) -> dict[str, Any]:
        return {"state": "stream", "name": self._path, "problem": None, "losses": 0}

    def close(self) -> None:
        """A read cannot be broken off, so the thread is left to end with the process."""


class MicrophoneSource(Capture):
    kind = "microphone"

    def __init__(self, name: str, pace: Pace, playback: Playback) -> None:
        super().__init__(name, pace, playback.without_echo, playback.release)
