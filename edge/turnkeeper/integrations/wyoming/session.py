"""One client's connection: its messages in, and one answer for each spoken request out."""

import asyncio
import time
from typing import cast

from wyoming.error import Error
from wyoming.event import Event, async_write_event
from wyoming.ping import Pong

from turnkeeper.integrations.wyoming.proxy import NAME_PREFIX, Proxy
from turnkeeper.integrations.wyoming.request import Request
from turnkeeper.integrations.wyoming.wire import read_event

IDLE_SECONDS = 60.0  # a silent connection is closed, so that dead ones do not use up the limit
STALL_SECONDS = 3.0  # without audio in mid-request: the satellite has dropped off the network
_WAITED_SECONDS = 0.002  # a read that took longer found nothing waiting
_LEAST_DOZE_SECONDS = 0.015


class Session:
    def __init__(
        self, proxy: Proxy, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        self._proxy, self._reader, self._writer = proxy, reader, writer
        self._selection: list[Event] = []  # `select-program`, which holds for the connection
        self._transcribe = Event("transcribe")
        self._request: Request | None = None  # once answered, it stays to soak up later audio
        self._audio_at = 0.0  # clock time

    async def run(self) -> None:
        """Until the client leaves or falls silent. A bad message raises `TurnkeeperError`."""
        try:
            while event := await self._read():
                await self._handle(event)
        except TimeoutError:
            if self._request and not self._request.end:
                await self._request.stop()
                await self._answer(self._request)
        finally:
            self._close_request()

    async def _read(self) -> Event | None:
        patience = IDLE_SECONDS
        if (request := self._request) and not request.end:
            allowed = self._proxy.settings.no_speech_timeout
            allowed = STALL_SECONDS if request.has_speech else max(allowed, STALL_SECONDS)
            patience = self._audio_at + allowed - time.monotonic()
        async with asyncio.timeout(patience):
            asked = time.monotonic()
            while (event := await read_event(self._reader)) and request and request.gathers(event):
                if time.monotonic() > asked + _WAITED_SECONDS:
                    await self._doze(request.lull)
                asked = time.monotonic()
            return event

    async def _doze(self, seconds: float) -> None:
        """Leave chunks in the socket, so that they do not wake us one by one."""
        transport = cast(asyncio.Transport, self._writer.transport)
        if seconds > _LEAST_DOZE_SECONDS and transport.is_reading():  # a full reader stops it too
            transport.pause_reading()
            try:
                await asyncio.sleep(seconds)
            finally:
                transport.resume_reading()

    async def _handle(self, event: Event) -> None:
        match event.type:
            case "audio-chunk":
                await self._hear(event)
            case "audio-start":
                await self._open_request()
            case "audio-stop":
                await self._stop()
            case "transcribe":
                self._close_request()
                self._transcribe = event
            case "select-program":
                name = str(event.data.get("name")).removeprefix(NAME_PREFIX)
                self._selection = [Event(event.type, {"name": name})]
            case "describe":
                info = await self._proxy.info()
                await self._send(info)
                if Error.is_type(info.type):
                    self._writer.write_eof()  # Home Assistant reads on until `info` or the end
            case "ping":
                await self._send(Pong(event.data.get("text")).event())

    async def _hear(self, chunk: Event) -> None:
        request = self._request or await self._open_request()
        if request.end:
            return
        await request.hear(chunk)
        await self._answer(request)
        self._audio_at = time.monotonic()
        if request.end and request.has_speech:
            self._proxy.note_ending(by_client=False)

    async def _stop(self) -> None:
        request = self._request or await self._open_request()
        if not request.end:
            await request.stop()
            if request.has_speech:
                self._proxy.note_ending(by_client=True)
            await self._answer(request)
        self._close_request()

    async def _open_request(self) -> Request:
        self._close_request()
        language = self._transcribe.data.get("language")
        self._request = await self._proxy.request(language, [*self._selection, self._transcribe])
        self._audio_at = time.monotonic()
        return self._request

    async def _answer(self, request: Request) -> None:
        async for event in request.replies():
            await self._send(event)

    def _close_request(self) -> None:
        if self._request:
            self._request.close()
            self._request = None

    async def _send(self, event: Event) -> None:
        async with asyncio.timeout(STALL_SECONDS):
            await async_write_event(event, self._writer)
