"""When audio that should keep coming has stopped."""

import math
import time

STALL_SECONDS = 1.5  # without audio: a wedged device or pipe gives no other sign
_LONGEST_LEAD = 5.0  # seconds: audio in longer bursts than this is too late to take turns by
_LEAD_HALF_LIFE = 0.5  # seconds: a backlog at the start earns a live input no lasting patience


class Stall:
    """An input has stalled once it has brought nothing for `STALL_SECONDS` longer than it was
    ahead of real time. So one that comes in bursts has not, nor one that has yet to begin."""

    def __init__(self) -> None:
        self._due = math.inf
        self._lead = self._heard = 0.0
        self._captured: float | None = None

    @property
    def overdue(self) -> bool:
        return time.monotonic() > self._due

    def came_before(self, seconds: float, captured: float | None, busy: bool) -> bool:
        """Whether a stall lies before a chunk so long. If its reader has been `busy`, the chunk
        may have been waiting all along, and only the device's own stamps can tell."""
        if captured is not None and self._captured is not None:
            return captured - seconds > self._captured + STALL_SECONDS
        return not busy and time.monotonic() - seconds > self._due

    def heard(self, seconds: float, captured: float | None = None) -> None:
        now = time.monotonic()
        passed, self._heard, self._captured = now - self._heard, now, captured
        left = max(self._lead - passed, 0.0) * 0.5 ** (passed / _LEAD_HALF_LIFE)
        self._lead = min(left + seconds, _LONGEST_LEAD) if captured is None else 0.0
        self._due = now + self._lead + STALL_SECONDS

    def wait_afresh(self) -> None:
        """The app has just asked for a turn, and may send audio only now that it has."""
        self._due = max(self._due, time.monotonic() + STALL_SECONDS)
        self._captured = None
