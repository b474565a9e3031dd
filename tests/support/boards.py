"""A stand-in for a board: the real service, hearing a quiet room through a pipe."""

import queue
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

from support.sounds import silence
from turnkeeper.audio.pcm import to_pcm16
from turnkeeper.client.link import NoService, request
from turnkeeper.events import Clip

COMMAND = Path(sys.executable).with_name("turnkeeper")


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


class Board:
    def __init__(self, folder, *options):
        self.socket, self.state, self.options = folder / "socket", folder / "state", options
        self.state.mkdir(parents=True, exist_ok=True)
        self.start()

    def start(self):
        places = ["--socket", self.socket, "--state", self.state]
        command = [COMMAND, "serve", "--input", "-", *places, *self.options]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, bufsize=0)
        self.sent = 0.0  # seconds
        self._speech = queue.Queue()
        self._room = threading.Thread(target=self._feed)
        self._room.start()
        wait_for(self._answers)

    def status(self):
        return request({"command": "status"}, self.socket)

    @property
    def bundle(self):
        return self.status()["bundle"]["name"]

    def hear(self, samples):
        """Returns when the service has consumed it."""
        self._speech.put(samples)
        self._speech.join()
        sent = self.sent
        wait_for(lambda: self.status()["t"] >= sent)

    def restart(self):
        self.close()
        self.start()

    def close(self):
        self.process.terminate()
        self.process.wait()
        self._room.join()
        self.process.stdin.close()

    def _answers(self):
        assert self.process.poll() is None, "the service stopped"
        with suppress(NoService):
            return self.status()

    def _feed(self):
        header = bytearray(Clip(0, b"").wav())
        header[4:8] = header[40:44] = b"\xff" * 4  # no length, as from arecord
        with suppress(BrokenPipeError):
            self.process.stdin.write(header)
            while True:
                try:
                    self._write(self._speech.get(timeout=0.1))
                    self._speech.task_done()
                except queue.Empty:
                    self._write(silence(0.1))

    def _write(self, samples):
        self.process.stdin.write(to_pcm16(samples))
        self.sent += len(samples) / 16_000
