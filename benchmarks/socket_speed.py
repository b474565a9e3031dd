"""The socket's speed: start-up, a fast pipe, commands, and events to 1, 20 and 200 clients.

sudo python benchmarks/socket_speed.py
"""

import json
import selectors
import statistics
import sys
import threading
import time

import paced

from support.service import serving
from turnkeeper.runners.meter import BUDGETS

PACED_SECONDS, FAST_SECONDS = 10, 120
COMMANDS = 2000


def processor_seconds(service):
    return paced.spent(service.process.pid)[0]


def fast_pipe():
    started = time.monotonic()
    with serving() as service:
        print(f"start-up to hello: {time.monotonic() - started:.2f} s")
        service.feed(paced.talk(1))
        started = time.monotonic()
        service.feed(paced.talk(FAST_SECONDS))
        print(f"a fast pipe: {FAST_SECONDS / (time.monotonic() - started):.0f} times real time")
        peer, times = service.connect(), []
        for _ in range(COMMANDS):
            started = time.monotonic()
            peer.ask("expect", kind="number")
            times.append(time.monotonic() - started)
        print(
            f"a command and its reply: median {statistics.median(times) * 1000:.2f} ms; "
            f"{COMMANDS} in a row take {sum(times):.2f} s"
        )


def arrivals(peers, into):
    """When each client had each event. Audio lines are read, but not parsed."""
    with selectors.DefaultSelector() as selector:
        for peer in peers:
            selector.register(peer.socket, selectors.EVENT_READ, bytearray())
        while selector.get_map():
            for key, _ in selector.select():
                if not (data := key.fileobj.recv(1 << 20)):
                    selector.unregister(key.fileobj)
                *lines, rest = (key.data + data).split(b"\n")
                key.data[:] = rest
                now = time.monotonic()
                into += [(line, now) for line in lines if not line.startswith(b'{"event": "audio"')]


def fan_out(count, audio):
    with paced.running(microphone=False) as run:
        peers, lines = [run.service.connect() for _ in range(count - 1)], []
        for peer in peers:
            peer.ask("subscribe", audio=audio)
        (reader := threading.Thread(target=arrivals, args=(peers, lines))).start()
        spent = processor_seconds(run.service)
        run.say(paced.talk(PACED_SECONDS))
        spent, timed = processor_seconds(run.service) - spent, list(lines)
        latest = run.finish()["latest"]
        reader.join()
    delays = (run.delay(json.loads(line), at) for line, at in timed if b"speech_start" not in line)
    latest = max([latest, *delays])
    print(f"{count:>7} {audio:>6} {latest * 1000:>10.1f} {spent / PACED_SECONDS:>6.1%}", flush=True)
    return latest


def main():
    paced.at_the_units_priority()
    fast_pipe()
    print("clients  audio  latest ms    CPU")
    cases = [(1, "none"), (20, "none"), (200, "none"), (20, "both"), (200, "both")]
    return int(max(fan_out(*case) for case in cases) > BUDGETS["event"])


if __name__ == "__main__":
    sys.exit(main())
