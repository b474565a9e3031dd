"""When the present frame's events are due."""

import time

from turnkeeper.runners.meter import BUDGETS
from turnkeeper.units import FRAME_SECONDS

GRACE = BUDGETS["event"] / 2  # to wait for an answer; the rest is for scoring and delivery
_LONGEST_LEAD = 2.0  # seconds: the most that a fast pipe waits for a stage that has stalled
BULK_FRAMES = 8  # a chunk this long is not a microphone's


class Clock:
    """A device stamps its audio. Audio from a pipe is due when a device would have brought it.

    So a pipe that runs ahead of real time earns the slow stages time to answer, and gives the
    events of replay, while one at a microphone's pace has a microphone's deadlines.
    """

    def __init__(self) -> None:
        self._captured: float | None = None
        self._due = self._busy = time.monotonic()
        self._chunk_frames = 0

    @property
    def deadline(self) -> float:
        return (self._captured or self._due - FRAME_SECONDS) + GRACE

    def arrived(self, captured: float | None, gathered: int = 0) -> None:
        """`gathered` frames of a pipe's chunk were kept waiting for its last, and earn no time."""
        self._captured = captured
        if captured is None:
            now = time.monotonic()
            lead = max(self._due - now, 0.0)
            # We waited for the pipe, so it is not ahead. After a long chunk, a busy machine is
            # the likelier cause of the wait.
            if now - self._busy > FRAME_SECONDS / 2 and self._chunk_frames < BULK_FRAMES:
                lead /= 2
            self._due = now + lead - gathered * FRAME_SECONDS
        self._chunk_frames = 0

    def tick(self) -> None:
        """A frame begins."""
        self._chunk_frames += 1
        self._busy = now = time.monotonic()
        self._due = min(self._due + FRAME_SECONDS, now + _LONGEST_LEAD)
