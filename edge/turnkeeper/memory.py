"""Keeps glibc's allocator from holding on to what loading a network frees."""

import contextlib
import ctypes
import gc
import mmap
import platform
from collections.abc import Iterator
from pathlib import Path

_LIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None  # a laptop may have none
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8  # mallopt(3)
_SLACK = 6 * 2**20  # bytes: about what reading a command takes

_trimmed_to = 0


def settle() -> None:
    """A service calls this after its imports, and before it loads a model or starts a thread."""
    gc.freeze()  # a full collection would walk every imported module, between two frames
    _set(_M_ARENA_MAX, 1)  # or each thread that loads a model keeps a heap of its own


@contextlib.contextmanager
def blocks_off_the_heap() -> Iterator[None]:
    """Loading copies the weights twice. On the heap the holes would stay resident, and the next
    load would put its weights in them and make new ones."""
    _set(_M_MMAP_THRESHOLD, 2**15)
    try:
        yield
    finally:  # about where glibc puts them by itself, once a model has been freed
        _set(_M_MMAP_THRESHOLD, 2**24)
        _set(_M_TRIM_THRESHOLD, 2**25)


def give_back() -> None:
    """Return freed memory to the system, so that reloads do not add up."""
    global _trimmed_to
    gc.collect()
    _trimmed_to = 0
    trim()


def trim() -> None:
    """The same for what is already free, once that may be worth the millisecond or two.

    A network's working memory wanders through the heap's holes, and all it touches stays resident.
    """
    global _trimmed_to
    if _LIBC and _resident() > _trimmed_to + _SLACK:
        _LIBC.malloc_trim(0)
        _trimmed_to = _resident()


def _resident() -> int:
    return int(Path("/proc/self/statm").read_bytes().split()[1]) * mmap.PAGESIZE


def _set(option: int, value: int) -> None:
    if _LIBC:
        _LIBC.mallopt(option, value)
