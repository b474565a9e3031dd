"""The settings that last worked, for a service that must start although its file has a mistake."""

import json
import logging
from dataclasses import asdict, replace
from pathlib import Path

from turnkeeper import durable
from turnkeeper.errors import TurnkeeperError
from turnkeeper.service.settings import Settings

FORMAT = 1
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
        copy = self._copy_of(settings.domain)
        return replace(settings, domain=str(copy)) if copy and copy.is_file() else settings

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
