"""The recogniser's own process, and the parent's handle on it.

PocketSphinx never releases the GIL, so in the parent it would hold up every decision. The child
talks over a private socket on its standard input, and ends when the parent's side closes.
"""

import contextlib
import pickle
import socket
import subprocess
import sys
from typing import Any

from turnkeeper import memory
from turnkeeper.words.heard import Heard, Speech
from turnkeeper.words.language import Language

START_SECONDS = 60.0  # to load a large domain on the slowest board
FROZEN_SECONDS = 5.0  # without an answer: a hundred times what that board needs
LOST = (OSError, EOFError, pickle.UnpicklingError)  # how a dead or frozen peer shows


class Channel:
    """Pickles between a parent and its own child."""

    def __init__(self, connection: socket.socket) -> None:
        self.connection = connection
        self.incoming = connection.makefile("rb")

    def send(self, message: object) -> None:
        self.connection.sendall(pickle.dumps(message))

    def receive(self) -> Any:
        return pickle.load(self.incoming)


class Worker:
    """A recogniser in a child process. Its calls block, and raise one of `LOST` on failure."""

    def __init__(self) -> None:
        ours, theirs = socket.socketpair()
        with theirs:
            # In a session of its own, it never sees the terminal's Ctrl-C.
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                start_new_session=True,
            )
        self._channel = Channel(ours)

    def load(self, language: Language) -> None:
        self._call(language, START_SECONDS)

    def hear(self, speech: Speech) -> Heard:
        return self._call(speech, FROZEN_SECONDS)

    def reset(self) -> None:
        self._call(None, FROZEN_SECONDS)

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
        self._channel.incoming.close()
        self._channel.connection.close()

    def _call(self, message: object, timeout: float) -> Any:
        self._channel.connection.settimeout(timeout)
        self._channel.send(message)
        return self._channel.receive()


def serve(channel: Channel) -> None:
    from turnkeeper.words.recogniser import Recogniser  # the parent has no need of it

    recogniser = Recogniser(channel.receive())
    memory.give_back()  # what a large domain was loaded from
    channel.send(None)
    while True:
        if speech := channel.receive():
            channel.send(recogniser.hear(speech))
        else:
            recogniser.reset()
            channel.send(None)


if __name__ == "__main__":
    with contextlib.suppress(*LOST):
        serve(Channel(socket.socket(fileno=sys.stdin.fileno())))
