"""`Client`: the service's events and commands, with the interface of `Listener`."""

import base64
import itertools
import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue

from turnkeeper import paths
from turnkeeper.client import protocol
from turnkeeper.client.inbox import Inbox
from turnkeeper.client.link import RELOAD_SECONDS, Link, NoService, request
from turnkeeper.client.protocol import Message
from turnkeeper.commands import Command, Listen, command_from_dict
from turnkeeper.errors import TurnkeeperError
from turnkeeper.events import Clip, Event
from turnkeeper.stream import EventStream
from turnkeeper.units import RATE

__all__ = ["Client", "NoService", "request"]

_RETRY_SECONDS = 0.25  # between attempts to reach a service that has gone
_REPLY_SECONDS = 10.0
_PLAY_BYTES = 48_000  # a line, so that playback starts before the last of it is sent


class Client(EventStream):
    """Connects to `socket`, or else the installed service's. `NoService` says if it cannot.

    `audio` is what to subscribe to: "turns" fills `event.audio`, "all" feeds `audio()`, and
    there are "both" and "none". If the service goes, an open turn ends with `device_lost` and
    the client connects again by itself. Commands may be sent from any thread.
    """

    def __init__(self, socket: str | Path | None = None, *, audio: str = "turns") -> None:
        self._path = Path(socket or paths.socket_path())
        self._subscription = protocol.Subscribe(audio)
        self._inbox = Inbox()
        self._ids = itertools.count(1)
        self._waiting: dict[int, tuple[Command, SimpleQueue[Message]]] = {}
        self._closed = threading.Event()
        self._played = threading.Event()
        self._played.set()
        self._connect()
        self._thread = threading.Thread(target=self._follow, name="turnkeeper", daemon=True)
        self._thread.start()

    @property
    def hello(self) -> Message:
        """The service's greeting on the latest connection."""
        return self._link.hello

    @property
    def t(self) -> float:
        """The service's time, as of its latest line."""
        return self._inbox.t

    def next_event(self) -> Event | None:
        return None if self._closed.is_set() else self._inbox.next_event()

    def audio(self) -> Iterator[Clip]:
        return iter(self._inbox.next_clip, None)

    def send(self, command: Command | Message) -> None:
        """A dict is a command as the socket takes it."""
        if not isinstance(command, Command):
            command = command_from_dict(command, protocol.ALL_COMMANDS)
        self._ask(command)

    def subscribe(self, audio: str = "turns") -> None:
        self._ask(subscription := protocol.Subscribe(audio))
        self._subscription = subscription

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
        for start in range(0, len(pcm), _PLAY_BYTES):
            text = base64.b64encode(pcm[start : start + _PLAY_BYTES]).decode()
            self._ask(protocol.Play(text, rate, width, channels, backchannel, turn=turn))
            turn = None  # playing may itself have ended that turn

    def wait_until_played(self, timeout: float | None = None) -> bool:
        return self._played.wait(timeout)

    def stop(self, *, turn: int | None = None) -> None:
        self._ask(protocol.Stop(turn=turn))

    def status(self) -> Message:
        return self._ask(protocol.Status())

    def reload(self) -> Message:
        return request(protocol.Reload().to_dict(), self._path, RELOAD_SECONDS)

    def close(self) -> None:
        self._closed.set()
        self._link.hang_up()
        self._inbox.end()

    def _connect(self) -> None:
        link = Link(self._path, _REPLY_SECONDS)
        link.send(self._subscription.to_dict())
        self._link, self._inbox.t = link, link.hello["t"]

    def _ask(self, command: Command) -> Message:
        tag, replies = next(self._ids), SimpleQueue[Message]()
        self._waiting[tag] = command, replies
        try:
            self._link.send(command.to_dict() | {"id": tag})
            reply = replies.get(timeout=_REPLY_SECONDS)
        except Empty:
            raise NoService(f"the service on {self._path} does not answer") from None
        finally:
            del self._waiting[tag]
        if not reply:
            raise NoService(f"the service on {self._path} has gone")
        if reply["event"] == "error":
            raise TurnkeeperError(reply["message"])
        return reply

    def _follow(self) -> None:
        try:
            while not self._closed.is_set():
                with self._link as link, suppress(NoService):
                    while True:
                        self._take(link.receive())
                self._inbox.lose()
                self._played.set()
                for _, replies in list(self._waiting.values()):
                    replies.put({})
                if self.hello["input"] == "stream" and not self._path.exists():
                    return  # its input has ended; a service that crashed leaves its socket
                self._reconnect()
        finally:
            self._link.close()
            self._inbox.end()

    def _take(self, message: Message) -> None:
        self._inbox.take(message)
        if message["event"] == "played":
            self._played.set()
        if waiting := self._waiting.get(message.get("id", 0)):
            command, replies = waiting
            match command, message["event"]:
                case Listen(), "ok":
                    self._inbox.open_turn(message["turn"], message["t"])
                case protocol.Play(), "ok":
                    self._played.clear()
            replies.put(message)

    def _reconnect(self) -> None:
        while not self._closed.wait(_RETRY_SECONDS):
            with suppress(TurnkeeperError):
                return self._connect()
