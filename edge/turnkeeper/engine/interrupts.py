"""Tells a person talking over the device from an "mm-hm", a cough or leftover echo."""

from collections.abc import Callable

from turnkeeper.features.ring import FrameRing
from turnkeeper.models.overlap import Overlap
from turnkeeper.units import frames

LEAD_FRAMES = 3  # before the voice starts, which the network also hears
BREAK_FRAMES = 5  # a longer silence ends the sound
LEAST_FRAMES = 11  # of a sound and that silence; a shorter one is a click, or a slip of the echo
EARLIEST_FRAMES = 8  # 0.26 s, for an echo can hide the start; in doubt the network waits for more
LONGEST_FRAMES = frames(1.5)  # no acknowledgement or cough goes on for so long, whatever it is like


class Interrupts:
    """Sees each frame while the device speaks with its echo cancelled."""

    def __init__(self, ring: FrameRing) -> None:
        self._ring = ring
        self._sound: Overlap | None = None
        self.start = self._last = self._heard = 0  # frames: its first, its last voiced, the next

    def hear(self, judge: Callable[[], Overlap]) -> bool:
        """Whether the newest frame makes an interruption of the sound that began at `start`."""
        ring, index = self._ring, self._ring.count - 1
        if index - self._last > BREAK_FRAMES:
            self._sound = None
        if ring.voiced(index):
            self._last = index
            if not self._sound:
                self._sound, self.start, self._heard = judge(), index, index - LEAD_FRAMES
        age, length = ring.count - self.start, self._last + 1 - self.start
        if not self._sound or age < EARLIEST_FRAMES or length + BREAK_FRAMES < LEAST_FRAMES:
            return False
        odds = self._sound.hear(ring.audio(self._heard - 1, ring.count))
        self._heard = ring.count
        lasting = self._last - self.start >= LONGEST_FRAMES
        return odds > 0 or lasting
