"""The service under each kind of overload: no audio lost, the event laws kept, no event late.

    sudo python benchmarks/overload.py [--pipe] [CASE...]

It runs at the unit's priority, which needs root. On the virtual sound card, latency is the
service's own figure, from capture to socket. With --pipe it is timed from outside, from the write
of a frame to the read of its event.
"""

import argparse
import os
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import paced

from turnkeeper.runners.meter import BUDGETS

FAULT_SECONDS = 20
CALM_SECONDS = (
    45  # each stage that is shed doubles the rest: 32 s at the most here, and 2 s a stage
)

# The service, with models that hang for as long as a file of their name exists.
STALLING = """
import os, sys, time
from turnkeeper.cli.main import main
from turnkeeper.models.encoder import Encoder
from turnkeeper.models.model import Model

def stalling(work, switch):
    def call(*values):
        while os.path.exists(switch):
            time.sleep(0.05)
        return work(*values)
    return call

Model.score = stalling(Model.score, sys.argv[1] + "/models")
Encoder.__call__ = stalling(Encoder.__call__, sys.argv[1] + "/encoder")
sys.exit(main(sys.argv[2:]))
"""
BABBLER = """
import socket, sys
client = socket.socket(socket.AF_UNIX)
client.connect(sys.argv[1])
while True:
    client.sendall(b'{"command": "expect"}\\n' * 100)
"""


@contextmanager
def every(seconds, action):
    def repeat():
        while not over.wait(seconds):
            action()

    over = threading.Event()
    (thread := threading.Thread(target=repeat)).start()
    yield
    over.set()
    thread.join()


@contextmanager
def processes(count, *arguments):
    command = ["nice", f"-n{-paced.UNIT_NICE}", sys.executable, "-c", *arguments]
    started = [subprocess.Popen(command, stderr=subprocess.DEVNULL) for _ in range(count)]
    try:
        yield
    finally:
        for process in started:
            process.kill()
            process.wait()


@contextmanager
def stalled(switch):
    switch.touch()
    yield
    switch.unlink()


@contextmanager
def bad_clients(service):
    """A hundred that take all audio and never read, and four that never stop talking."""
    with ExitStack() as stack:
        for _ in range(100):
            client = stack.enter_context(socket.socket(socket.AF_UNIX))
            client.connect(str(service.socket))
            client.sendall(b'{"command": "subscribe", "audio": "both"}\n')
        with processes(4, BABBLER, service.socket):
            yield


def signalled(service, number):
    def send():
        for pid in service.children():
            with suppress(ProcessLookupError):
                os.kill(pid, number)

    return every(3, send)


def reloading(service):
    admin = service.connect()
    return every(1, lambda: admin.ask("reload"))


CASES = {
    "none": lambda service, switches: ExitStack(),
    "killed": lambda service, switches: signalled(service, signal.SIGKILL),
    "frozen": lambda service, switches: signalled(service, signal.SIGSTOP),
    "encoder": lambda service, switches: stalled(switches / "encoder"),
    "models": lambda service, switches: stalled(switches / "models"),
    "busy": lambda service, switches: processes(2 * os.cpu_count(), "while True: pass"),
    "clients": lambda service, switches: bad_clients(service),
    "reloads": lambda service, switches: reloading(service),
}


def measure(case, microphone):
    with tempfile.TemporaryDirectory() as switches:
        program = [sys.executable, "-c", STALLING, switches]
        with paced.running(microphone=microphone, program=program) as run:
            with CASES[case](run.service, Path(switches)):
                run.say(paced.talk(FAULT_SECONDS))
            started = time.monotonic()
            run.say(paced.talk(3))
            while run.service.status()["shed"] and time.monotonic() - started < CALM_SECONDS:
                run.say(paced.talk(3))
            return run.finish()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    parser.add_argument("--pipe", action="store_true")
    args = parser.parse_args()
    paced.at_the_units_priority()
    print("case     events  latest ms  lost s  recovered  shed")
    failed = False
    for case in args.cases or CASES:
        result = measure(case, not args.pipe)
        late, lost, still = result["latest"], result["lost_seconds"], result["shed"]
        print(
            f"{case:<8} {result['events']:>6} {late * 1000:>10.1f} {lost:>7g} "
            f"{'no' if still else 'yes':>10}  {paced.sheds(result)}",
            flush=True,
        )
        failed |= bool(late > BUDGETS["event"] or lost or still)
        failed |= bool(result["latest start"] > BUDGETS["start"])
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
