"""The socket's lines, and the commands that only the service takes. See docs/protocol.md."""

import base64
import json
import re
from dataclasses import dataclass
from typing import Any

from turnkeeper.commands import COMMANDS, Command, check_flag
from turnkeeper.errors import TurnkeeperError
from turnkeeper.events import FloorLost, FloorWon, Interrupt
from turnkeeper.stream import check_subscription
from turnkeeper.units import RATE

VERSION = 1
MAX_LINE_BYTES = 1 << 20  # from a client: 24 s of 16 kHz audio in one `play`
MAX_VALUES = 4096  # in a line: a megabyte of them would take longer to parse than a frame lasts
AUDIO_LINE_BYTES = 32_000  # of PCM: the line then fits the 64 kB that line readers often allow
OUTSIDE_TURNS = (Interrupt, FloorWon, FloorLost)  # sent even in a turn that a client joined late
DIGEST = re.compile(r"[0-9a-f]{64}")  # a bundle's

Message = dict[str, Any]


@dataclass(frozen=True)
class Subscribe(Command):
    command = "subscribe"
    audio: str = "turns"

    def check(self) -> None:
        check_subscription(self.audio)


@dataclass(frozen=True)
class Play(Command):
    command = "play"
    pcm: str  # base64
    rate: int = RATE
    width: int = 2
    channels: int = 1
    backchannel: bool = False

    def check(self) -> None:
        check_flag("backchannel", self.backchannel)


@dataclass(frozen=True)
class Stop(Command):
    command = "stop"


@dataclass(frozen=True)
class Status(Command):
    command = "status"


@dataclass(frozen=True)
class Reload(Command):
    command = "reload"


@dataclass(frozen=True)
class Trial(Command):
    command = "trial"
    bundle: str | None = None  # a stored bundle's digest, or none for the settings' model

    def check(self) -> None:
        if self.bundle is not None and not (
            isinstance(self.bundle, str) and DIGEST.fullmatch(self.bundle)
        ):
            raise TurnkeeperError("bundle must be the digest of a stored bundle, or null")


@dataclass(frozen=True)
class Record(Command):
    """`Recorder.request` checks the values."""

    command = "record"
    action: str
    megabytes: float | None = None
    days: float | None = None
    name: str | None = None
    after: str | None = None
    offset: int | None = None


ALL_COMMANDS = COMMANDS | {
    kind.command: kind for kind in (Subscribe, Play, Stop, Status, Reload, Trial, Record)
}


def encode(message: Message) -> bytes:
    return json.dumps(message).encode() + b"\n"


def decode(line: bytes) -> Message:
    if line.count(b",") > MAX_VALUES:
        raise TurnkeeperError(f"a line may hold {MAX_VALUES} values at most")
    try:
        message = json.loads(line.decode("utf-8-sig"))
    except (ValueError, RecursionError):
        message = None
    if not isinstance(message, dict):
        raise TurnkeeperError('each line must be one JSON object, such as {"command": "listen"}')
    return message


def encode_audio(t: float, turn: int | None, start: float, pcm: bytes) -> list[bytes]:
    """As many lines as it takes. `json` would spend longer on the base64 than base64 does."""
    lines = []
    for offset in range(0, len(pcm), AUDIO_LINE_BYTES):
        begins = round(start + offset / (2 * RATE), 5)
        head = encode({"event": "audio", "t": t, "turn": turn, "start": begins})[:-2]
        body = base64.b64encode(pcm[offset : offset + AUDIO_LINE_BYTES])
        lines.append(b'%s, "pcm": "%s"}\n' % (head, body))
    return lines


def decode_pcm(text: object) -> bytes:
    try:
        if isinstance(text, str):
            return base64.b64decode(text, validate=True)
    except ValueError:
        pass
    raise TurnkeeperError("pcm must be base64 text")
