"""A WAV stream that cannot seek and may not know its length, decoded as it arrives.

libsndfile waits for whole buffers on a pipe and believes the header's length, so the framing is
done here. Everything but plain integers is still decoded by it.
"""

import math
import struct
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from io import BufferedReader, BytesIO

import numpy as np

from turnkeeper.audio.pace import Pace
from turnkeeper.audio.pcm import Converter, Incomplete
from turnkeeper.audio.pipe import CAPACITY, Pipe
from turnkeeper.errors import TurnkeeperError
from turnkeeper.units import Samples

MOST_HEADER_BYTES = 1 << 24  # room for cover art
UNKNOWN_LENGTH = 0x7FFE_0000  # sox, arecord and ffmpeg write 2 or 4 GiB, or a little under
BYTE_ORDERS = {b"RIFF": "<", b"RF64": "<", b"RIFX": ">"}
INTEGER_PCM, EXTENSIBLE = 0x0001, 0xFFFE  # format tags
SAMPLEWISE = (INTEGER_PCM, 0x0003, 0x0006, 0x0007)  # and floats, A-law and mu-law
BLOCKWISE = (0x0002, 0x0011, 0x0040)  # ADPCM: Microsoft's, IMA's and G.721
NOTHING_CAME: Samples = np.zeros(0, np.float32)  # a pipe has been empty for a while
_STRAY_BYTES = 1 << 14  # after a file's last chunk: padding or a tag, and not worth a complaint
_Read = Callable[[int], bytes | None]


@dataclass(frozen=True)
class _Format:
    order: str
    chunk: bytes  # the body of the "fmt " chunk
    tag: int
    channels: int
    rate: int
    byte_rate: int
    block_bytes: int
    bits: int

    @classmethod
    def parse(cls, order: str, chunk: bytes) -> "_Format":
        if len(chunk) < 16:
            raise TurnkeeperError("the WAV header does not give the audio's format")
        tag, channels, rate, byte_rate, block_bytes, bits = struct.unpack_from(
            order + "HHIIHH", chunk
        )
        if tag == EXTENSIBLE and len(chunk) >= 28:
            (tag,) = struct.unpack_from(order + "I", chunk, 24)
        if not 0 < channels <= block_bytes:
            raise TurnkeeperError("the WAV header gives no usable channel count or sample size")
        return cls(order, chunk, tag, channels, rate, max(byte_rate, 1), block_bytes, bits)

    def decode(self, blocks: bytes) -> np.ndarray:
        """Whole blocks, wrapped as a small file of their own for libsndfile."""
        import soundfile

        def chunk(name: bytes, body: bytes) -> bytes:
            return name + struct.pack(self.order + "I", len(body)) + body

        body = b"WAVE" + chunk(b"fmt ", self.chunk) + chunk(b"data", blocks)
        try:
            file = BytesIO(chunk(b"RIFF" if self.order == "<" else b"RIFX", body))
            return soundfile.read(file, dtype="float32")[0]
        except (soundfile.LibsndfileError, ValueError):
            raise TurnkeeperError(f"WAV encoding {self.tag:#06x} cannot be streamed") from None


def read_wav_stream(
    stream: BufferedReader, pipe: int | None = None, pace: Pace | None = None
) -> Iterator[Samples]:
    """`pipe` is the stream's descriptor, to be watched for silences and read at that `pace`. It is
    the writer who decides when a stream ends, so none is ever cut short."""
    form, length = _read_header(stream)
    read: _Read = stream.read1
    if pipe is not None:
        read = Pipe(stream.read1, pipe, form.byte_rate, pace or Pace()).read
    yield from _read_audio(read, form, length)


def is_streamable(file: BufferedReader) -> bool:
    """Whether this is a WAV file whose every block can be decoded without those before it."""
    try:
        form, _ = _read_header(file)
    except TurnkeeperError:
        return False
    finally:
        file.seek(0)
    packed = form.block_bytes == form.channels * math.ceil(form.bits / 8)
    return form.tag in BLOCKWISE or (form.tag in SAMPLEWISE and packed)


def read_wav_file(file: BufferedReader, size: int) -> Iterator[Samples]:
    """As a stream, but the file must hold as much audio as its header says, and no more."""
    form, length = _read_header(file)
    present = size - file.tell()
    yield from _read_audio(file.read1, form, length)
    if length == math.inf:
        return
    if length - present >= form.block_bytes:
        raise Incomplete.after(present / form.byte_rate, length / form.byte_rate)
    at = file.tell() + int(length) % 2
    while size - at > _STRAY_BYTES:
        file.seek(at)
        name, count = struct.unpack(form.order + "4sI", file.read(8))
        if name.startswith(b"ID3"):  # a tag that was stuck on, with cover art
            return
        if name in BYTE_ORDERS or not name.strip().isalnum() or at + count > size:
            raise Incomplete(
                f"its header counts {length / form.byte_rate:.1f} s of audio, and the "
                f"{(size - at) // 1000} kB after that were not read: is it two files joined?"
            )
        at += 8 + count + count % 2


def _read_audio(read: _Read, form: _Format, remaining: float) -> Iterator[Samples]:
    width = form.block_bytes // form.channels
    plain = form.tag == INTEGER_PCM and form.order == "<"
    converter = Converter(form.rate, width if plain else 2, form.channels)
    pending = b""
    while remaining and (data := read(int(min(CAPACITY, remaining)))) != b"":
        if data is None:
            yield NOTHING_CAME
            continue
        remaining -= len(data)
        pending += data
        if whole := len(pending) - len(pending) % form.block_bytes:
            blocks, pending = pending[:whole], pending[whole:]
            yield converter.convert(blocks if plain else form.decode(blocks))
    yield converter.flush()


def _read_header(stream: BufferedReader) -> tuple[_Format, float]:
    """The format, and how many bytes of audio follow."""
    start = stream.read(12)
    if not start:
        raise TurnkeeperError("the stream is empty")
    if start[:4] not in BYTE_ORDERS or start[8:] != b"WAVE":
        raise TurnkeeperError("not a WAV stream: it does not start with a RIFF header")
    order, description, seen = BYTE_ORDERS[start[:4]], b"", 0
    long_length = 0  # RF64 gives it in a chunk of its own
    while len(head := stream.read(8)) == 8:
        name, size = struct.unpack(order + "4sI", head)
        if name == b"data":
            length = size if 0 < size < UNKNOWN_LENGTH else long_length
            return _Format.parse(order, description), length or math.inf
        seen += len(head) + size
        if seen > MOST_HEADER_BYTES:
            raise TurnkeeperError(f"the WAV header is over {MOST_HEADER_BYTES >> 20} MiB long")
        body = stream.read(size + size % 2)
        if name == b"fmt ":
            description = body
        elif name == b"ds64":
            long_length = max(int.from_bytes(body[8:16], "little", signed=True), 0)
    raise TurnkeeperError("the WAV header is cut short: no audio follows it")
