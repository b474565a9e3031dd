"""A speech-to-text service and a satellite, both on the wyoming library, to put us between."""

import asyncio
import contextlib
import dataclasses

from wyoming.asr import Transcribe, Transcript, TranscriptChunk, TranscriptStart, TranscriptStop
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.client import AsyncClient
from wyoming.error import Error
from wyoming.event import async_read_event, async_write_event
from wyoming.info import AsrModel, AsrProgram, Attribution, Info, TtsProgram

from turnkeeper.audio.pcm import to_pcm16
from turnkeeper.integrations.wyoming.proxy import Proxy
from turnkeeper.integrations.wyoming.request import Settings
from turnkeeper.integrations.wyoming.server import Server
from turnkeeper.integrations.wyoming.upstream import Upstream
from turnkeeper.integrations.wyoming.wire import Address

SETTINGS = Settings(
    eagerness=0.5, max_length=60, no_speech_timeout=5, speculate="safe", recognisers=16
)
_ABOUT = {
    "attribution": Attribution("tests", ""),
    "installed": True,
    "description": None,
    "version": "1",
}
INFO = Info(
    asr=[
        AsrProgram("stopwatch", models=[AsrModel("m", languages=["en", "de"], **_ABOUT)], **_ABOUT)
    ],
    tts=[TtsProgram("voice", voices=[], **_ABOUT)],
)


class Stopwatch:
    """Transcribes audio as its length in seconds, one request at a time, and cannot be stopped."""

    def __init__(self):
        self.fault = None  # "dies", "hangs" or "complains"
        self.streams = None  # "early", as the audio comes, or "late", after it
        self.wordless = 0  # so many of the next requests hold no words
        self.connections = self.open = self.working = 0
        self.openings = []  # the messages that came before audio
        self.transcribed = []  # the audio of each
        self.port = 0
        self.one_at_a_time = asyncio.Lock()  # a test holds it to make the work slow

    @property
    def uri(self):
        return f"tcp://127.0.0.1:{self.port}"

    async def start(self):
        self._server = await asyncio.start_server(self._serve, "127.0.0.1", self.port)
        self.port = self._server.sockets[0].getsockname()[1]

    def stop(self):
        self._server.close()

    async def _serve(self, reader, writer):
        self.connections += 1
        self.open += 1
        audio = b""
        gone = OSError, EOFError, asyncio.CancelledError
        with contextlib.closing(writer), contextlib.suppress(*gone):
            while event := await async_read_event(reader):
                if event.type == "describe":
                    await async_write_event(INFO.event(), writer)
                elif event.type == "audio-chunk":
                    if self.fault == "dies":
                        break
                    if self.streams == "early" and not audio:
                        await self._stream(writer)
                    audio += event.payload
                elif event.type == "audio-stop":
                    if self.streams == "late":
                        await self._stream(writer)
                    if self.fault != "hangs":
                        await async_write_event(await self._transcribe(audio), writer)
                    if self.streams:
                        await async_write_event(TranscriptStop().event(), writer)
                elif event.type != "audio-start":
                    self.openings.append(event)
        self.open -= 1

    async def _stream(self, writer):
        for piece in (TranscriptStart(), TranscriptChunk(f"request {self.connections}")):
            await async_write_event(piece.event(), writer)

    async def _transcribe(self, audio):
        self.transcribed.append(audio)
        self.working += 1
        async with self.one_at_a_time:
            self.working -= 1
        if self.fault == "complains":
            return Error("out of memory").event()
        if self.wordless:
            self.wordless -= 1
            return Transcript(" ... ").event()
        return Transcript(str(len(audio) / 32000), language="xx").event()


@contextlib.asynccontextmanager
async def in_front_of(
    stopwatch, model, allowed=(), timeout=20, uri="tcp://127.0.0.1:0", **settings
):
    """Runs turnkeeper's service, and gives its URI."""
    upstream = Upstream(Address(stopwatch.uri), timeout)
    proxy = Proxy(model, upstream, dataclasses.replace(SETTINGS, **settings))
    with contextlib.closing(proxy):
        async with Server(proxy, allowed).listening(Address(uri)) as uri:
            yield uri


def connect(uri):
    return AsyncClient.from_uri(uri, read_timeout=60)


async def stream(client, audio, *, chunk=0.05, form=(16000, 2, 1), language="en", opening=True):
    """Send a request's opening and its audio (floats, or bytes in `form`), with no `audio-stop`."""
    pcm = audio if isinstance(audio, bytes) else to_pcm16(audio)
    size = round(chunk * form[0]) * form[1] * form[2]
    if opening:
        await client.write_event(Transcribe(language=language).event())
        await client.write_event(AudioStart(*form).event())
    for start in range(0, len(pcm), size):
        await client.write_event(AudioChunk(*form, pcm[start : start + size]).event())


async def say(uri, audio, stop=False, **how):
    """One request on a connection of its own. Gives the answer."""
    async with connect(uri) as client:
        await stream(client, audio, **how)
        if stop:
            await client.write_event(AudioStop().event())
        return await client.read_event()


def heard(answer):
    """How many seconds of audio the stopwatch had for this transcript."""
    assert answer.type == "transcript", answer
    return float(answer.data["text"])
