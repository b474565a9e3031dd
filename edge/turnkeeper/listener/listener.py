"""`Listener`: events from the microphone or from a file, with the interface of `Client`."""

import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from turnkeeper import __version__
from turnkeeper.audio.playback import SilentSpeaker, check_echo
from turnkeeper.audio.speaker import Speaker
from turnkeeper.commands import Command, check_turn
from turnkeeper.engine.machine import BETWEEN_TURNS
from turnkeeper.errors import TurnkeeperError
from turnkeeper.events import Clip, Event
from turnkeeper.keeper import Keeper, Runner, open_runner
from turnkeeper.listener.hearing import Hearing
from turnkeeper.listener.inputs import FileInput, MicrophoneInput
from turnkeeper.runners.live import Live, LiveStream
from turnkeeper.stream import SUBSCRIPTIONS, EventStream, check_subscription
from turnkeeper.units import RATE


class Listener(EventStream):
    """Follows `file` ("-" is a WAV stream on stdin), or else the microphone whose name contains
    `microphone`. `speaker` and `echo` are as in the service's settings, `audio` is as for
    `subscribe`, and other keywords are those of `Keeper`. Any thread may call its methods.

    A file is read only as its events are taken. What is played meanwhile makes no sound, and takes
    up its length of the file's time.
    """

    def __init__(
        self,
        file: str | Path | None = None,
        *,
        microphone: str | None = None,
        speaker: str | None = None,
        echo: str = "off",
        audio: str = "turns",
        model: str | Path | Runner = "default",
        domain: str | Path | None = None,
        words: bool = True,
        live: bool | None = None,
        **options: Any,
    ) -> None:
        check_echo(echo)
        check_subscription(audio)
        if echo == "software" and file == "-":
            raise TurnkeeperError('echo="software" needs the microphone: a stream has no clock')
        options.setdefault("echo_cancelled", echo != "off")
        live = file is None if live is None else live
        self._load = partial(open_runner, model, domain, words, live)
        self._shared = isinstance(model, Runner)
        self._preparing = threading.Lock()
        self._closed = False
        with ExitStack() as undo:
            self._runner = self._load()
            undo.callback(self._close_runner)
            self.keeper = keeper = undo.enter_context(Keeper(self._runner, **options))
            keeper.watchful = False  # a slow app is no stall: only its input can tell
            replayed = file not in (None, "-")
            clock = (lambda: keeper.t) if replayed else time.monotonic
            self._hearing = Hearing(keeper, SilentSpeaker(clock) if replayed else Speaker())
            self._news, self._playback = self._hearing.news, self._hearing.playback
            self._playback.configure(speaker, "off" if replayed else echo)
            self._hearing.subscription = SUBSCRIPTIONS[audio]
            self._input = (
                MicrophoneInput(microphone, self._hearing)
                if file is None
                else FileInput(file, self._hearing, clock)
            )
            undo.pop_all()

    @property
    def t(self) -> float:
        return self.keeper.t

    @property
    def hello(self) -> dict[str, Any]:
        engine, model = self.keeper.engine, self.keeper.model
        bundle, domain = model.bundle, model.language.domain_name if model.language else None
        return {
            "event": "hello",
            "t": engine.t,
            "turn": engine.turn,
            "version": __version__,
            "state": engine.state.name.lower(),
            "mode": self.keeper.options.mode,
            "input": self._input.kind,
            "bundle": {"name": bundle.name, "digest": bundle.digest, "domain": domain},
        }

    def next_event(self) -> Event | None:
        hearing = self._hearing
        while not self._closed:
            self._input.wait_for(lambda: hearing.events)
            with self._news:
                if hearing.events:
                    return hearing.events.popleft()
                ended, failure = hearing.ended, hearing.failure
            if ended:
                self.close()
            if failure:
                raise failure
        return None

    def audio(self) -> Iterator[Clip]:
        clips = self._hearing.clips
        while True:
            self._input.wait_for(lambda: clips)
            if not clips:
                return
            yield clips.popleft()

    def send(self, command: Command | dict[str, Any]) -> None:
        self._input.catch_up()
        with self._news:
            self.keeper.send(command)

    def subscribe(self, audio: str = "turns") -> None:
        check_subscription(audio)
        self._input.catch_up()
        self._hearing.subscription = SUBSCRIPTIONS[audio]

    def play(
        self,
        pcm: bytes,
        rate: int = RATE,
        width: int = 2,
        channels: int = 1,
        *,
        backchannel: bool = False,
        turn: int | None = None,
    ) -> None:
        with self._preparing:
            if self._closed:
                raise TurnkeeperError("this listener is closed")
            check_turn(turn, self.keeper.engine.turn)
            if len(pcm):
                samples = self._playback.prepare(pcm, (rate, width, channels), self)
                self._input.catch_up()
                with self._news:
                    self._playback.play(samples, backchannel)

    def wait_until_played(self, timeout: float | None = None) -> bool:
        self._input.wait_for(lambda: not self._playback.playing, timeout)
        return self._hearing.ended or not self._playback.playing

    def stop(self, *, turn: int | None = None) -> None:
        with self._news:
            check_turn(turn, self.keeper.engine.turn)
            self._playback.stop()
            self._news.notify_all()

    def status(self) -> dict[str, Any]:
        with self._news:
            keeper, stream = self.keeper, self.keeper.stream
            return {
                **self.hello,
                "event": "status",
                "microphone": self._input.status() | {"level": round(keeper.engine.level, 1)},
                "speaking": keeper.engine.speaking,
                "interruption": keeper.options.echo_cancelled,
                "shed": list(stream.shed) if isinstance(stream, LiveStream) else [],
                **self._hearing.tally.status(),
                **(self._runner.report() if isinstance(self._runner, Live) else {}),
            }

    def reload(self) -> dict[str, Any]:
        """A shared model stays as it is."""
        with ExitStack() as unused:
            runner = self._load()
            if not self._shared:
                unused.callback(lambda: runner.close())
            while not self._hearing.ended:
                self._input.wait_for(self._between_turns)
                with self._news:
                    if self._between_turns() and not self._hearing.ended:
                        self.keeper.swap(runner, self.keeper.options)
                        runner, self._runner = self._runner, runner
                        break
        return self.status()

    def close(self) -> None:
        self._closed = True
        self._hearing.end()
        self._input.close()
        with self._preparing, self._news:
            self._playback.speaker.close()
            self.keeper.close()
            self._close_runner()

    def _between_turns(self) -> bool:
        return self.keeper.engine.state in BETWEEN_TURNS

    def _close_runner(self) -> None:
        if not self._shared:
            self._runner.close()
