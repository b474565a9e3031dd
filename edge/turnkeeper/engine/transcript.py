"""Decides which of a turn's frames the recogniser hears, and holds its answers for their lag."""

from collections import deque

from turnkeeper.audio.pcm import to_pcm16
from turnkeeper.engine.stages import Answer, SlowStage
from turnkeeper.features.ring import FrameRing
from turnkeeper.units import LAG_FRAMES
from turnkeeper.words.heard import Heard, Speech

PRE_ROLL_FRAMES = 8  # 0.26 s: a soft first consonant comes before voice activity does
_TAIL_FRAMES = 4  # of a pause: the last word needs silence after it to be settled
# Each question wakes another process, whose caches are then cold. Short batches are for boards too
# slow for the reader, and for the floor SVM, which votes on each answer.
SHORT_BATCH, LONG_BATCH = 4, 8  # frames


class Transcript:
    def __init__(
        self, stage: SlowStage[Speech, Heard], ring: FrameRing, first_frame: int, batch: int
    ) -> None:
        self._stage, self._ring, self._batch = stage, ring, batch
        self._first = self._sent = first_frame
        self._answers: deque[tuple[int, Answer[Heard]]] = deque()

    @property
    def next_due(self) -> int | None:
        """The frame at which the next answer applies."""
        return self._answers[0][0] if self._answers else None

    def resume(self, end: int, start: int) -> None:
        """Speech that stopped at frame `end` starts again: skip the silence before its pre-roll."""
        if self._sent >= end:  # not so while a late `listen` catches up
            self._sent = max(self._sent, start - PRE_ROLL_FRAMES)

    def ask(self, pause_start: int | None, expected: str | None) -> None:
        """Send a batch if one is full, or if a pause or its tail has just been reached."""
        now = self._ring.count
        if pause_start is None:
            stop, due = now, now - self._sent >= self._batch
        else:
            stop = min(now, pause_start + 1 + _TAIL_FRAMES)
            edge = self._sent <= pause_start or stop == pause_start + 1 + _TAIL_FRAMES
            due = stop > self._sent and (edge or stop - self._sent >= self._batch)
        if due:
            pcm = to_pcm16(self._ring.audio(self._sent, stop))
            speech = Speech(pcm, self._sent == self._first, pause_start is not None, expected)
            self._answers.append((now + LAG_FRAMES, self._stage(speech)))
            self._sent = stop

    def due(self, ahead: int = 0) -> list[Heard | None]:
        """The answers whose lag has passed, or will have in `ahead` frames."""
        results = []
        while self._answers and self._answers[0][0] <= self._ring.count + ahead:
            results.append(self._answers.popleft()[1]())
        return results
