"""A bundle: one ZIP file with a manifest, ONNX models and the recogniser's files.

It is read in place and never unpacked. The two shipped bundles share their files, so they lie
in the package as two manifests beside one set of folders.
"""

import hashlib
import io
import json
import re
import weakref
import zipfile
import zlib
from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from turnkeeper.errors import TurnkeeperError
from turnkeeper.models.formats import BORROWED, FORMAT, upgraded

SHIPPED = ("default", "lean")
DATA = Path(__file__).parent.parent / "data"
MAX_BYTES = 128 * 2**20  # packed or unpacked; the default bundle is a quarter of this
MAX_MANIFEST_BYTES = 2**20
MAX_FILES = 64
MANIFEST = "manifest.json"
FOLDERS = ("models", "recogniser", "training")
_FILE_NAME = re.compile(f"({'|'.join(FOLDERS)})/" r"\w[\w.-]{0,63}", re.ASCII)
_PACKINGS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)  # the others unpack without a limit
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, OSError, RuntimeError)


class Bundle:
    """`manifest` holds the thresholds, features, metrics and credits; `read` gives a file."""

    label: str  # as the user named it
    manifest: dict[str, Any]
    files: tuple[str, ...]

    @staticmethod
    def open(name_or_path: str | Path) -> "Bundle":
        if name_or_path in SHIPPED:
            return _Shipped(str(name_or_path))
        if not Path(name_or_path).is_file():
            raise TurnkeeperError(
                f"{name_or_path}: not a bundle file, nor one of {', '.join(SHIPPED)}"
            )
        return _Archive(Path(name_or_path)).up_to_date()

    def up_to_date(self) -> "Bundle":
        return _Upgraded(self) if self.manifest["format"] < FORMAT else self

    @property
    def name(self) -> str:
        return "".join(filter(str.isprintable, str(self.manifest.get("name", self.label))))[:80]

    @cached_property
    def digest(self) -> str:
        """Equal for two bundles exactly when their contents are."""
        return _sha256(_manifest_bytes(self.manifest, self.contents()))

    def read(self, name: str) -> bytes:
        raise NotImplementedError

    def source(self, name: str) -> bytes | Path:
        """The file's path if it has one, which spares a loader a copy; or else its bytes."""
        return self.read(name)

    def contents(self, folder: str = "") -> dict[str, bytes]:
        """The files under `folder`, such as "recogniser/", by the rest of their names."""
        names = [name for name in self.files if name.startswith(folder)]
        return {name.removeprefix(folder): self.read(name) for name in names}

    def damaged(self, cause: object) -> TurnkeeperError:
        return TurnkeeperError(f"{self.label}: the bundle is damaged: {cause}")


class _Shipped(Bundle):
    def __init__(self, name: str) -> None:
        self.label = name
        self.manifest = json.loads((DATA / f"{name}.json").read_bytes())
        self.files = tuple(self.manifest["files"])

    def read(self, name: str) -> bytes:
        return self.source(name).read_bytes()

    def source(self, name: str) -> Path:
        return DATA / name


class _Upgraded(Bundle):
    """A bundle of an earlier format, as today's. It keeps its digest, by which boards know it."""

    def __init__(self, stored: Bundle) -> None:
        self.label, self._stored, self._lender = stored.label, stored, _Shipped("lean")
        try:
            self.manifest = upgraded(stored.manifest, self._lender.manifest)
        except (KeyError, TypeError) as error:
            raise self.damaged(f"its manifest lacks {error}") from None
        self.files = tuple(dict.fromkeys((*stored.files, *BORROWED)))

    @cached_property
    def digest(self) -> str:
        return self._stored.digest

    def read(self, name: str) -> bytes:
        return (self._lender if name in BORROWED else self._stored).read(name)


class _Rationed(io.FileIO):
    """`zipfile` takes in an archive's whole directory at once, however many files it lists."""

    ration = MAX_MANIFEST_BYTES  # for one read

    def read(self, size: int | None = -1) -> bytes:
        if (size or 0) > self.ration:
            raise ValueError("too many files")
        return super().read(size)


class _Archive(Bundle):
    def __init__(self, path: Path) -> None:
        self.label = str(path)
        too_big = TurnkeeperError(f"{path}: a bundle may hold {MAX_BYTES >> 20} MB at most")
        if path.stat().st_size > MAX_BYTES:
            raise too_big
        try:
            file = _Rationed(path)
            weakref.finalize(self, file.close)
            self._zip = zipfile.ZipFile(file)
            file.ration = MAX_BYTES
            members = self._zip.infolist()
            if sum(member.file_size for member in members) > MAX_BYTES:
                raise too_big
            if (
                len(members) > MAX_FILES
                or self._zip.getinfo(MANIFEST).file_size > MAX_MANIFEST_BYTES
            ):
                raise ValueError("too many files, or too large a manifest")
            if any(member.compress_type not in _PACKINGS for member in members):
                raise ValueError("packed in a way that no bundle is")
            self.manifest = json.loads(self._unpack(MANIFEST))
            self._check_manifest()
        except PermissionError:
            raise
        except (*_DAMAGE, TypeError, AttributeError, OverflowError) as error:
            raise TurnkeeperError(f"{path}: not a bundle, or cut short ({error})") from error

    def _check_manifest(self) -> None:
        if self.manifest["format"] > FORMAT:
            raise TurnkeeperError(
                f"{self.label}: bundle format {self.manifest['format']} is newer than this "
                f"turnkeeper's ({FORMAT}); upgrade turnkeeper"
            )
        self.files = tuple(self.manifest["files"].keys())
        if self._zip.comment != _sha256(self._unpack(MANIFEST)).encode():
            raise self.damaged("its manifest was altered")
        if sorted(self._zip.namelist()) != sorted([MANIFEST, *self.files]):
            raise self.damaged("its files are not those that its manifest lists")
        if not all(_FILE_NAME.fullmatch(name) for name in self.files):
            raise self.damaged("a file has a name that no bundle uses")
        for name in self.files:
            self.read(name)

    def _unpack(self, name: str) -> bytes:
        with self._zip.open(name) as file:  # a sized read, so that a false header cannot balloon
            return file.read(self._zip.getinfo(name).file_size)

    def read(self, name: str) -> bytes:
        try:
            content = self._unpack(name)
        except _DAMAGE as error:
            raise self.damaged(error) from error
        if _sha256(content) != self.manifest["files"][name]:
            raise self.damaged(f"{name} was altered")
        return content


def write_bundle(
    path: Path,
    manifest: Mapping[str, Any],
    files: Mapping[str, bytes],
    accept: Callable[[Path], object] = Bundle.open,
) -> None:
    """The same contents always give the same bytes. `path` stays as it was if the write fails,
    or if `accept` raises on the written file."""
    members = {MANIFEST: _manifest_bytes(manifest, files), **dict(sorted(files.items()))}
    partial = path.with_name(f".{path.name}.partial")
    try:
        with zipfile.ZipFile(partial, "w") as archive:
            archive.comment = _sha256(members[MANIFEST]).encode()
            for name, content in members.items():
                archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
        accept(partial)
        partial.replace(path)
    except OSError as error:  # the user knows nothing of the partial file
        raise TurnkeeperError(f"{path}: {error.strerror}") from error
    finally:
        partial.unlink(missing_ok=True)


def _manifest_bytes(manifest: Mapping[str, Any], files: Mapping[str, bytes]) -> bytes:
    hashes = {name: _sha256(content) for name, content in files.items()}
    return json.dumps({"format": FORMAT, **manifest, "files": hashes}, sort_keys=True).encode()


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
