"""One spoken request: where it ends, and having its transcript ready by then.

This is Zhao §3 applied to transcription. The upstream starts at `respond`, its work is dropped
at `cancel`, and at `turn_end` the answer is passed on.
"""

import asyncio
import math
import re
import time
from collections import deque
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from typing import Any

from wyoming.asr import Transcript, TranscriptStop
from wyoming.event import Event

from turnkeeper import events
from turnkeeper.audio.pcm import Converter, to_pcm16
from turnkeeper.engine.machine import State
from turnkeeper.integrations.wyoming.endpointer import Endpointer, FalseStart
from turnkeeper.integrations.wyoming.upstream import Job, Upstream
from turnkeeper.keeper import Keeper
from turnkeeper.units import RATE

_SHORTEST_WORD_SECONDS = 0.25  # the least that someone who goes on will add
_LONGEST_NOISE_SECONDS = 1.5  # past that, no words means a sentence that the upstream does not know
_PACE_SECONDS = 1.0  # of audio, over which a client's speed is judged: several of its chunks
_INLINE_BYTES = 8192  # a chunk this small converts in less time than a thread takes to wake
_OURS = RATE, 2, 1  # rate, width and channels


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
        self.end: events.TurnEnd | None = None
        self._endpointer = Endpointer(keeper, settings.no_speech_timeout)
        self._keeper, self._upstream, self._opening = keeper, upstream, opening
        self._settings = settings
        self._format: tuple[Any, ...] = _OURS
        self._converter = Converter()
        self._audio = bytearray()  # 16 kHz mono, 16-bit, from the first chunk on
        self._gathered = b""  # what follows it, yet to be converted
        self._start = 0  # bytes of it, which held only noise, are kept from the upstream
        self._stopped = False  # no more audio will come
        self._pace = Pace()
        self._job: Job | None = None

    @property
    def has_speech(self) -> bool:
        return self._job is not None

    @property
    def lull(self) -> float:
        """Seconds until the client should have sent what the engine needs. In a pause there is
        none, since the client may end the request by its own rule."""
        if self._keeper.engine.state in (State.PAUSE, State.RESPONDING) or not self._keeper.t:
            return 0.0
        return self._pace.wall_seconds(self._room / (2 * RATE))

    @property
    def _room(self) -> int:
        return self._endpointer.lacks(self._audio) - len(self._gathered)

    def gathers(self, event: Event) -> bool:
        """Take a chunk that leaves the engine nothing to do yet. Most of Home Assistant's do."""
        pcm = event.payload or b""
        usual = event.type == "audio-chunk" and self._format == _form(event) == _OURS
        if taken := usual and not self.end and len(pcm) < self._room:
            self._gathered += pcm
        return taken

    async def hear(self, chunk: Event) -> None:
        """Take an `audio-chunk`. Afterwards `end` is set if the turn is over."""
        if (form := _form(chunk)) != self._format:
            self._append(b"")
            self._format, self._converter = form, Converter(*form)
        pcm = chunk.payload or b""
        if len(pcm) <= _INLINE_BYTES:
            self._append(pcm)
        else:
            await asyncio.to_thread(self._append, pcm)
        await self._catch_up()

    async def stop(self) -> None:
        """No more audio will come."""
        self._append(b"")
        self._audio += to_pcm16(self._converter.flush())
        self._stopped = True
        await self._catch_up()

    async def replies(self) -> AsyncIterator[Event]:
        """What the client is due now: any words that the upstream has streamed, and once the turn
        is over, the rest and the transcript. If that is empty, listening may go on instead."""
        while (end := self.end) and (job := self._job):
            async for event in job.rest():
                yield event
            answer = await job.result()
            if job.passed_on or not self._was_noise(end, answer):
                yield answer
                if job.passed_on and Transcript.is_type(answer.type):
                    yield TranscriptStop().event()
                return
            self.end, self._job, self._start = None, None, _offset(end.end)
            self._endpointer.listen()
            await self._catch_up()
        if self.end:
            yield Transcript("").event()
        elif self._job and self._job.finished_at is None:  # the words of a guess may be dropped
            for event in self._job.take_streamed():
                yield event

    def close(self) -> None:
        if self._job:
            self._job.drop()
        self._endpointer.close()

    def _append(self, pcm: bytes) -> None:
        pcm, self._gathered = self._gathered + pcm, b""
        self._audio += to_pcm16(self._converter.convert(pcm))

    async def _catch_up(self) -> None:
        if self._stopped or not self._endpointer.lacks(self._audio):
            for event in await asyncio.to_thread(self._endpointer.feed, self._audio, self._stopped):
                self._follow(event)
            self._pace.note(self._keeper.t)
            self._give_upstream()

    def _follow(self, event: events.Event | FalseStart) -> None:
        match event:
            case events.Cancel() if self._job and self._job.finished_at is not None:
                self._drop_job()
            case FalseStart(noise_until) if not (self._job and self._job.passed_on):
                self._drop_job()
                self._start = _offset(noise_until) if noise_until else self._start
            case events.TurnEnd():
                self.end = event

    def _give_upstream(self) -> None:
        end, state = self.end, self._keeper.engine.state
        spoken = end.end > end.start if end else state not in (State.WAITING, State.WAITING_ON)
        if end and self._stopped and self._start and not (spoken or self._job):
            spoken, self._start = True, 0  # the client ended it, so it takes that noise for speech
        if spoken and not self._job:
            self._job = Job(self._upstream, self._opening)
        if (job := self._job) and job.finished_at is None:
            stop = _offset(end.t) if end and not self._stopped else None
            job.send(bytes(self._audio[self._start + job.sent : stop]))
            # Words that the client has been given could not be taken back.
            if state is State.RESPONDING and not job.passed_on and self._may_guess():
                job.finish()

    def _drop_job(self) -> None:
        if self._job:
            self._job.drop()
        self._job = None

    def _was_noise(self, end: events.TurnEnd, answer: Event) -> bool:
        """A short sound that passed for speech, and in which the upstream found no word."""
        wordless = Transcript.is_type(answer.type) and not re.search(r"\w", answer.data["text"])
        short = end.reason == "silence" and end.end - end.start <= _LONGEST_NOISE_SECONDS
        return wordless and short and self._endpointer.time_left > 0 and not self._stopped

    def _may_guess(self) -> bool:
        """A wrong guess keeps a one-at-a-time upstream busy. It is harmless if it is over before
        any turn can end, which takes at least a word and the shortest listening threshold."""
        if self._settings.speculate != "safe":
            return self._settings.speculate == "always"
        quickest = self._keeper.model.thresholds.waits(math.inf, self._keeper.options.eagerness)
        soonest_end = _SHORTEST_WORD_SECONDS + quickest.listening
        return self._upstream.done_within(self._pace.wall_seconds(soonest_end))


def _form(chunk: Event) -> tuple[Any, ...]:
    return chunk.data.get("rate"), chunk.data.get("width"), chunk.data.get("channels")


def _offset(seconds: float) -> int:
    return 2 * round(seconds * RATE)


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
