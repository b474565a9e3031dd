"""Writes a local add-on, which the Supervisor builds on the machine that runs it."""

import base64
import hashlib
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

import yaml

import turnkeeper
from turnkeeper.errors import TurnkeeperError
from turnkeeper.models.thresholds import DEFAULT_EAGERNESS

_FILES = Path(__file__).with_name("files")
_NAME = f"turnkeeper-{turnkeeper.__version__}"
_WHEEL = f"{_NAME}-py3-none-any.whl"
_INSTALLERS_OWN = ("RECORD", "INSTALLER", "REQUESTED", "direct_url.json", "uv_cache.json")
CONFIG = {
    "name": "turnkeeper",
    "slug": "turnkeeper",
    "version": turnkeeper.__version__,
    "description": "Ends each spoken request when the speaker has finished",
    "arch": ["aarch64", "amd64"],
    "homeassistant": "2026.12.0",  # earlier ones never tell a satellite to release its microphone
    "discovery": ["wyoming"],
    "ports": {"10301/tcp": None},  # closed, until its owner opens it
    "options": {"upstream": "tcp://core-whisper:10300", "eagerness": DEFAULT_EAGERNESS},
    "schema": {"upstream": r"match(^tcp://[^/\s]+:\d+$)", "eagerness": "float(0,1)"},
}


def write(folder: Path) -> None:
    """`folder` is new, empty, or this add-on from an earlier time."""
    if folder.exists() and any(folder.iterdir()) and not any(folder.glob("turnkeeper-*.whl")):
        raise TurnkeeperError(
            f"{folder} holds other files: name the add-on's own, such as {folder / 'turnkeeper'}"
        )
    with tempfile.TemporaryDirectory() as scratch:
        _write_wheel(wheel := Path(scratch, _WHEEL))
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(wheel, folder / _WHEEL)  # not its mode, which a Samba share refuses
    for earlier in set(folder.glob("turnkeeper-*.whl")) - {folder / _WHEEL}:
        earlier.unlink()
    for file in _FILES.rglob("*"):
        if file.is_file():
            (target := folder / file.relative_to(_FILES)).parent.mkdir(exist_ok=True)
            target.write_text(file.read_text().replace("@WHEEL@", _WHEEL), newline="\n")
    (folder / "config.yaml").write_text(yaml.safe_dump(CONFIG, sort_keys=False), newline="\n")


def _write_wheel(path: Path) -> None:
    """Of the copy that is running, so that it needs neither a checkout nor a package index."""
    record = []
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as wheel:
        for name, file in _contents():
            wheel.writestr(name, content := file.read_bytes())
            digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=")
            record.append(f"{name},sha256={digest.decode()},{len(content)}\n")
        name = f"{_NAME}.dist-info/RECORD"
        wheel.writestr(name, "".join(record) + f"{name},,\n")


def _contents() -> Iterator[tuple[str, Path]]:
    package = Path(turnkeeper.__file__).parent
    for file in sorted(package.rglob("*")):
        if file.is_file() and "__pycache__" not in file.parts:
            yield file.relative_to(package.parent).as_posix(), file
    for entry in metadata.files("turnkeeper") or ():
        if entry.parts[0].endswith(".dist-info") and entry.name not in _INSTALLERS_OWN:
            yield "/".join((f"{_NAME}.dist-info", *entry.parts[1:])), Path(str(entry.locate()))
