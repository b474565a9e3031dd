"""What can be labelled: any audio file, a board's takes, and the takes still on a board."""

import hashlib
import shutil
import tarfile
import tempfile
import time
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np

from turnkeeper.audio.files import read_blocks
from turnkeeper.audio.pcm import Converter
from turnkeeper.board import ssh
from turnkeeper.errors import TurnkeeperError
from turnkeeper.recording.folder import FILE_NAME
from turnkeeper.units import Samples

PLAIN = (".wav", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".aif", ".aiff", ".au", ".caf")
CONTAINERS = (".m4a", ".mp4", ".aac", ".3gp", ".amr", ".mov", ".webm", ".mka", ".wma", ".qta")
_DEMUXERS = "mov,mp4,m4a,3gp,aac,amr,matroska,webm,asf,caf,ogg,wav,mp3,flac"  # no playlists
_MAX_TAKE_BYTES = 100 * 10**6  # the longest take is twelve minutes, a fifth of this


@dataclass(frozen=True)
class Source:
    path: Path
    host: str = ""  # that it was fetched from

    @property
    def notes(self) -> Path | None:
        """The events and commands that `record` saved beside a take."""
        notes = self.path.with_suffix(".json")
        return notes if FILE_NAME.fullmatch(self.path.name) and notes.is_file() else None

    @property
    def origin(self) -> str:
        return f"{self.host}:{self.path.stem}" if self.host else str(self.path)

    def key(self) -> str:
        """Of the content, so that a file that was moved or copied is not labelled twice."""
        with self.path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:12]

    def day(self) -> str:
        return time.strftime("%Y-%m-%d", time.localtime(self.path.stat().st_mtime))

    def blocks(self) -> Iterator[Samples]:
        contained = self.path.suffix.lower() in CONTAINERS
        return _decode(self.path) if contained else read_blocks(self.path)


def find(path: Path, corpus: Path) -> list[Source]:
    """`path` itself, or the audio files under it, except the corpus's own clips."""
    if not path.is_dir():
        return [Source(path)]
    clips = (corpus / "audio").resolve()
    return [
        Source(file)
        for file in sorted(path.rglob("*"))
        if file.suffix.lower() in PLAIN + CONTAINERS
        and not file.name.startswith(".")  # such as the "._" files that macOS leaves
        and file.is_file()
        and file.parent.resolve() != clips
    ]


def fetch(host: str, known: Collection[str], into: Path) -> list[Source]:
    """Copy the board's takes, except those whose origins are `known`."""
    prefix = f"{host}:"
    have = [origin.removeprefix(prefix) for origin in known if origin.startswith(prefix)]
    with tempfile.TemporaryFile(dir=into) as archive:
        result = ssh.run(
            host, ["record", "fetch", "--except-stdin"], " ".join(have).encode(), archive
        )
        if result.returncode:
            error = ssh.failure(result)
            hint = "no such file or folder, and " if isinstance(error, ssh.Unreachable) else ""
            raise TurnkeeperError(f"{host}: {hint}{error}")
        archive.seek(0)
        try:
            with tarfile.open(fileobj=archive, mode="r:") as members:
                for member in members:
                    if FILE_NAME.fullmatch(member.name) and member.size <= _MAX_TAKE_BYTES:
                        content = members.extractfile(member) if member.isfile() else None
                        if content:
                            with (into / member.name).open("wb") as file:
                                shutil.copyfileobj(content, file)
        except tarfile.TarError as error:
            raise TurnkeeperError(f"{host}: its recordings arrived damaged ({error})") from error
    takes = (Source(path, host) for path in sorted(into.glob("*.flac")))
    return [take for take in takes if take.notes]


def _decode(path: Path) -> Iterator[Samples]:
    """Phones' memos, which libsndfile cannot read."""
    try:
        with (
            path.open("rb") as file,
            av.open(file, "r", options={"format_whitelist": _DEMUXERS}) as container,
        ):
            if not container.streams.audio:
                raise TurnkeeperError(f"{path}: it holds no audio")
            interleave = av.AudioResampler("flt", frame_size=1 << 15)
            converter = None
            for frame in _with_end(container.decode(audio=0)):
                for block in interleave.resample(frame):
                    channels = block.layout.nb_channels
                    converter = converter or Converter(block.sample_rate, channels=channels)
                    yield converter.convert(np.ravel(block.to_ndarray()))
            if converter:
                yield converter.flush()
    except (av.FFmpegError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise TurnkeeperError(f"{path}: not readable as audio ({cause})") from None


def _with_end(frames: Iterator[av.AudioFrame]) -> Iterator[av.AudioFrame | None]:
    yield from frames
    yield None
