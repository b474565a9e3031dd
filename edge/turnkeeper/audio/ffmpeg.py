"""Compressed audio, and the sound of a video, through FFmpeg's libraries."""

import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from io import BufferedReader
from itertools import chain, groupby
from typing import Any

import av

from turnkeeper.audio.pcm import Converter, Incomplete
from turnkeeper.errors import TurnkeeperError
from turnkeeper.units import Samples

_OPTIONS = {  # no playlists, which would have it open other files and addresses
    "format_whitelist": "wav,w64,aiff,au,caf,nistsphere,voc,flac,ogg,mp3,aac,amr,mov,matroska,asf",
    "protocol_whitelist": "subfile,file",
}
# Before release 19, PyAV refuses a file whose tags are not UTF-8.
_ANY_TAGS: Any = {"metadata_errors": "ignore"} if int(av.__version__.split(".")[0]) < 19 else {}
_BLOCK_VALUES = 1 << 16  # samples of all channels at a time: 4 s of 16 kHz mono
_SLACK_SECONDS = 0.25  # by which a whole file may fall short of its header: a codec's padding
_TAG = re.compile(rb"ID3|TAG")
_OGG_PAGE = struct.Struct("<4sxB20xB")  # "OggS", flags, and the count of segments
_FIRST_PAGE, _LAST_PAGE = 2, 4  # flags


@dataclass
class _Part:
    """A stretch of the file's bytes that FFmpeg opens as a file of its own."""

    start: int
    end: int
    whole: bool = True
    lead: int = 0  # bytes before its audio
    heard: float = 0.0  # seconds
    missing: float = 0.0  # seconds that its header counts beyond those


def decode(file: BufferedReader, size: int) -> Iterator[Samples]:
    parts = _parts(file, size)
    frames = chain.from_iterable(_frames(file, part) for part in parts)
    try:
        for (rate, channels, _), alike in groupby(frames, _form):  # joined files may differ
            converter = Converter(rate, channels=channels)
            interleave = av.AudioResampler("flt", frame_size=_BLOCK_VALUES // channels)
            for frame in chain(alike, [None]):
                for block in interleave.resample(frame):
                    yield converter.convert(block.to_ndarray().ravel())
            yield converter.flush()
    except (av.FFmpegError, ValueError) as error:
        raise _unreadable(error) from None
    heard, missing = sum(part.heard for part in parts), sum(part.missing for part in parts)
    if missing or not all(part.whole for part in parts):
        raise Incomplete.after(heard, heard + missing)


def _form(frame: av.AudioFrame) -> tuple[int, int, str]:
    return frame.sample_rate, frame.layout.nb_channels, frame.format.name + frame.layout.name


def _frames(file: BufferedReader, part: _Part) -> Iterator[av.AudioFrame]:
    """All that can be decoded. What cannot is noted in `part`."""
    # By descriptor, so that the content decides the format and the name means nothing to FFmpeg.
    address = f"subfile,,start,{part.start},end,{part.end},,:/dev/fd/{file.fileno()}"
    try:
        with av.open(address, container_options=_OPTIONS, **_ANY_TAGS) as container:
            if not container.streams.audio or not container.streams.audio[0].codec_context:
                raise TurnkeeperError("it holds no audio that can be decoded")
            promised = _promised_seconds(container)
            bit_rate = container.streams.audio[0].codec_context.bit_rate
            yield from _decoded(container, part)
    except av.FFmpegError as error:
        if not (part.heard or part.start):
            raise _unreadable(error) from None
        part.whole = False
        return
    # Where no header gives the length, FFmpeg guesses it from the size and the first bit rate.
    guessed = bit_rate and promised * bit_rate / 8 < 1.001 * (part.end - part.start - part.lead)
    if not guessed and promised - part.heard > _SLACK_SECONDS:
        part.missing = promised - part.heard


def _decoded(container: "av.container.InputContainer", part: _Part) -> Iterator[av.AudioFrame]:
    """An MP3 has no container: tags between joined files, and padding at its end, come as packets
    that fail. They are not damage."""
    bare, joined, skipped = container.format.name == "mp3", False, False
    for number, packet in enumerate(container.demux(audio=0)):
        if not number:
            part.lead = packet.pos or 0
        try:
            frames = packet.decode()
        except av.FFmpegError:
            joined |= bare and bool(_TAG.search(bytes(packet)))
            part.whole, skipped = part.whole and bare, not joined
            continue
        part.whole &= not (packet.is_corrupt or (skipped and frames))
        for frame in frames:
            part.heard += frame.samples / frame.sample_rate
            yield frame


def _promised_seconds(container: "av.container.InputContainer") -> float:
    stream = container.streams.audio[0]
    if stream.duration and stream.time_base:
        return float(stream.duration * stream.time_base)
    alone = len(container.streams) == 1  # a video may go on after its sound
    return (container.duration or 0) / av.time_base if alone else 0.0


def _parts(file: BufferedReader, size: int) -> list[_Part]:
    """The whole file, or each link of a chained Ogg. FFmpeg stops where a link's rate or channels
    change, and does not say when a link lacks its last page."""
    parts, at, flags = [_Part(0, size)], 0, _FIRST_PAGE
    with suppress(struct.error):  # the end of the file
        while True:
            file.seek(at)
            before, (magic, flags, segments) = flags, _OGG_PAGE.unpack(file.read(_OGG_PAGE.size))
            if magic != b"OggS":
                break
            if flags & _FIRST_PAGE and not before & _FIRST_PAGE:
                parts[-1].end = at
                parts.append(_Part(at, size))
            at += _OGG_PAGE.size + segments + sum(file.read(segments))
            parts[-1].whole = bool(flags & _LAST_PAGE) and at <= size
    return parts


def _unreadable(error: Exception) -> TurnkeeperError:
    cause = getattr(error, "strerror", error)
    return TurnkeeperError(f"not readable as WAV, FLAC, Ogg, MP3, M4A or WebM audio ({cause})")
