"""Where the speech of one request lies. It blocks, so it runs in a thread."""

import threading
from dataclasses import dataclass

from turnkeeper.engine.machine import State
from turnkeeper.events import Event, TurnEnd
from turnkeeper.keeper import Keeper
from turnkeeper.units import FRAME

_FRAME_BYTES = 2 * FRAME
_WAKE_TAIL_SECONDS = 0.3  # speech that is over this soon into the audio was the wake word's end


@dataclass(frozen=True)
class FalseStart:
    """What opened the turn was not the request, and listening goes on."""

    noise_until: float | None = None  # seconds; none for the end of the wake word


class Endpointer:
    def __init__(self, keeper: Keeper, no_speech_timeout: float) -> None:
        """Takes over `keeper`, whose mode is `on_listen`."""
        self.keeper, self._timeout = keeper, no_speech_timeout
        self._fed = 0  # bytes
        self._feeding = threading.Lock()  # shutting down must not close the keeper in mid-frame
        self.listen()

    @property
    def time_left(self) -> float:
        """For the request to begin."""
        return max(self._timeout - self.keeper.t, 0)

    def listen(self) -> None:
        self.keeper.listen(timeout=self.time_left)
        self._wanted_at = self._fed + _FRAME_BYTES

    def lacks(self, audio: bytearray) -> int:
        """How many more bytes of audio may gather before `feed` is worth a thread's waking."""
        return max(self._wanted_at - len(audio), 0)

    def feed(self, audio: bytearray, last: bool) -> list[Event | FalseStart]:
        """The one place where a request's audio reaches the engine. `audio` is all so far, as
        16 kHz mono, 16-bit. Work stops at the frame where the turn ends."""
        heard: list[Event | FalseStart] = []
        engine = self.keeper.engine
        with self._feeding:
            while len(audio) - self._fed >= _FRAME_BYTES:
                before, start, self._fed = engine.state, self._fed, self._fed + _FRAME_BYTES
                for event in self.keeper.feed(bytes(audio[start : self._fed])):
                    if not isinstance(event, TurnEnd):
                        heard.append(event)
                    elif event.reason == "silence" and event.end <= _WAKE_TAIL_SECONDS:
                        heard.append(FalseStart())
                        self.listen()
                    else:
                        return [*heard, event]
                if engine.state is State.WAITING_ON and before is not State.WAITING_ON:
                    heard.append(FalseStart(engine.speech_until))
                    if not self.time_left:  # the engine would wait afresh after every bark
                        return [*heard, *self.keeper.finish()]
            self._wanted_at = self._fed + 2 * self.keeper.wanted()
            return [*heard, *self.keeper.finish()] if last else heard

    def close(self) -> None:
        with self._feeding:
            self.keeper.close()
