"""Decides when the reader reads which of a turn's frames, and holds its answers for their lag.

A short turn is read afresh at each pause. In a longer one the last reading settles, and only the
speech after it is read, so that the cost grows in step with the turn.
"""

from dataclasses import dataclass, replace

import numpy as np

from turnkeeper.engine.stages import Pending, ReaderStage, Wait
from turnkeeper.features.ring import FrameRing
from turnkeeper.units import FRAME, frames
from turnkeeper.words.heard import Heard
from turnkeeper.words.reading import Passage, Reading

LEAD_FRAMES = 5  # before each stretch of speech
TAIL_FRAMES = 4  # after it. A pause is read once it is this long: most gaps inside words are not
_REREAD = frames(4.0)  # the most that is read again, for the sake of its context
_LONGEST = frames(6.4)  # unbroken speech is then cut where it is quietest
_CUT_FROM, _CUT_TO = frames(3.0), frames(5.6)
_CUT_FRAMES = 3  # to be quiet at a cut: the silence inside a word is shorter
_BUDGET = frames(0.35)  # live, a reading that has missed its lag is still taken up to this one


@dataclass(slots=True)
class _Question:
    pending: Pending | None
    due: int  # frame, as is the next
    last: int
    length: int  # of the unsettled frames, from the first
    about: tuple[int | None, str | None]  # where its speech ends, unless it was cut; `expected`
    words: int  # that the recogniser had heard by then
    reading: Reading | None = None


class Readings:
    def __init__(self, stage: ReaderStage, ring: FrameRing, first_frame: int) -> None:
        self._stage, self._ring = stage, ring
        self._frames: list[int] = []  # the unsettled ones
        self._next = first_frame
        self._settled = Heard()
        self._open: _Question | None = None
        self._asked: _Question | None = None  # the newest
        self._last: _Question | None = None  # the newest answer, until it settles
        self._shown: _Question | None = None  # the newest answer that ends where speech did
        self._lost = False  # a cut went unread, so no reading can cover the turn

    @property
    def next_due(self) -> int | None:
        """The frame from which the next answer is called for."""
        return self._open.due if self._open else None

    def resume(self, end: int, start: int) -> None:
        """Speech that stopped at frame `end` starts again: leave out the silence in between."""
        self._gather(min(end + TAIL_FRAMES, start))
        self._next = max(self._next, start - LEAD_FRAMES)

    def step(self, end: int, paused: bool, guess: Heard, expected: str | None) -> None:
        """Take an answer that is due, and ask what there is to ask. Speech ends at frame `end`."""
        now = self._ring.count
        self._gather(end + TAIL_FRAMES)
        for question in (self._open, self._shown):
            if question and question.about[0] == end:
                question.words = len(guess.words)
        if self._open and now >= self._open.due:
            self._collect(Wait.LAST if now >= self._open.last else Wait.BRIEFLY)
        if not self._open and (length := self._cut()):
            self._ask(length, None, guess, expected)
        elif not self._open and paused and now >= end + TAIL_FRAMES and self.owed(end, expected):
            self._ask(len(self._frames), end, guess, expected)

    def finish(self, end: int, guess: Heard, expected: str | None, cut_off: bool) -> None:
        """The turn is ending before its time: read the rest of it now."""
        self._gather(end + TAIL_FRAMES)
        self._collect(Wait.FULLY)
        if self.owed(end, expected) or (cut_off and not self._lost):
            self._ask(len(self._frames), end, guess, expected, cut_off)
            self._collect(Wait.FULLY)

    def owed(self, end: int, expected: str | None) -> bool:
        """Whether a reading of all the speech is under way, or has yet to be asked for."""
        asked = self._asked and self._asked.about == (end, expected)
        return not self._lost and (self._open is not None or not asked)

    def current(self, end: int) -> Reading | None:
        """The reading of all the speech, if there is one."""
        return self._shown.reading if self._shown and self._shown.about[0] == end else None

    def best(self, end: int, guess: Heard) -> Heard:
        """The reading. Once they speak again, the recogniser's new words and its slots."""
        if not (self._shown and self._shown.reading):
            return guess
        read, since = self._shown.reading.heard, guess.words[self._shown.words :]
        return read if self.current(end) else replace(guess, words=read.words + since)

    def _gather(self, stop: int) -> None:
        stop = min(stop, self._ring.count)
        if not self._lost:
            self._frames += range(self._next, stop)
        self._next = max(self._next, stop)

    def _settle(self, beyond: int) -> None:
        last = self._last
        if last and last.reading and len(self._frames) > max(beyond, last.length):
            self._settled, self._last = last.reading.heard, None
            del self._frames[: last.length]

    def _cut(self) -> int:
        """How many frames to read now, in the middle of speech."""
        self._settle(_LONGEST)
        if len(self._frames) <= _LONGEST or self._last:
            return 0
        levels = [self._ring.level(index) for index in self._frames[_CUT_FROM:_CUT_TO]]
        quietest = np.convolve(levels, np.ones(_CUT_FRAMES), "valid").argmin()
        return _CUT_FROM + int(quietest) + _CUT_FRAMES // 2 + 1

    def _ask(
        self, length: int, end: int | None, guess: Heard, slot: str | None, cut_off: bool = False
    ) -> None:
        if end is not None:
            self._settle(_REREAD)
        chosen = np.array(self._frames[:length])
        span = self._ring.audio(chosen[0], chosen[-1] + 1).reshape(-1, FRAME)
        audio = span.take(chosen - chosen[-1] + len(span) - 1, axis=0, mode="clip").ravel()
        draft = self._last.reading.written if self._last and self._last.reading else ""
        passage = Passage(audio, self._settled, draft, guess, slot, cut_off)
        pending, now = self._stage(passage), self._ring.count
        due, last = now + passage.lag, now + max(passage.lag, _BUDGET)
        question = _Question(pending, due, last, len(chosen), (end, slot), len(guess.words))
        self._open = self._asked = question
        if not pending:
            self._collect(Wait.LAST)

    def _collect(self, wait: Wait) -> None:
        if not (question := self._open):
            return
        question.reading = question.pending(wait) if question.pending else None
        if question.reading or wait is not Wait.BRIEFLY:
            self._open = None
        if question.reading:
            self._last = question
            self._shown = self._shown if question.about[0] is None else question
        elif question.about[0] is None and not self._open:
            self._lost, self._frames = True, []
