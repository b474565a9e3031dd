"""`Keeper`: feed it your own PCM, and get events back."""

from pathlib import Path
from typing import Any, Self

import numpy as np

from turnkeeper.audio.echo.canceller import EchoCanceller
from turnkeeper.audio.pcm import Converter
from turnkeeper.audio.stall import Stall
from turnkeeper.commands import Bid, Command, Controls, Listen, check_number, command_from_dict
from turnkeeper.engine.engine import Engine
from turnkeeper.engine.machine import State
from turnkeeper.engine.options import Options
from turnkeeper.errors import TurnkeeperError
from turnkeeper.events import Event, Reason, Respond
from turnkeeper.models.model import Model
from turnkeeper.runners.live import Live
from turnkeeper.runners.replay import Replay
from turnkeeper.units import FRAME, RATE, Samples

Runner = Replay | Live
_NOTHING = np.zeros(0, np.float32)


def open_runner(
    model: str | Path | Runner, domain: str | Path | None, words: bool, live: bool
) -> Runner:
    """`model` itself if it is a shared one, and else a new one that the caller must close."""
    if not isinstance(model, Runner):
        loaded = Model(model, domain=domain, words=words)
        return Live(loaded) if live else Replay(loaded)
    if domain is not None or not words:
        raise TurnkeeperError("a shared model takes `domain` and `words` when it is loaded")
    return model


class Keeper(Controls):
    """One stream of audio. Not thread-safe.

    `model` is "default", "lean" or a bundle file, loaded with `domain` and `words`. With
    `live=True`, slow stages run beside the caller and are shed when late; otherwise `feed` waits
    for them, and the same audio always gives the same events. For many streams, load once and
    pass the same `Replay(Model(...))` or `Live(Model(...), streams)` to each.

    When live audio stalls, `poll` or the next `feed` ends the open turn with `device_lost`.

    `rate`, `width` (bytes a sample) and `channels` describe the PCM. Other keywords are those of
    `Options`.
    """

    def __init__(
        self,
        model: str | Path | Runner = "default",
        *,
        domain: str | Path | None = None,
        words: bool = True,
        live: bool = False,
        rate: int = RATE,
        width: int = 2,
        channels: int = 1,
        **options: Any,
    ) -> None:
        self.options = Options(**options)
        self._converter = Converter(rate, width, channels)
        self._played = Converter(rate, width, channels)
        self._echo: EchoCanceller | None = None
        self._pending: Samples = _NOTHING  # less than a frame
        self._calm = 0  # frames, that the caller was told it may gather
        self.gathered = 0  # frames of the last chunk that so waited for its last
        runner = open_runner(model, domain, words, live)
        self._own_runner = None if runner is model else runner
        self.model = runner.model
        self.stall = Stall()
        self.watchful = isinstance(runner, Live)  # off for a caller who watches the input itself
        self._answering = False  # the caller was last given a `respond`, and may be busy with it
        self.stream = runner.open()
        try:
            self.engine = Engine(
                self.stream.stages,
                self.model.thresholds,
                self.options,
                self.model.slot_names,
            )
        except TurnkeeperError:
            self.close()
            raise

    @property
    def t(self) -> float:
        """Seconds of audio consumed."""
        return self.engine.t

    def wanted(self, gather: bool = True) -> int:
        """How many more samples, at 16 kHz, may gather before the next `feed`.

        A live caller that waits for so many is woken a third as often. The events are the same, and
        as prompt, but for a `speech_start` out of a quiet room, which is up to 64 ms later. Feed
        what has gathered before a command, and ask again after it. Without `gather`, it is
        the rest of the present frame.
        """
        spare = self.stream.spare(in_turn=self.engine.state is not State.IDLE)
        self._calm = self.engine.calm(spare) if gather else 1
        return self._calm * FRAME - len(self._pending)

    def feed(
        self,
        pcm: bytes | np.ndarray,
        captured: float | None = None,
        reference: bytes | np.ndarray | None = None,
    ) -> list[Event]:
        """Take a chunk of any size. Returns its events, after any that commands have caused.

        Live, `captured` is the `time.monotonic()` at which the chunk left the device.
        `reference` is what the device played meanwhile, of the same form and length as `pcm`. Its
        echo is taken out (the `echo` extra); set `echo_cancelled=True` to be interrupted.
        """
        samples = self._converter.convert(pcm)
        count, calm, self._calm = (len(self._pending) + len(samples)) // FRAME, self._calm, 0
        self.gathered = count - 1 if 0 < count <= calm else 0
        self.stream.arrived(captured, self.gathered)
        seconds = len(samples) / RATE
        if self.watchful and self.stall.came_before(seconds, captured, self._answering):
            self.engine.finish("device_lost")
        if reference is not None:
            self._echo = self._echo or EchoCanceller()
            reference = self._played.convert(reference)
        self._consume(self._echo.process(samples, reference) if self._echo else samples)
        events = self.engine.take_events()
        self._answering = any(isinstance(event, Respond) for event in events)
        if seconds:
            self.stall.heard(seconds, captured)
        return events

    def gap(self, seconds: float) -> list[Event]:
        """So much audio was lost. It passes as silence, so that timers still run."""
        check_number("a gap", seconds, 0, 1e9)
        lost = round(seconds * RATE)
        filler = min(lost, -len(self._pending) % FRAME)
        self._consume(np.zeros(filler, np.float32))
        whole, rest = divmod(lost - filler, FRAME)
        self.engine.gap(whole)
        self._consume(np.zeros(rest, np.float32))
        self.stall.heard(0.0)
        return self.engine.take_events()

    def finish(self, reason: Reason = "end_of_input") -> list[Event]:
        """The audio has ended, or the device was lost: end any open turn."""
        if reason == "end_of_input":
            self._consume(self._converter.flush())
        self.engine.finish(reason)
        return self.engine.take_events()

    def send(self, command: Command | dict[str, Any]) -> None:
        """A dict is a command as the socket takes it."""
        command = command if isinstance(command, Command) else command_from_dict(command)
        self.engine.command(command)
        if isinstance(command, Listen | Bid):
            self.stall.wait_afresh()

    def poll(self) -> list[Event]:
        """The events since the last chunk: those that commands have caused, or a stall."""
        if self.watchful and self.stall.overdue:
            self.engine.finish("device_lost")
        return self.engine.take_events()

    def swap(self, runner: Runner, options: Options) -> None:
        """Change the model or the options, between turns. No audio is lost."""
        model, stream = runner.model, runner.open()
        try:
            self.engine.configure(stream.stages, model.thresholds, options, model.slot_names)
        except TurnkeeperError:
            stream.close()
            raise
        self.stream.close()
        self.stream, self.model, self.options = stream, model, options

    def close(self) -> None:
        self.stream.close()
        if self._own_runner:
            self._own_runner.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _consume(self, samples: Samples) -> None:
        if len(self._pending):
            samples = np.concatenate((self._pending, samples))
        whole = len(samples) - len(samples) % FRAME
        for start in range(0, whole, FRAME):
            self.engine.frame(samples[start : start + FRAME])
        self._pending = samples[whole:].copy() if whole < len(samples) else _NOTHING
