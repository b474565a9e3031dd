"""The bundles that were pushed to this board, and which of them the service should run.

The history alone says which. A bundle on trial is not in it, so a restart ends any trial.
"""

import fcntl
import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from turnkeeper import durable
from turnkeeper.client.protocol import DIGEST
from turnkeeper.errors import TurnkeeperError

FORMAT = 1
_SHARED = 0o664  # the service reads what any member of its group pushes
_LOCK_SECONDS = 20.0  # for which a push waits for another


@dataclass(frozen=True)
class History:
    """Bundles by digest. `None` stands for the model that the settings name."""

    current: str | None = None
    previous: str | None = None
    pushed: str | None = None  # by the last push, even if that has been undone
    pushed_at: float = 0.0  # by the laptop's clock: a board may have none
    unfinished: bool = False  # a later push began, and never said how it ended

    @property
    def can_undo(self) -> bool:
        return self.pushed is not None and self.pushed == self.current


class Store:
    def __init__(self, state: Path) -> None:
        self.folder = state / "bundles"
        self._history, self._lock = self.folder / "history.json", self.folder / "lock"

    def path(self, digest: str) -> Path:
        return self.folder / f"{digest}.bundle"

    def active(self) -> Path | None:
        """The bundle to run now, or `None` for the model that the settings name."""
        digest = self.history().current
        return self.path(digest) if digest else None

    def history(self) -> History:
        """A file that is absent or damaged counts as no pushes, so that the board still starts."""
        try:
            stored = json.loads(self._history.read_bytes())
            digests = [stored[key] for key in ("current", "previous", "pushed")]
            if all(digest is None or DIGEST.fullmatch(digest) for digest in digests):
                when, unfinished = float(stored["pushed_at"]), stored.get("unfinished") is True
                return History(digests[0], digests[1], digests[2], when, unfinished)
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            pass
        return History()

    @contextmanager
    def changing(self) -> Iterator[None]:
        """One change at a time. The methods below need this."""
        self.folder.mkdir(parents=True, exist_ok=True)
        with os.fdopen(os.open(self._lock, os.O_RDWR | os.O_CREAT, _SHARED), "r+b", 0) as lock:
            with suppress(PermissionError):  # another user made it, and has done this
                os.fchmod(lock.fileno(), _SHARED)
            deadline = time.monotonic() + _LOCK_SECONDS
            while not _try_lock(lock.fileno()):
                if time.monotonic() > deadline:
                    raise TurnkeeperError("another push or rollback is still running on this board")
                time.sleep(0.05)
            self._tidy()
            try:
                yield
            finally:
                self._tidy()

    def add(self, content: bytes) -> Path:
        """Store a bundle that has yet to be checked."""
        upload = self.folder / "upload.bundle"
        durable.write(upload, content, _SHARED)
        return upload

    def commit(self, history: History) -> None:
        stored = json.dumps({"format": FORMAT, **asdict(history)})
        durable.write(self._history, stored.encode(), _SHARED)

    def _tidy(self) -> None:
        """Drop what a failed push left, and bundles too old to roll back to."""
        history = self.history()
        for path in self.folder.glob("*.bundle*"):
            if path.stem not in (history.current, history.previous):
                path.unlink()


def _try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
