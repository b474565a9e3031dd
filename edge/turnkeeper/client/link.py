"""A client's end of the socket: one connection, a line at a time."""

import json
import os
import socket
import threading
from contextlib import suppress
from pathlib import Path
from typing import Self

from turnkeeper import paths
from turnkeeper.client import protocol
from turnkeeper.client.protocol import Message
from turnkeeper.errors import TurnkeeperError

RELOAD_SECONDS = 90.0  # to load a bundle on a slow board, and for the longest turn to end
_LONGEST_LINE = 4 << 20  # bytes: forty times the longest that the service sends


class NoService(TurnkeeperError):
    """Nothing answers on the socket."""


class Link:
    """`timeout` bounds the wait for the greeting. Any thread may send, and one may receive."""

    def __init__(self, path: Path, timeout: float = 10.0) -> None:
        self._path = path
        self._socket = socket.socket(socket.AF_UNIX)
        self._lines = self._socket.makefile("rb")
        self._sending = threading.Lock()
        try:
            self.hello = self._greet(timeout)
        except TurnkeeperError:
            self.close()
            raise
        self._socket.settimeout(None)

    def send(self, message: Message) -> None:
        try:
            with self._sending:
                self._socket.sendall(protocol.encode(message), socket.MSG_NOSIGNAL)
        except OSError:
            raise NoService(f"the service on {self._path} has gone") from None

    def receive(self) -> Message:
        try:
            message = json.loads(self._lines.readline(_LONGEST_LINE))
        except TimeoutError:
            raise NoService(f"the service on {self._path} does not answer") from None
        except (OSError, ValueError, RecursionError):
            message = None
        if not isinstance(message, dict) or "event" not in message:
            raise NoService(f"the service on {self._path} has gone")
        return message

    def request(self, message: Message, timeout: float) -> Message:
        """The reply, skipping any events before it. A refusal is raised."""
        self._socket.settimeout(timeout)
        self.send({**message, "id": 1})
        while (reply := self.receive()).pop("id", None) is None and reply["event"] != "error":
            pass
        return _unless_error(reply)

    def hang_up(self) -> None:
        """Wakes the thread that is receiving."""
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        self._lines.close()
        self._socket.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _greet(self, timeout: float) -> Message:
        self._socket.settimeout(timeout)
        try:
            self._socket.connect(os.fspath(self._path))
        except PermissionError:
            raise TurnkeeperError(
                f"{self._path} is open only to its group: run "
                "'sudo usermod -aG turnkeeper $USER', and log in again"
            ) from None
        except OSError:
            raise NoService(
                f"no service on {self._path}: 'turnkeeper install' sets one up, and "
                "'systemctl status turnkeeper' says why it stopped"
            ) from None
        hello = _unless_error(self.receive())
        if (theirs := hello.get("protocol")) != protocol.VERSION:
            raise TurnkeeperError(
                f"{self._path} speaks protocol {theirs!r:.20}, and this client {protocol.VERSION}"
            )
        return hello


def request(message: Message, socket: str | Path | None = None, timeout: float = 10.0) -> Message:
    """Connect, send one command, and return its reply."""
    with Link(Path(socket or paths.socket_path()), min(timeout, 10.0)) as link:
        return link.request(message, timeout)


def _unless_error(message: Message) -> Message:
    if message["event"] == "error":
        raise TurnkeeperError(message["message"])
    return message
