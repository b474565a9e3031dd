"""What can be labelled: any audio file, a board's takes, and the takes still on a board."""

import fcntl
import hashlib
import re
import shutil
import tarfile
import tempfile
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from turnkeeper.audio.files import read_blocks
from turnkeeper.board import ssh
from turnkeeper.errors import TurnkeeperError
from turnkeeper.recording.folder import FILE_NAME
from turnkeeper.units import Samples

SUFFIXES = (
    *(".wav", ".w64", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".aif", ".aiff", ".aifc", ".au"),
    *(".caf", ".m4a", ".m4b", ".mp4", ".aac", ".3gp", ".amr", ".mov", ".qta", ".wma"),
    *(".webm", ".weba", ".mka", ".mkv"),
)
_SCRATCH, _IN_USE = "turnkeeper-label-", "in-use"
_ARCHIVE_START = re.compile(rb"(?:%s)\0|\0{1024}" % FILE_NAME.pattern.encode())  # or it is empty
_GREETING_BYTES = 1 << 20  # that a login script may print before the archive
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
        return read_blocks(self.path)


def find(path: Path, corpus: Path) -> list[Source]:
    """`path` itself, or the audio files under it, except the corpus's own clips."""
    if not path.is_dir():
        return [Source(path)]
    clips = (corpus / "audio").resolve()
    return [
        Source(file)
        for file in sorted(path.rglob("*"))
        if file.suffix.lower() in SUFFIXES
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
        start = _ARCHIVE_START.search(archive.read(_GREETING_BYTES))
        archive.seek(start.start() if start else 0)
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


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """For fetched takes. It is locked while in use, so any that a killed run left are known."""
    for folder in Path(tempfile.gettempdir()).glob(f"{_SCRATCH}*"):
        with suppress(OSError), (folder / _IN_USE).open("rb") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            shutil.rmtree(folder)
    with tempfile.TemporaryDirectory(prefix=_SCRATCH) as name, Path(name, "new").open("wb") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        Path(lock.name).rename(Path(name, _IN_USE))
        yield Path(name)
