"""One spoken request: where it ends, and having its transcript ready by then.

This is Zhao §3 applied to transcription. The upstream starts at `respond`, its work is dropped
at `cancel`, and at `turn_end` the answer is passed on.
"""

import asyncio
import math
import threading
import time
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from wyoming.asr import Transcript
from wyoming.event import Event

from turnkeeper import events
from turnkeeper.audio.pcm import Converter, to_pcm16
from turnkeeper.engine.machine import State
from turnkeeper.integrations.wyoming.upstream import Job, Upstream
from turnkeeper.keeper import Keeper
from turnkeeper.units import FRAME, RATE

_SHORTEST_WORD_SECONDS = 0.25  # the least that someone who goes on will add
_WAKE_TAIL_SECONDS = 0.3  # speech that is over this soon into the audio was the wake word's end
_PACE_SECONDS = 1.0  # of audio, over which a client's speed is judged: several of its chunks
_STEP_BYTES = 2 * 8 * FRAME  # of a long chunk at a time, so that work stops where the turn ends
_INLINE_BYTES = 8192  # a chunk this small converts in less time than a thread takes to wake


@dataclass(frozen=True)
class Settings:
    eagerness: float
    max_length: float  # seconds
    no_speech_timeout: float  # seconds
    speculate: str  # "safe", "always" or "never"
    recognisers: int  # processes at most; a request that finds none free is decided without words


class Request:
    def __init__(
        self, keeper: Keeper, upstream: Upstream, opening: Sequence[Event], settings: Settings
    ) -> None:
        """Takes over `keeper`, whose mode is `on_listen`."""
        keeper.listen(timeout=settings.no_speech_timeout)
        self.end: events.TurnEnd | None = None
        self._keeper, self._upstream, self._opening = keeper, upstream, opening
        self._settings = settings
        self._format: tuple[Any, ...] = (RATE, 2, 1)
        self._converter = Converter()
        self._audio = bytearray()  # 16 kHz mono, 16-bit, from the first chunk on
        self._fed = 0  # bytes of it that the keeper has had
        self._feeding = threading.Lock()  # shutting down must not close the keeper in mid-frame
        self._pace = Pace()
        self._job: Job | None = None

    @property
    def has_speech(self) -> bool:
        return self._job is not None

    async def hear(self, chunk: Event) -> None:
        """Take an `audio-chunk`. Afterwards `end` is set if the turn is over."""
        form = tuple(chunk.data.get(name) for name in ("rate", "width", "channels"))
        if form != self._format:
            self._format, self._converter = form, Converter(*form)  # type: ignore[arg-type]
        pcm = chunk.payload or b""
        if len(pcm) <= _INLINE_BYTES:
            self._append(pcm)
        else:
            await asyncio.to_thread(self._append, pcm)
        if len(self._audio) - self._fed >= 2 * FRAME:
            self._follow(await asyncio.to_thread(self._feed))

    async def stop(self) -> None:
        """No more audio will come."""
        self._audio += to_pcm16(self._converter.flush())
        self._follow(await asyncio.to_thread(self._feed, last=True))

    async def transcript(self) -> Event:
        """The answer for the client, once the turn is over."""
        return await self._job.result() if self._job else Transcript("").event()

    def close(self) -> None:
        if self._job:
            self._job.drop()
        with self._feeding:
            self._keeper.close()

    def _append(self, pcm: bytes) -> None:
        self._audio += to_pcm16(self._converter.convert(pcm))

    def _feed(self, last: bool = False) -> list[events.Event]:
        whole = len(self._audio) - len(self._audio) % (2 * FRAME)
        heard: list[events.Event] = []
        with self._feeding:
            while self._fed < whole:
                start, self._fed = self._fed, min(self._fed + _STEP_BYTES, whole)
                for event in self._keeper.feed(bytes(self._audio[start : self._fed])):
                    heard.append(event)
                    if _ends_wake_word(event):
                        self._keeper.listen(
                            event.t, max(self._settings.no_speech_timeout - event.t, 0)
                        )
                    elif isinstance(event, events.TurnEnd):
                        return heard
            return heard + self._keeper.finish() if last else heard

    def _follow(self, heard: list[events.Event]) -> None:
        for event in heard:
            match event:
                case events.SpeechStart():
                    self._job = Job(self._upstream, self._opening)
                case events.Cancel() if self._job and self._job.finished_at is not None:
                    self._job.drop()
                    self._job = Job(self._upstream, self._opening)
                case events.TurnEnd() if self._job and _ends_wake_word(event):
                    self._job.drop()
                    self._job = None
                case events.TurnEnd():
                    self.end = event
                    if event.reason != "end_of_input":
                        del self._audio[2 * round(event.t * RATE) :]
        self._pace.note(self._keeper.t)
        if self._job and self._job.finished_at is None:
            self._job.send(bytes(self._audio[self._job.sent :]))
            if self._keeper.engine.state is State.RESPONDING and self._may_guess():
                self._job.finish()

    def _may_guess(self) -> bool:
        """A wrong guess keeps a one-at-a-time upstream busy. It is harmless if it is over before
        any turn can end, which takes at least a word and the shortest listening threshold."""
        if self._settings.speculate != "safe":
            return self._settings.speculate == "always"
        quickest = self._keeper.model.thresholds.waits(math.inf, self._keeper.options.eagerness)
        soonest_end = _SHORTEST_WORD_SECONDS + quickest.listening
        return self._upstream.done_within(self._pace.wall_seconds(soonest_end))


def _ends_wake_word(event: events.Event) -> bool:
    return (
        isinstance(event, events.TurnEnd)
        and event.reason == "silence"
        and event.end <= _WAKE_TAIL_SECONDS
    )


class Pace:
    """How fast a client sends. A file arrives in less time than it lasts."""

    def __init__(self) -> None:
        self._marks = deque([(0.0, time.monotonic())])  # audio time and clock time

    def note(self, t: float) -> None:
        self._marks.append((t, time.monotonic()))
        while t - self._marks[1][0] >= _PACE_SECONDS:
            self._marks.popleft()

    def wall_seconds(self, audio_seconds: float) -> float:
        """How soon that much more audio may have arrived."""
        (first_t, first_clock), (last_t, last_clock) = self._marks[0], self._marks[-1]
        return audio_seconds * min((last_clock - first_clock) / (last_t - first_t), 1.0)
