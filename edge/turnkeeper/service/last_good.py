"""The settings that last worked, for a service that must start although its file has a mistake."""

import filecmp
import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from pathlib import Path

from turnkeeper import durable
from turnkeeper.errors import TurnkeeperError
from turnkeeper.service.settings import Settings

FORMAT = 1
_MOST_DEATHS = 2  # in a row; one may have been a power cut
_READABLE = 0o644  # `bundle use` tries a bundle with the service's domain, as another user

log = logging.getLogger(__name__)


class LastGood:
    """Of one settings file. A domain file is edited too, so a copy of it is kept as well."""

    def __init__(self, state: Path, file: Path) -> None:
        self._folder, self._file = state / "last-good", str(file.absolute())
        self._stored = self._folder / "settings.json"

    def settings(self) -> Settings | None:
        try:
            stored = json.loads(self._stored.read_bytes())
            return Settings(**stored["settings"]) if stored["file"] == self._file else None
        except (OSError, ValueError, KeyError, TypeError, TurnkeeperError):
            return None

    def with_kept_domain(self, settings: Settings) -> Settings:
        """The last good settings get the copy of their domain, if its file is no longer that."""
        copy = self._copy_of(settings.domain)
        if not (copy and copy.is_file() and settings == self.settings()):
            return settings
        with suppress(OSError):
            if filecmp.cmp(settings.domain, copy, shallow=False):
                return settings
        return replace(settings, domain=str(copy))

    @contextmanager
    def trying_others(self) -> Iterator[None]:
        """Settings that kill the process as they load raise nothing, so each try leaves a mark."""
        marks, tries = self._folder / "tries", 0
        with suppress(OSError), marks.open("ab") as file:
            tries = file.write(b".") and file.tell()
        try:
            if tries > _MOST_DEATHS:
                raise TurnkeeperError(f"{self._file}: the service died while it loaded them")
            yield
        finally:
            with suppress(OSError):
                marks.unlink()

    def keep(self, settings: Settings, domain: bytes | None) -> None:
        """The card is written only when something has changed."""
        stored = {"format": FORMAT, "file": self._file, "settings": asdict(settings)}
        files = {self._stored: json.dumps(stored).encode()}
        if domain and (copy := self._copy_of(settings.domain)):
            files = {copy: domain} | files
        try:
            for path, content in files.items():
                if not path.is_file() or path.read_bytes() != content:
                    self._folder.mkdir(parents=True, exist_ok=True)
                    self._folder.chmod(0o755)
                    durable.write(path, content, _READABLE)
            for path in set(self._folder.iterdir()) - files.keys():
                path.unlink()
        except OSError as error:
            log.warning("these settings cannot be kept to fall back on: %s", error)

    def _copy_of(self, domain: str) -> Path | None:
        """It keeps the file's stem, which is the domain's name. A shipped domain needs none."""
        return self._folder / f"{Path(domain).stem}.yaml" if "/" in domain else None
