"""What turnkeeper tells the app: one small class per event, one line of JSON on the wire."""

import io
import json
import wave
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, ClassVar, Literal

from turnkeeper.units import RATE, Samples

Reason = Literal[
    "silence",
    "take_floor",
    "max_length",
    "no_speech",
    "end_of_input",
    "device_lost",
    "reset",
    "not_speech",
]
ParseName = Literal["whole", "unfinished", "outside"]  # how the words fit the domain


@dataclass(frozen=True, slots=True)
class Clip:
    """A turn's audio, from a little before its first syllable."""

    start: float
    pcm: bytes  # 16 kHz mono, 16-bit

    @property
    def samples(self) -> Samples:
        """The audio as floats, as Whisper takes it."""
        import numpy as np  # not at the top: a socket client starts faster without it

        return np.frombuffer(self.pcm, "<i2") / np.float32(32768)

    def wav(self) -> bytes:
        """The audio as the bytes of a WAV file."""
        buffer = io.BytesIO()
        with wave.open(buffer, "wb") as file:
            file.setparams((1, 2, RATE, 0, "NONE", ""))
            file.writeframes(self.pcm)
        return buffer.getvalue()


@dataclass(frozen=True, slots=True)
class Event:
    event: ClassVar[str]
    t: float  # seconds of audio consumed when the event was emitted
    turn: int

    def to_dict(self) -> dict[str, Any]:
        values = {f.name: getattr(self, f.name) for f in fields(self) if f.name != "audio"}
        return {"event": self.event, **values}

    def to_json(self, **more: Any) -> str:
        return json.dumps(self.to_dict() | more)


@dataclass(frozen=True, slots=True)
class SpeechStart(Event):
    """A turn opens."""

    event = "speech_start"
    start: float
    onset: float | None = None  # seconds from the floor coming free to `start`: the person's bid


@dataclass(frozen=True, slots=True)
class Partial(Event):
    """The words so far changed."""

    event = "partial"
    text: str
    slots: dict[str, str]


@dataclass(frozen=True, slots=True)
class Respond(Event):
    """They have probably finished: start on the answer."""

    event = "respond"
    start: float
    text: str
    slots: dict[str, str]
    confidence: float
    audio: Clip | None = field(default=None, repr=False, compare=False)
    parse: ParseName | None = None
    missing: list[str] = field(default_factory=list)  # required slots that are still empty


@dataclass(frozen=True, slots=True)
class Cancel(Event):
    """They went on, or the slots changed: drop that answer."""

    event = "cancel"


@dataclass(frozen=True, slots=True)
class Backchannel(Event):
    """They are mid-turn: an "mm-hm" fits."""

    event = "backchannel"


@dataclass(frozen=True, slots=True)
class TurnEnd(Event):
    """The turn is over, for good."""

    event = "turn_end"
    reason: Reason
    complete: bool
    start: float
    end: float
    text: str
    slots: dict[str, str]
    audio: Clip | None = field(default=None, repr=False, compare=False)
    parse: ParseName | None = None
    missing: list[str] = field(default_factory=list)  # required slots that are still empty


@dataclass(frozen=True, slots=True)
class Interrupt(Event):
    """They are talking over the device: stop playback."""

    event = "interrupt"


@dataclass(frozen=True, slots=True)
class FloorWon(Event):
    """The app's bid won: speak now."""

    event = "floor_won"


@dataclass(frozen=True, slots=True)
class FloorLost(Event):
    """The app's bid lost."""

    event = "floor_lost"


EVENTS: dict[str, type[Event]] = {
    kind.event: kind
    for kind in (
        SpeechStart,
        Partial,
        Respond,
        Cancel,
        Backchannel,
        TurnEnd,
        Interrupt,
        FloorWon,
        FloorLost,
    )
}


def event_from_dict(message: Mapping[str, Any]) -> Event:
    """The inverse of `Event.to_dict`. Fields that this release does not know are left out."""
    kind = EVENTS[message["event"]]
    return kind(**{f.name: message[f.name] for f in fields(kind) if f.name in message})
