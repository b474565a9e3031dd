"""The service's speaker. It is opened at the first `play`: many services never play."""

import threading
from weakref import WeakKeyDictionary

import numpy as np

from turnkeeper.audio.echo.canceller import EchoCanceller
from turnkeeper.audio.microphone import Block
from turnkeeper.audio.names import check_name
from turnkeeper.audio.pcm import Converter
from turnkeeper.audio.speaker import Speaker
from turnkeeper.client.protocol import Play, decode_pcm
from turnkeeper.service.connection import Connection
from turnkeeper.service.settings import Settings
from turnkeeper.units import Samples

_MOST_CONVERTERS = 4  # of the clients that played last; one for a rare form takes megabytes
_SLICE_BYTES = 1 << 15  # at a time: changing the rate needs thirty times the room


class Playback:
    def __init__(self, settings: Settings) -> None:
        self.speaker = Speaker()
        self._opening = threading.Lock()
        # A client may cut its sound anywhere, so each has a converter that runs on.
        self._converters: WeakKeyDictionary[Connection, tuple[object, Converter]]
        self._converters = WeakKeyDictionary()
        self._canceller: EchoCanceller | None = None
        self.configure(settings)

    def configure(self, settings: Settings) -> None:
        self._name = settings.speaker or None
        cancels = settings.echo == "software"
        self._canceller = (self._canceller or EchoCanceller()) if cancels else None

    def check(self, settings: Settings) -> None:
        """Refuse a new speaker that is not there. It blocks, so it needs a thread."""
        if settings.speaker and settings.speaker != self._name:
            stream = self.speaker.stream
            check_name(settings.speaker, "output", stream.device.name if stream else "")

    def prepare(self, play: Play, client: Connection) -> Samples:
        """Have the speaker open and the sound converted. It blocks, so it needs a thread."""
        form = play.rate, play.width, play.channels
        converters = self._converters
        known = converters.pop(client, None)
        converter = known[1] if known and known[0] == form else Converter(*form)
        converters[client] = form, converter
        for earlier in list(converters)[:-_MOST_CONVERTERS]:
            del converters[earlier]
        pcm = decode_pcm(play.pcm)
        slices = (pcm[at : at + _SLICE_BYTES] for at in range(0, len(pcm) or 1, _SLICE_BYTES))
        samples = np.concatenate([converter.convert(piece) for piece in slices])
        with self._opening:
            if not self.speaker.working or self.speaker.name != self._name:
                self.speaker.close()
                self.speaker.name = self._name
                self.speaker.__enter__()
        return samples

    def stop(self) -> None:
        self.speaker.stop()
        self._converters = WeakKeyDictionary()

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
