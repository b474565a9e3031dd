"""The folder of recordings: its format, its caps, and the switch that turns recording on.

A take is NAME.flac and NAME.json. The JSON file is written last, so a take that has one is whole.
NAME is the local time at which it was saved. That is its age, because copying changes a file's.
"""

import io
import itertools
import json
import math
import re
import shutil
import time
from contextlib import suppress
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
_TIME = "%Y%m%d-%H%M%S"
_DAY = 86_400  # seconds


@dataclass(frozen=True)
class Limits:
    """`None` is no cap."""

    megabytes: float | None = None
    days: float | None = None

    def __post_init__(self) -> None:
        if self.megabytes is not None:
            check_number("megabytes", self.megabytes, 0.01, 1e6)
        if self.days is not None:
            check_number("days", self.days, 0.01, 3650)


SERVICE_LIMITS = Limits(megabytes=500.0, days=30.0)  # the megabytes are about eight hours


def saved_at(name: str) -> int:
    """A take's own time, as Unix time; 0 if its name is no date."""
    with suppress(ValueError, OverflowError):
        return max(int(time.mktime(time.strptime(name.rpartition("-")[0], _TIME))), 0)
    return 0


@dataclass
class Take:
    """Turns that followed closely on each other, and the audio after the last of them."""

    start: float  # the stream's `t` at the first sample
    pcm: bytearray
    log: list[dict[str, Any]] = field(default_factory=list)  # events, commands and gaps
    log_bytes: int = 0
    wipes: int = 0  # that there had been when it began


class Recordings:
    """`owner` is the user who switched recording on, and who alone may fetch the takes.

    Opening a folder changes nothing in it. `limits` stand in where it has none stored.
    """

    def __init__(self, folder: Path, limits: Limits = SERVICE_LIMITS) -> None:
        self.folder = folder
        self._switch = folder / "recording.json"
        try:
            stored = json.loads(self._switch.read_bytes())
            self.limits = Limits(stored["megabytes"], stored["days"])
            self.owner: int | None = int(stored["owner"])
            self.on = stored["on"] is True
        except (OSError, ValueError, KeyError, TypeError, TurnkeeperError):
            self.on, self.owner, self.limits = False, None, limits  # in doubt, do not record
        self.sizes: dict[str, int] = {}  # of each file, the oldest first, as of the last `count`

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
        flac = audio.getvalue()
        self.make_room(len(flac))
        notes = {"format": FORMAT, "day": time.strftime("%Y-%m-%d"), "start": take.start}
        text = json.dumps({**notes, "log": take.log}).encode()
        with durable.alone_in(self.folder):  # another `record` must not take the same name
            path = self._new_name()
            for file, content in ((path, flac), (path.with_suffix(".json"), text)):
                durable.write(file, content, _PRIVATE)
        self.sizes = self.sizes | {path.name: len(flac), file.name: len(text)}
        if self.limits.megabytes and sum(self.sizes.values()) > self.limits.megabytes * 1e6:
            self.prune(self.limits)

    def make_room(self, size: int) -> None:
        """Make the folder, and see that so many bytes fit in it."""
        self._make_folder()
        if shutil.disk_usage(self.folder).free < _RESERVE_BYTES + size:
            raise TurnkeeperError(f"its disk has less than {_RESERVE_BYTES // 10**6} MB free")

    def count(self) -> None:
        """Find the whole takes."""
        sizes = {}
        for path in sorted(self._files()):
            with suppress(FileNotFoundError):  # another process has just renamed or deleted it
                sizes[path.name] = path.stat().st_size
        self.sizes = {
            name: size
            for name, size in sizes.items()
            if name in _pair(name) and all(other in sizes for other in _pair(name))
        }

    def prune(self, limits: Limits) -> None:
        """Delete the takes that are too old or too many."""
        self.count()
        room = (limits.megabytes or math.inf) * 1e6
        oldest = time.localtime(max(time.time() - (limits.days or math.inf) * _DAY, 0))
        kept = dict(self.sizes)
        for pair in sorted(set(map(_pair, kept)), reverse=True):
            room -= sum(kept[name] for name in pair)
            if room < 0 or (limits.days and pair[0] < time.strftime(_TIME, oldest)):
                for name in pair:
                    (self.folder / name).unlink(missing_ok=True)
                    del kept[name]
        self.sizes = kept

    def sweep(self) -> None:
        """Delete what a power cut has left of a take. In a user's folder, half a take may be all
        that they wanted to keep, so this is for the service's alone."""
        if self.folder.is_dir():
            with durable.alone_in(self.folder):
                self.count()
                for path in self._files():
                    if path.name not in self.sizes:
                        path.unlink()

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

    def _new_name(self) -> Path:
        """It sorts after the others of this second, even if the caps have removed the first."""
        now = time.strftime(_TIME)
        taken = (name[len(now) + 1 :].partition(".")[0] for name in self.sizes if now in name)
        numbers = itertools.count(max(map(int, taken), default=-1) + 1)
        paths = (self.folder / f"{now}-{number:03}.flac" for number in numbers)
        return next(path for path in paths if not path.exists())

    def _files(self) -> list[Path]:
        """Ours alone: the folder may be one that holds other things."""
        paths = self.folder.glob("*")
        return [p for p in paths if FILE_NAME.fullmatch(p.name.removesuffix(durable.PARTIAL))]

    def _make_folder(self) -> None:
        self.folder.mkdir(0o700, parents=True, exist_ok=True)


def _pair(name: str) -> tuple[str, str]:
    stem = name.partition(".")[0]
    return f"{stem}.json", f"{stem}.flac"
