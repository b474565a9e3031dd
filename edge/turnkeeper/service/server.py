"""The service's life: start, serve, reload, feed the watchdog, and stop."""

import asyncio
import logging
import os
import signal
import threading
import time
from collections.abc import Awaitable, Callable
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from turnkeeper import __version__, memory
from turnkeeper.audio import devices
from turnkeeper.client import protocol
from turnkeeper.client.protocol import Message
from turnkeeper.commands import Command, check_turn
from turnkeeper.engine.machine import State
from turnkeeper.errors import TurnkeeperError
from turnkeeper.recording.recorder import Recorder
from turnkeeper.service import endpoint
from turnkeeper.service.changes import Changes
from turnkeeper.service.connection import Connection
from turnkeeper.service.loading import Loader
from turnkeeper.service.loop import Baton, SharedLoop
from turnkeeper.service.notify import notify
from turnkeeper.service.relay import Relay
from turnkeeper.service.roster import Reply, Roster
from turnkeeper.service.sources import MicrophoneSource, StreamSource
from turnkeeper.stream import SUBSCRIPTIONS

_TICK_SECONDS = 1.0  # between words to the watchdog
_FIRST_CLIENT_SECONDS = 2.0  # a stream waits so long for one, or a file would pass unheard
_GATHER_SECONDS = 0.2  # after it, for its first commands and for the clients started with it
_HUNG_SECONDS = 20.0  # inside the sound library: only a restart will help
_RELEASE_SECONDS = 4.0  # at exit, for the sound devices to close
_SINK = ("hear", "gap", "finish", "idle")

log = logging.getLogger(__name__)


def serve(socket: Path, loader: Loader, stream: str | None = None) -> None:
    """Returns at a signal, or at the end of `stream`. Without one, it uses the microphone."""
    endpoint.check_free(socket)  # before the wait for a model
    memory.settle()
    baton = Baton()
    server = Server(loader, stream, baton)
    with asyncio.Runner(debug=False, loop_factory=partial(SharedLoop, baton)) as runner:
        runner.run(server.run(socket))


class Server:
    def __init__(self, loader: Loader, stream: str | None, baton: Baton) -> None:
        setup, problem = loader.load_at_start(microphone=not stream)
        if problem:
            log.error("starting with the last good settings: %s", problem)
        self._loader, self._baton, self._started = loader, baton, time.monotonic()
        self._clients = Roster(self)
        self._recorder = Recorder(loader.state / "recordings")
        self._relay = Relay(setup, self._clients, self._recorder, baton)
        if stream and setup.settings.echo == "software":
            log.warning('echo = "software" cancels nothing in a stream, only in a microphone')
        self._source = (
            StreamSource(stream, self._relay.pace)
            if stream
            else MicrophoneSource(setup.settings.microphone, self._relay.pace, self._relay.playback)
        )
        microphone = self._source if isinstance(self._source, MicrophoneSource) else None
        self._changes = Changes(loader, self._relay, microphone, problem)
        self._ended = asyncio.Event()
        self._failure: Exception | None = None

    async def run(self, path: Path) -> None:
        loop = asyncio.get_running_loop()
        loop.add_signal_handler(signal.SIGHUP, self._changes.reload)
        for number in (signal.SIGTERM, signal.SIGINT):
            loop.add_signal_handler(number, self._ended.set)
        try:
            with closing(self._recorder), endpoint.listening(path) as server:
                loop.add_reader(server, self._clients.accept, server)
                log.info("serving the bundle '%s' on %s", self._relay.setup.bundle["name"], path)
                notify("READY=1")
                tasks = [loop.create_task(job) for job in (self._start_source(), self._watch())]
                await self._ended.wait()
                notify("STOPPING=1")
                for task in tasks:
                    task.cancel()
                self._changes.cancel()
                loop.remove_reader(server)
                self._relay.finish("device_lost")
            await self._clients.close()
        finally:
            self._relay.setup.live.close()
        self._release_devices()
        if self._failure:
            raise self._failure

    def now(self) -> Message:
        return self._relay.now()

    def hello(self) -> Message:
        """Its `turn` is the first that the client will get."""
        relay, engine = self._relay, self._relay.keeper.engine
        begun = relay.turn_is_open and engine.state is not State.WAITING  # which has no events yet
        return {
            "event": "hello",
            "t": engine.t,
            "turn": engine.turn + begun,
            "protocol": protocol.VERSION,
            "version": __version__,
            "state": engine.state.name.lower(),
            "mode": relay.keeper.options.mode,
            "input": self._source.kind,
            "bundle": relay.setup.bundle,
        }

    def status(self) -> Message:
        level = round(self._relay.keeper.engine.level, 1)
        return {
            **self.hello(),
            **self.now(),
            "event": "status",
            "pid": os.getpid(),
            "uptime": round(time.monotonic() - self._started, 1),
            "microphone": self._source.status() | {"level": level},
            "clients": len(self._clients),
            "clients_dropped": self._clients.dropped,
            "recording": self._recorder.status(),
            "settings_problem": self._changes.problem,
            "state_folder": str(self._loader.state),
            **self._relay.status(),
        }

    def obey(self, command: Command, client: Connection) -> Reply:
        self._relay.catch_up()
        check_turn(command.turn, self._relay.keeper.engine.turn)
        match command:
            case protocol.Subscribe(audio):
                client.audio = SUBSCRIPTIONS[audio]
            case protocol.Play():
                return self._relay.play(command, client)
            case protocol.Stop():
                self._relay.playback.stop()
            case protocol.Status():
                return self.status()
            case protocol.Reload():
                return self._status_after(self._changes.reload())
            case protocol.Trial(bundle):
                return self._status_after(self._changes.trial(bundle, client))
            case protocol.Record():
                return asyncio.to_thread(self._recorder.request, command.to_dict(), client.user)
            case _:
                self._relay.obey(command, client)
        return None

    def forget(self, client: Connection) -> None:
        self._relay.forget(client)

    async def _status_after(self, change: Awaitable[Exception | None]) -> Message:
        if error := await change:
            raise TurnkeeperError(str(error))
        return self.status()

    def _release_devices(self) -> None:
        """An orderly exit would wait for any thread that hangs in the sound library."""

        def release() -> None:
            self._source.close()
            self._relay.playback.speaker.close()

        if devices.busy_seconds() < _HUNG_SECONDS:
            (closer := threading.Thread(target=release, daemon=True)).start()
            closer.join(_RELEASE_SECONDS)
        if devices.busy_seconds():
            if self._failure:
                log.error("%s", self._failure)
            os._exit(1 if self._failure else 0)

    async def _watch(self) -> None:
        """This needs the baton, so the watchdog starves if the engine hangs."""
        shed: tuple[str, ...] = ()
        while devices.busy_seconds() < _HUNG_SECONDS:
            microphone = self._source.status()
            stale = ", with the last good settings" if self._changes.problem else ""
            notify(f"WATCHDOG=1\nSTATUS={microphone['problem'] or microphone['state']}{stale}")
            if shed != self._relay.shed:
                shed = self._relay.shed
                log.warning("shed: %s", ", ".join(shed) or "nothing any more")
            self._relay.playback.follow()  # while no audio comes in
            await asyncio.sleep(_TICK_SECONDS)
        self._end(
            TurnkeeperError(f"stopping: the sound library has hung for {_HUNG_SECONDS:.0f} s")
        )

    async def _start_source(self) -> None:
        if self._source.kind == "stream":
            with suppress(TimeoutError):
                await asyncio.wait_for(self._clients.first_came.wait(), _FIRST_CLIENT_SECONDS)
                await asyncio.sleep(_GATHER_SECONDS)
        loop = asyncio.get_running_loop()
        threading.Thread(target=self._read, args=(loop,), name="source", daemon=True).start()

    def _read(self, loop: asyncio.AbstractEventLoop) -> None:
        """The source's thread. It runs the engine itself: a hand-over would cost two wake-ups."""

        def call(job: Callable[..., None], *values: Any) -> None:
            if not self._ended.is_set():  # from then on, the loop may keep the baton
                with self._baton:
                    try:
                        if not self._ended.is_set():
                            job(*values)
                    except Exception as error:
                        self._end(error)

        jobs = {name: partial(call, getattr(self._relay, name)) for name in _SINK}
        failure = None
        try:
            self._source.run(SimpleNamespace(**jobs))
        except Exception as error:
            failure = error
        with suppress(RuntimeError):  # the loop has closed
            loop.call_soon_threadsafe(self._end, failure)

    def _end(self, failure: Exception | None) -> None:
        if not self._ended.is_set():
            self._failure = failure
            self._ended.set()
