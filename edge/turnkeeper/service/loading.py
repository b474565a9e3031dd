"""Settings and the model that they lead to, loaded together and swapped together."""

import logging
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from turnkeeper import memory
from turnkeeper.audio.echo.canceller import EchoCanceller
from turnkeeper.engine.options import check_expectation
from turnkeeper.errors import TurnkeeperError
from turnkeeper.models.model import Model
from turnkeeper.runners.live import Live
from turnkeeper.runners.meter import Meter
from turnkeeper.service.settings import Settings, load
from turnkeeper.service.store import Store

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Setup:
    settings: Settings
    live: Live
    bundle: dict[str, Any]  # as `hello` and `status` describe it

    def status(self) -> dict[str, Any]:
        return {"bundle": self.bundle, "settings": asdict(self.settings), **self.live.report()}

    def discard(self) -> None:
        """Give its memory back, or a few reloads would reach the unit's limit."""
        self.live.close()
        del self.live.model  # the engine's last turn still leads to `live`
        memory.give_back()


@dataclass(frozen=True)
class Loader:
    """`overrides` come from the command line, and win over the settings file."""

    file: Path | None
    state: Path
    overrides: Mapping[str, Any] = field(default_factory=dict)
    meter: Meter = field(default_factory=Meter)

    def settings(self) -> Settings:
        return replace(load(self.file) if self.file else Settings(), **self.overrides)

    def model(self, settings: Settings, pushed: Path | None = None) -> Model:
        if settings.echo == "software":
            EchoCanceller()  # its package may be missing
        domain = settings.domain or None
        model = Model(pushed or settings.model, domain=domain, words=settings.words)
        check_expectation(settings.expect or None, model.slot_names)
        return model

    def load(self) -> Setup:
        """A pushed bundle goes before the one that the settings name."""
        try:
            return self._load(self.settings(), Store(self.state).active())
        except OSError as error:
            raise TurnkeeperError(f"{error.filename}: {error.strerror}") from None

    def load_at_start(self) -> Setup:
        """There is nothing to keep in place of a pushed bundle that has been damaged since."""
        settings = self.settings()
        try:
            if pushed := Store(self.state).active():
                return self._load(settings, pushed)
        except (TurnkeeperError, OSError) as error:
            log.warning("starting without the pushed bundle: %s", error)
        return self._load(settings, None)

    def _load(self, settings: Settings, pushed: Path | None) -> Setup:
        model = self.model(settings, pushed)
        bundle = {
            "name": model.bundle.name,
            "digest": model.bundle.digest,
            "domain": model.language.domain_name if model.language else None,
            "source": "pushed" if pushed else "settings",
        }
        live = Live(model, meter=self.meter)
        memory.give_back()
        return Setup(settings, live, bundle)
