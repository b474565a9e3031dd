"""The recent past of a stream, in memory that is fixed at start-up."""

import math
import mmap

import numpy as np

from turnkeeper.units import FRAME, Samples
from turnkeeper.voice.verdict import Voice

SILENT_DB = -100.0  # the level of digital silence
_DC_STEP = 0.05  # per frame: follows an offset in under a second and leaves speech alone
_NOBODY = Voice.SILENT, False
_AVERAGE = np.full(FRAME, 1 / FRAME, np.float32)


class FrameRing:
    """The last `size` frames, free of DC, with each one's level and verdict.

    Frames are addressed by their index in the stream, from 0.
    """

    def __init__(self, size: int) -> None:
        self.count = 0
        self._size = size
        # Off the heap, so that a short stream holds only the pages that it fills.
        pages = mmap.mmap(-1, size * _AVERAGE.nbytes, mmap.MAP_PRIVATE)
        self._audio = np.frombuffer(pages, np.float32).reshape(size, FRAME)
        self._levels = [SILENT_DB] * size
        self._verdicts = [_NOBODY] * size
        self._offset: float | None = None

    @property
    def oldest(self) -> int:
        return max(self.count - self._size, 0)

    def resize(self, size: int) -> None:
        """Keep as much of the past as fits."""
        if size != self._size:
            other = FrameRing(size)
            for index in range(max(self.count - min(size, self._size), 0), self.count):
                old, new = index % self._size, index % size
                other._audio[new] = self._audio[old]
                other._levels[new], other._verdicts[new] = self._levels[old], self._verdicts[old]
            self._audio, self._levels = other._audio, other._levels
            self._verdicts, self._size = other._verdicts, size

    def push(self, frame: Samples) -> tuple[Samples, float]:
        """Store a frame. Returns it without its DC offset, and its level in dB."""
        mean = float(frame.dot(_AVERAGE))
        offset = mean if self._offset is None else self._offset + _DC_STEP * (mean - self._offset)
        self._offset = offset
        slot = self.count % self._size
        clean = np.subtract(frame, offset, out=self._audio[slot])
        level = 10 * math.log10(float(clean.dot(clean)) / FRAME + 10 ** (SILENT_DB / 10))
        self._levels[slot] = level
        self._verdicts[slot] = _NOBODY
        self.count += 1
        return clean, level

    def skip(self, frames: int) -> None:
        """Store silence in place of lost frames."""
        for index in range(self.count, self.count + min(frames, self._size)):
            slot = index % self._size
            self._audio[slot], self._levels[slot], self._verdicts[slot] = 0, SILENT_DB, _NOBODY
        self.count += frames

    def judge(self, voice: Voice, deaf: bool) -> None:
        """Of the newest frame. We are `deaf` when the voice in it may be the device's own."""
        self._verdicts[(self.count - 1) % self._size] = voice, deaf

    def voice(self, index: int) -> Voice:
        return self._verdicts[index % self._size][0]

    def deaf(self, index: int) -> bool:
        return self._verdicts[index % self._size][1]

    def voiced(self, index: int) -> bool:
        """Whether the person was heard in that frame."""
        voice, deaf = self._verdicts[index % self._size]
        return voice.voiced and not deaf

    def talk(self, index: int) -> bool:
        """Whether anybody may have been, near or far."""
        voice, deaf = self._verdicts[index % self._size]
        return voice is not Voice.SILENT and not deaf

    def level(self, index: int) -> float:
        return self._levels[index % self._size]

    def audio(self, start: int, stop: int) -> Samples:
        """A copy of frames `start` up to `stop`, as far back as the ring reaches."""
        start = max(start, self.oldest)
        return self._audio.take(np.arange(start, stop), axis=0, mode="wrap").ravel()
