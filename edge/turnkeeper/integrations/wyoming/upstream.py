"""The real speech-to-text service, and when it is safe to give it work that may be dropped."""

import asyncio
import contextlib
import logging
import time
from collections import deque
from collections.abc import AsyncIterator, Callable, Sequence

from wyoming.asr import Transcript, TranscriptChunk, TranscriptStart
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.error import Error
from wyoming.event import Event, async_write_event
from wyoming.info import Describe, Info

from turnkeeper.errors import TurnkeeperError
from turnkeeper.integrations.wyoming.wire import Address, cause, read_event
from turnkeeper.units import RATE

_PROMPT_SECONDS = 4.0  # to connect, or to describe itself: Home Assistant waits 5 s for us
_CHUNK_BYTES = RATE  # half a second
_TIMINGS = 4  # answers whose slowest stands for the next; a cold start is soon forgotten
_MOST_STREAMED = 4096  # pieces of a transcript may wait for the client: ten times the longest
_UNTIMED_SECONDS = 0.2  # an upstream is taken to be quick until its first answer

log = logging.getLogger(__name__)


class Upstream:
    def __init__(self, address: Address, timeout: float) -> None:
        self.address = address
        self.timeout = timeout  # seconds from the end of the audio to the transcript
        self.jobs: set[Job] = set()  # those that it is hearing or working on, dropped or not
        self.timings: deque[float] = deque(maxlen=_TIMINGS)

    def done_within(self, seconds: float) -> bool:
        """Whether the only job, finished now, would be out of the way by then."""
        return len(self.jobs) == 1 and max(self.timings, default=_UNTIMED_SECONDS) <= seconds

    async def describe(self) -> Event:
        """Its `info`, or an `error`."""
        try:
            async with self.connection() as (reader, writer), asyncio.timeout(_PROMPT_SECONDS):
                await async_write_event(Describe().event(), writer)
                return await _answer(reader, Info.is_type)
        except (OSError, TurnkeeperError) as error:
            return self.failure(error)

    @contextlib.asynccontextmanager
    async def connection(self) -> AsyncIterator[tuple[asyncio.StreamReader, asyncio.StreamWriter]]:
        try:
            async with asyncio.timeout(_PROMPT_SECONDS):
                reader, writer = await self.address.connect()
        except OSError as error:
            raise TurnkeeperError(f"cannot connect: {cause(error) or 'timed out'}") from None
        try:
            yield reader, writer
        finally:
            writer.transport.abort()  # `close` would wait for a stuck peer to take our audio

    def failure(self, error: Exception) -> Event:
        """Log what went wrong, and put it as an event for the client."""
        match error:
            case TimeoutError():
                problem = "it did not answer in time"
            case OSError():
                problem = f"the connection broke: {cause(error)}"
            case _:
                problem = str(error)
        text = f"speech-to-text service at {self.address}: {problem}"
        log.error("%s", text)
        return Error(text, "upstream-failed").event()


class Job:
    """One transcription. Audio goes up as it comes, which a streaming recogniser needs."""

    def __init__(self, upstream: Upstream, opening: Sequence[Event]) -> None:
        """`opening` is what the client sent before its audio."""
        self.sent = 0  # bytes of audio
        self.finished_at: float | None = None
        self.passed_on = False  # some of its streamed transcript has been taken
        self._streamed: list[Event] = []
        self._news = asyncio.Event()  # more of that has come, or the job is done
        self._upstream = upstream
        self._outbox: asyncio.Queue[Event | None] = asyncio.Queue()  # `None` hangs up
        for event in (*opening, AudioStart(RATE, 2, 1).event()):
            self._outbox.put_nowait(event)
        self._task = asyncio.create_task(self._run())
        self._task.add_done_callback(lambda _: upstream.jobs.discard(self))
        self._task.add_done_callback(lambda _: self._news.set())
        upstream.jobs.add(self)

    def send(self, pcm: bytes) -> None:
        """16 kHz mono, 16-bit."""
        self.sent += len(pcm)
        for start in range(0, len(pcm), _CHUNK_BYTES):
            chunk = AudioChunk(RATE, 2, 1, pcm[start : start + _CHUNK_BYTES])
            self._outbox.put_nowait(chunk.event())

    def finish(self) -> None:
        """That was all the audio: have it transcribed."""
        if self.finished_at is None:
            self.finished_at = time.monotonic()
            self._outbox.put_nowait(AudioStop().event())
            timer = asyncio.get_running_loop().call_later(self._upstream.timeout, self._task.cancel)
            self._task.add_done_callback(lambda _: timer.cancel())

    def drop(self) -> None:
        """Wyoming cannot cancel. We hang up our half, which stops a service that notices, and
        keep listening, to learn when one that does not is free again."""
        if self.finished_at is None:
            self._task.cancel()
        else:
            self._outbox.put_nowait(None)

    def take_streamed(self) -> list[Event]:
        """The streamed transcript since the last call. Its opening waits for the first words."""
        self.passed_on |= any(event.data.get("text") for event in self._streamed)
        if not self.passed_on:
            return []
        taken, self._streamed = self._streamed, []
        return taken

    async def rest(self) -> AsyncIterator[Event]:
        """Finish, and give the streamed transcript as it comes."""
        self.finish()
        while True:
            self._news.clear()
            done = self._task.done()
            for event in self.take_streamed():
                yield event
            if done:
                return
            await self._news.wait()

    async def result(self) -> Event:
        """The `transcript`, or an `error`."""
        self.finish()
        await asyncio.wait([self._task])
        outcome = TimeoutError() if self._task.cancelled() else self._task.result()
        return outcome if isinstance(outcome, Event) else self._upstream.failure(outcome)

    async def _run(self) -> Event | Exception:
        try:
            async with self._upstream.connection() as (reader, writer):
                upload = asyncio.create_task(self._upload(writer))
                try:
                    transcript = await _answer(reader, Transcript.is_type, self._note)
                finally:
                    upload.cancel()
        except (OSError, TurnkeeperError) as error:
            return error
        if not isinstance(transcript.data.get("text"), str):
            return TurnkeeperError("its transcript has no text")
        if self.finished_at is None:
            log.warning("the upstream ended a turn by itself: switch off its own endpointing")
        else:
            self._upstream.timings.append(time.monotonic() - self.finished_at)
        return transcript

    def _note(self, event: Event) -> None:
        if TranscriptStart.is_type(event.type) or TranscriptChunk.is_type(event.type):
            if len(self._streamed) >= _MOST_STREAMED:
                raise TurnkeeperError(f"its transcript has over {_MOST_STREAMED} pieces")
            self._streamed.append(Event(event.type, event.data))
            self._news.set()

    async def _upload(self, writer: asyncio.StreamWriter) -> None:
        with contextlib.suppress(OSError):  # the reader meets the same failure, and reports it
            while event := await self._outbox.get():
                await async_write_event(event, writer)
            writer.write_eof()


async def _answer(
    reader: asyncio.StreamReader,
    is_wanted: Callable[[str], bool],
    note: Callable[[Event], None] = lambda _: None,
) -> Event:
    while event := await read_event(reader):
        if is_wanted(event.type):
            return event
        if Error.is_type(event.type):
            raise TurnkeeperError(f"it reports {event.data.get('text')!r:.300}")
        note(event)
    raise TurnkeeperError("it hung up before it answered")
