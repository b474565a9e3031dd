"""A real `turnkeeper serve` in a process of its own, and a bare client for its socket."""

import json
import os
import socket
import struct
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

from turnkeeper.audio.pcm import to_pcm16
from turnkeeper.client.link import request
from turnkeeper.events import EVENTS
from turnkeeper.units import RATE

PATIENCE = 60  # seconds: only a fault takes this long, even on a loaded machine
TURNKEEPER = [sys.executable, "-m", "turnkeeper"]
ENDLESS_WAV = struct.pack(
    "<4sI4s4sIHHIIHH4sI", b"RIFF", 0, b"WAVE", b"fmt ", 16, 1, 1, RATE, 2 * RATE, 2, 16, b"data", 0
)


def wait_until(condition, patience=PATIENCE):
    deadline = time.monotonic() + patience
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


class Peer:
    """A client that knows only sockets and JSON."""

    def __init__(self, path):
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.settimeout(PATIENCE)
        self.socket.connect(str(path))
        self._lines = self.socket.makefile("rb")
        self.hello = self.read()

    def read(self):
        line = self._lines.readline()
        return json.loads(line) if line else None

    def send(self, command, **values):
        self.socket.sendall(json.dumps({"command": command, **values}).encode() + b"\n")

    def ask(self, command, **values):
        self.send(command, id=1, **values)
        return self.until("ok", "error", "status")[-1]

    def until(self, *kinds):
        lines = []
        while not lines or lines[-1]["event"] not in kinds:
            lines.append(self.read())
            assert lines[-1], f"the service hung up after {lines[:-1]}"
        return lines

    def rest(self):
        return list(iter(self.read, None))

    def close(self):
        self._lines.close()
        self.socket.close()


class Service:
    def __init__(self, folder, options, env=None, program=TURNKEEPER, header=ENDLESS_WAV):
        self.folder, self.socket, self.state = folder, folder / "socket", folder / "state"
        self._command = [
            *program,
            "serve",
            "--socket",
            self.socket,
            "--state",
            self.state,
            *options,
        ]
        self._env, self._header = env, header
        self._peers = []

    @property
    def journal(self):
        return (self.folder / "journal").read_text()

    def start(self):
        with (self.folder / "journal").open("a") as journal:
            self.process = subprocess.Popen(
                self._command, stdin=subprocess.PIPE, stderr=journal, env=self._env
            )
        self.fed = 0
        self._write(self._header)
        wait_until(self._accepts)

    def connect(self):
        self._peers.append(Peer(self.socket))
        return self._peers[-1]

    def status(self):
        return request({"command": "status"}, self.socket, PATIENCE)

    def write(self, samples):
        self.fed += len(samples)
        self._write(to_pcm16(samples))

    def feed(self, samples):
        """Returns once the engine has had it."""
        self.write(samples)
        wait_until(lambda: self.status()["t"] > self.fed / RATE - 0.033)

    def end_input(self):
        self.process.stdin.close()

    def wait(self):
        return self.process.wait(PATIENCE)

    def children(self):
        lists = Path(f"/proc/{self.process.pid}/task").glob("*/children")
        return [int(pid) for path in lists for pid in path.read_text().split()]

    def close(self):
        for peer in self._peers:
            peer.close()
        self.process.kill()
        self.process.wait()
        with suppress(BrokenPipeError):
            self.process.stdin.close()

    def _write(self, data):
        self.process.stdin.write(data)
        self.process.stdin.flush()

    def _accepts(self):
        assert self.process.poll() is None, self.journal
        with socket.socket(socket.AF_UNIX) as probe:
            return probe.connect_ex(os.fspath(self.socket)) == 0


@contextmanager
def serving(*options, microphone=False, **more):
    """Reads a WAV stream, unless told to use the `microphone`."""
    with tempfile.TemporaryDirectory(prefix="serve") as folder:  # short enough for a socket
        source = () if microphone else ("--input", "-")
        service = Service(Path(folder), (*source, *options), **more)
        try:
            service.start()
            yield service
        finally:
            service.close()


def events_in(lines):
    return [line for line in lines if line["event"] in EVENTS]


def kinds(lines):
    """The names of the events, less those that depend on the words."""
    return [line["event"] for line in events_in(lines) if line["event"] != "partial"]
