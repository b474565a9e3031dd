"""The folder of recordings: its format, its caps, and the switch that turns recording on.

A take is NAME.flac and NAME.json. The JSON file is written last, so a take that has one is whole.
"""

import io
import json
import re
import shutil
import time
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from turnkeeper import durable
from turnkeeper.commands import check_number
from turnkeeper.errors import TurnkeeperError
from turnkeeper.units import RATE

FORMAT = 1
FILE_NAME = re.compile(r"\d{8}-\d{6}-\d{3,9}\.(flac|json)", re.ASCII)
_PRIVATE = 0o600
_RESERVE_BYTES = 200 * 10**6  # of the card stay free, for the system and for a push
_DAY = 86_400  # seconds


@dataclass(frozen=True)
class Limits:
    megabytes: float = 500.0  # about eight hours
    days: float = 30.0

    def __post_init__(self) -> None:
        check_number("megabytes", self.megabytes, 0.01, 1e6)
        check_number("days", self.days, 0.01, 3650)


@dataclass
class Take:
    """Turns that followed closely on each other, and the audio after the last of them."""

    start: float  # the stream's `t` at the first sample
    pcm: bytearray
    log: list[dict[str, Any]] = field(default_factory=list)  # events, commands and gaps


class Recordings:
    """`owner` is the user who switched recording on, and who alone may fetch the takes."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._switch = folder / "recording.json"
        try:
            stored = json.loads(self._switch.read_bytes())
            self.limits = Limits(stored["megabytes"], stored["days"])
            self.owner: int | None = int(stored["owner"])
            self.on = stored["on"] is True
        except (OSError, ValueError, KeyError, TypeError, TurnkeeperError):
            self.on, self.owner, self.limits = False, None, Limits()  # in doubt, do not record
        self.sizes: dict[str, int] = {}  # of each file, the oldest first, as of the last `prune`

    def switch_on(self, owner: int, limits: Limits) -> None:
        self._make_folder()
        stored = {"format": FORMAT, "on": True, "owner": owner, **asdict(limits)}
        durable.write(self._switch, json.dumps(stored).encode(), _PRIVATE)
        self.on, self.owner, self.limits = True, owner, limits

    def switch_off(self) -> None:
        if self.on:
            self.on = False
            self._switch.unlink(missing_ok=True)  # first: it must stay off even if the card is full
            stored = {"format": FORMAT, "on": False, "owner": self.owner, **asdict(self.limits)}
            durable.write(self._switch, json.dumps(stored).encode(), _PRIVATE)

    def save(self, take: Take) -> None:
        import numpy as np
        import soundfile

        audio = io.BytesIO()
        soundfile.write(audio, np.frombuffer(take.pcm, "<i2"), RATE, format="FLAC")
        self._make_folder()
        if shutil.disk_usage(self.folder).free < _RESERVE_BYTES + audio.tell():
            raise TurnkeeperError(f"less than {_RESERVE_BYTES // 10**6} MB of the card are free")
        now = time.strftime("%Y%m%d-%H%M%S")
        taken = (name[len(now) + 1 :].partition(".")[0] for name in self.sizes if now in name)
        path = self.folder / f"{now}-{max(map(int, taken), default=-1) + 1:03}.flac"
        notes = {"format": FORMAT, "day": time.strftime("%Y-%m-%d"), "start": take.start}
        text = json.dumps({**notes, "log": take.log}).encode()
        for file, content in ((path, audio.getvalue()), (path.with_suffix(".json"), text)):
            durable.write(file, content, _PRIVATE)
            self.sizes = self.sizes | {file.name: len(content)}
        if sum(self.sizes.values()) > self.limits.megabytes * 1e6:
            self.prune()

    def prune(self) -> None:
        """Delete the takes that are too old, too many, or were cut short by a power cut."""
        files = {path.name: path.stat() for path in self._files()}
        oldest, room = time.time() - self.limits.days * _DAY, self.limits.megabytes * 1e6
        kept: dict[str, int] = {}
        for stem in sorted({name.partition(".")[0] for name in files}, reverse=True):
            pair = {name: files.get(name) for name in (f"{stem}.json", f"{stem}.flac")}
            sizes = {name: s.st_size for name, s in pair.items() if s and s.st_mtime >= oldest}
            room -= sum(sizes.values())
            if len(sizes) == len(pair) and room >= 0:
                kept |= sizes
        for name in files.keys() - kept.keys():
            (self.folder / name).unlink()
        self.sizes = dict(reversed(kept.items()))

    def wipe(self) -> None:
        for path in self._files():
            path.unlink()
        self.sizes = {}

    def read(self, name: str, offset: int, count: int) -> bytes:
        """Nothing, if there is no such file any more."""
        if name not in self.sizes:
            return b""
        with (self.folder / name).open("rb") as file:
            file.seek(offset)
            return file.read(count)

    def _files(self) -> list[Path]:
        """Ours alone: the folder may be one that holds other things."""
        paths = self.folder.glob("*")
        return [p for p in paths if FILE_NAME.fullmatch(p.name.removesuffix(durable.PARTIAL))]

    def _make_folder(self) -> None:
        self.folder.mkdir(0o700, parents=True, exist_ok=True)
