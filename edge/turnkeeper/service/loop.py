"""An event loop that the source's thread can step into, so that audio need not wake it."""

import asyncio
import selectors
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any


class Baton:
    """A lock for two threads, which neither can take twice in a row while the other waits."""

    def __init__(self) -> None:
        self._lock, self._next = threading.Lock(), threading.Lock()

    def __enter__(self) -> None:
        with self._next:
            self._lock.acquire()

    def __exit__(self, *_: object) -> None:
        self._lock.release()

    @contextmanager
    def put_down(self) -> Iterator[None]:
        self.__exit__()
        try:
            yield
        finally:
            self.__enter__()


class SharedLoop(asyncio.SelectorEventLoop):
    """It holds the `baton` except while it sleeps. A thread that has the baton may do all that a
    callback may, so events and commands still have one order."""

    def __init__(self, baton: Baton) -> None:
        baton.__enter__()
        self._home = threading.get_ident()
        super().__init__(_Selector(baton))

    def call_soon(self, callback: Callable[..., object], *values: Any, **more: Any) -> Any:  # type: ignore[override]
        if threading.get_ident() == self._home:
            return super().call_soon(callback, *values, **more)
        return self.call_soon_threadsafe(callback, *values, **more)


class _Selector(selectors.DefaultSelector):
    def __init__(self, baton: Baton) -> None:
        super().__init__()
        self._baton = baton

    def select(self, timeout: float | None = None) -> list[tuple[selectors.SelectorKey, int]]:
        with self._baton.put_down():
            ready = super().select(timeout)
        return ready and super().select(0)  # again: the other thread may have dropped a client
