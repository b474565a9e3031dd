"""Audio files and streams, read a block at a time so that memory stays flat."""

import os
import stat
import sys
from collections.abc import Iterator
from io import BufferedReader, FileIO

import numpy as np

from turnkeeper.audio import pipe, wav_stream
from turnkeeper.audio.pace import Pace
from turnkeeper.audio.pcm import Incomplete
from turnkeeper.errors import TurnkeeperError
from turnkeeper.units import Samples

__all__ = ["Incomplete", "read", "read_blocks"]

_BUFFER_BYTES = pipe.CAPACITY // 8  # one read must empty it, or a pipe would seem silent


def read_blocks(
    path: str | os.PathLike[str], *, idling: bool = False, pace: Pace | None = None
) -> Iterator[Samples]:
    """Any audio file, whatever its name, as 16 kHz mono. One that is cut short or damaged gives
    all that it has, and then raises `Incomplete`.

    "-" (standard input) or a named pipe is a WAV stream, yielded as it arrives. With `idling`, an
    empty block comes now and then while nothing does. A `pace` sets the size of its blocks.
    """
    name = "standard input" if path == "-" else os.fspath(path)
    heard = 0
    try:
        with _open(path) as file:
            for block in _decode(file, path == "-", pace):
                if len(block) or (idling and block is wav_stream.NOTHING_CAME):
                    heard += len(block)
                    yield block
    except OSError as error:
        raise TurnkeeperError(f"{name}: {error.strerror or error}") from None
    except TurnkeeperError as error:
        raise (type(error) if heard else TurnkeeperError)(f"{name}: {error}") from None
    if not heard:
        raise TurnkeeperError(f"{name}: empty: it has a header and no audio")


def read(path: str | os.PathLike[str]) -> Samples:
    """A whole file as 16 kHz mono."""
    return np.concatenate(list(read_blocks(path)))


def _open(path: str | os.PathLike[str]) -> BufferedReader:
    if path != "-":
        return BufferedReader(FileIO(path), _BUFFER_BYTES)
    if sys.stdin is None or sys.stdin.isatty():
        raise TurnkeeperError("nothing is piped in: try 'arecord -f S16_LE -r 16000 | ...'")
    return BufferedReader(FileIO(sys.stdin.fileno(), closefd=False), _BUFFER_BYTES)


def _decode(file: BufferedReader, stream: bool, pace: Pace | None) -> Iterator[Samples]:
    details = os.fstat(file.fileno())
    if stream or not stat.S_ISREG(details.st_mode):
        return wav_stream.read_wav_stream(file, file.fileno(), pace)
    if not details.st_size:
        raise TurnkeeperError("the file is empty")
    # FFmpeg takes a big-endian WAV for noise, and hides that a WAV is cut short.
    if wav_stream.is_streamable(file):
        return wav_stream.read_wav_file(file, details.st_size)

    from turnkeeper.audio import ffmpeg  # 70 ms and 12 MB, which the service never needs

    return ffmpeg.decode(file, details.st_size)
