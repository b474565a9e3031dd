"""Keeps glibc's allocator from holding on to what loading a network frees."""

import contextlib
import ctypes
import gc
import platform
from collections.abc import Iterator

_LIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None  # a laptop may have none
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8  # mallopt(3)


def settle() -> None:
    """A service calls this after its imports, and before it loads a model or starts a thread."""
    gc.freeze()  # a full collection would walk every imported module, between two frames
    _set(_M_ARENA_MAX, 1)  # or each thread that loads a model keeps a heap of its own


@contextlib.contextmanager
def blocks_off_the_heap() -> Iterator[None]:
    """Loading copies the weights twice. On the heap the holes would stay resident: 25 MB."""
    _set(_M_MMAP_THRESHOLD, 2**17)
    try:
        yield
    finally:  # about where glibc puts them by itself, once a model has been freed
        _set(_M_MMAP_THRESHOLD, 2**24)
        _set(_M_TRIM_THRESHOLD, 2**25)


def give_back() -> None:
    """Return freed memory to the system, so that reloads do not add up."""
    gc.collect()
    trim()


def trim() -> None:
    """The same for what is already free, which takes about a millisecond."""
    if _LIBC:
        _LIBC.malloc_trim(0)


def _set(option: int, value: int) -> None:
    if _LIBC:
        _LIBC.mallopt(option, value)
