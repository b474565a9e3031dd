"""What `play` does, for `Listener` and the service: sound goes out, and the engine is told."""

import threading
from collections.abc import Callable, Iterable
from typing import Self
from weakref import WeakKeyDictionary

import numpy as np

from turnkeeper.audio.echo.canceller import EchoCanceller
from turnkeeper.audio.microphone import Block
from turnkeeper.audio.names import check_name
from turnkeeper.audio.pcm import Converter
from turnkeeper.audio.speaker import Speaker
from turnkeeper.commands import Command, SpeakingDone, SpeakingStarted
from turnkeeper.errors import TurnkeeperError
from turnkeeper.events import Event, Interrupt
from turnkeeper.units import RATE, Samples

ECHOES = ("off", "software", "microphone")  # who takes the device's own sound out of its input
_MOST_CONVERTERS = 4  # of those who played last; one for a rare form takes megabytes
_SLICE_BYTES = 1 << 15  # at a time: changing the rate needs thirty times the room


def check_echo(echo: str) -> None:
    if echo not in ECHOES:
        raise TurnkeeperError(f"echo must be one of {', '.join(ECHOES)}, not {echo!r:.40}")


class Playback:
    """The speaker is opened at the first sound: many programs never play.

    `tell` gives the engine `speaking_started` and `speaking_done`. So `play`, `follow` and `stop`
    must run where the engine does.
    """

    def __init__(self, tell: Callable[[Command], None], speaker: Speaker | None = None) -> None:
        self.speaker = speaker or Speaker()
        self._tell = tell
        self._started: SpeakingStarted | None = None  # what the engine was told of the sound
        self._name: str | None = None
        self._opening = threading.Lock()
        # A player may cut its sound anywhere, so each has a converter that runs on.
        self._converters: WeakKeyDictionary[object, tuple[object, Converter]] = WeakKeyDictionary()
        self._canceller: EchoCanceller | None = None

    @property
    def playing(self) -> bool:
        return self._started is not None

    def configure(self, speaker: str | None, echo: str) -> None:
        self._name = speaker or None
        self._canceller = (self._canceller or EchoCanceller()) if echo == "software" else None

    def check(self, speaker: str) -> None:
        """Refuse a new speaker that is not there. It blocks, so it needs a thread."""
        if speaker and speaker != self._name:
            stream = self.speaker.stream
            check_name(speaker, "output", stream.device.name if stream else "")

    def prepare(self, pcm: bytes, form: tuple[int, int, int], player: object) -> Samples:
        """Have the speaker open and the sound converted from its rate, width and channels. It
        blocks, so it must not hold up the engine. One call at a time."""
        converters = self._converters
        known = converters.pop(player, None)
        converter = known[1] if known and known[0] == form else Converter(*form)
        converters[player] = form, converter
        for earlier in list(converters)[:-_MOST_CONVERTERS]:
            del converters[earlier]
        slices = (pcm[at : at + _SLICE_BYTES] for at in range(0, len(pcm) or 1, _SLICE_BYTES))
        samples = np.concatenate([converter.convert(piece) for piece in slices])
        with self._opening:
            if not self.speaker.working or self.speaker.name != self._name:
                self.speaker.close()
                self.speaker.name = self._name
                self.speaker.__enter__()
        return samples

    def play(self, samples: Samples, backchannel: bool) -> None:
        started = SpeakingStarted(backchannel)
        self.speaker.play(samples)
        if not self._started or (self._started.backchannel and not backchannel):
            self._started = started
            self._tell(started)

    def follow(self, events: Iterable[Event] = ()) -> None:
        """Stop if the sound has run out, or if the engine's latest events interrupt it."""
        if self.playing and (
            not self.speaker.sounding or any(isinstance(event, Interrupt) for event in events)
        ):
            self.stop()

    def stop(self) -> None:
        self.speaker.stop()
        self._converters = WeakKeyDictionary()
        if self._started:
            self._started = None
            self._tell(SpeakingDone())

    def without_echo(self, block: Block) -> Samples:
        """Done ahead of the engine, so that recordings and wake-word detectors gain by it too."""
        if canceller := self._canceller:
            return canceller.process(block.samples, self.speaker.reference(block))
        return block.samples

    def release(self) -> None:
        """PortAudio finds a microphone that has come back only while no device is open."""
        with self._opening:
            if not self.speaker.sounding:
                self.speaker.close()


class SilentSpeaker(Speaker):
    """For a replay: nothing is heard, and a sound lasts its length by the replay's `clock`."""

    def __init__(self, clock: Callable[[], float]) -> None:
        super().__init__()
        self._clock, self._until = clock, 0.0

    def __enter__(self) -> Self:
        return self

    @property
    def sounding(self) -> bool:
        return self._clock() < self._until

    def play(self, samples: Samples) -> None:
        self._until = max(self._until, self._clock()) + len(samples) / RATE

    def stop(self) -> None:
        self._until = 0.0
