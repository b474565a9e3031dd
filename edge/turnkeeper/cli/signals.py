"""For commands that have something to save or to remove before they stop."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

_STOPS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class Stopped(KeyboardInterrupt):
    def __init__(self, number: int) -> None:
        self.status = 128 + number  # as a shell reports it


@contextmanager
def stopping_cleanly() -> Iterator[None]:
    """`kill` and a closed terminal act as Ctrl-C does, so that every `finally` runs."""

    def stop(number: int, _frame: object) -> None:
        if number == signal.SIGHUP:  # a terminal and its shell each send one
            signal.signal(number, signal.SIG_IGN)
        raise Stopped(number)

    heeded = [number for number in _STOPS if signal.getsignal(number) != signal.SIG_IGN]  # nohup
    before = {number: signal.signal(number, stop) for number in heeded}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
