"""Settings and the model that they lead to, loaded together and swapped together."""

import logging
from collections.abc import Mapping
from contextlib import nullcontext, suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from turnkeeper import memory
from turnkeeper.audio.devices import DeviceLost
from turnkeeper.audio.echo.canceller import EchoCanceller
from turnkeeper.audio.names import check_name
from turnkeeper.engine.options import check_expectation
from turnkeeper.errors import TurnkeeperError
from turnkeeper.models.bundle import Bundle
from turnkeeper.models.model import Model
from turnkeeper.runners.live import Live
from turnkeeper.runners.meter import Meter
from turnkeeper.service.last_good import LastGood
from turnkeeper.service.settings import Settings, load
from turnkeeper.service.store import Store

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Setup:
    settings: Settings
    written: Settings  # the same, before the command line's options
    pushed: Path | None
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
        return replace(self._written(), **self.overrides)

    def model(self, settings: Settings, pushed: Path | None = None) -> Model:
        if settings.echo == "software":
            EchoCanceller()  # its package may be missing
        domain = settings.domain or None
        model = Model(pushed or settings.model, domain=domain, words=settings.words)
        check_expectation(settings.expect or None, model.slot_names)
        return model

    def load(self) -> Setup:
        """As the file now says. A pushed bundle goes before the one that the settings name."""
        try:
            return self._load_file(self._written(), Store(self.state).active())
        except OSError as error:
            raise TurnkeeperError(f"{error.filename}: {error.strerror}") from None

    def load_instead(self, written: Settings, pushed: Path | None) -> Setup:
        """Settings that have worked, whatever has happened to their file or domain since."""
        return self._load(
            self._last_good.with_kept_domain(written) if self.file else written, pushed
        )

    def load_at_start(self, microphone: bool) -> tuple[Setup, str | None]:
        """There is nothing running to keep, so it falls back: to the last good settings, and from
        a pushed bundle that has been damaged since. Also returns what is wrong with the file."""
        good = self._last_good.settings() if self.file else None
        try:
            if pushed := Store(self.state).active():
                return self._start(pushed, good, microphone)
        except (TurnkeeperError, OSError) as error:
            cause = str(error)
        else:
            return self._start(None, good, microphone)
        started = self._start(None, good, microphone)
        log.warning("starting without the pushed bundle: %s", cause)
        return started

    def keep(self, setup: Setup) -> None:
        """It is running, so it is the one to fall back on."""
        if self.file:
            language = setup.live.model.language
            self._last_good.keep(setup.written, language.domain_source if language else None)

    @property
    def _last_good(self) -> LastGood:
        assert self.file
        return LastGood(self.state, self.file)

    def _written(self) -> Settings:
        return load(self.file) if self.file else Settings()

    def _start(
        self, pushed: Path | None, good: Settings | None, microphone: bool
    ) -> tuple[Setup, str | None]:
        try:
            written, proven = self._written(), True
            if good and microphone and "microphone" not in self.overrides:
                proven = _check_microphone(written.microphone, good.microphone)
            with self._last_good.trying_others() if good else nullcontext():
                setup = self._load_file(written, pushed)
        except TurnkeeperError as error:
            if good:
                good = self._last_good.with_kept_domain(good)
                for settings in (good, replace(good, model=Settings.model)):
                    with suppress(TurnkeeperError):
                        return self._load(settings, pushed), str(error)
            raise
        if proven:
            self.keep(setup)
        return setup, None

    def _load_file(self, written: Settings, pushed: Path | None) -> Setup:
        if pushed:  # a mistake in the model's name must not wait for a rollback to show
            Bundle.open(self.overrides.get("model", written.model))
        return self._load(written, pushed)

    def _load(self, written: Settings, pushed: Path | None) -> Setup:
        settings = replace(written, **self.overrides)
        model = self.model(settings, pushed)
        bundle = {
            "name": model.bundle.name,
            "digest": model.bundle.digest,
            "domain": model.language.domain_name if model.language else None,
            "source": "pushed" if pushed else "settings",
        }
        live = Live(model, meter=self.meter)
        memory.give_back()
        return Setup(settings, written, pushed, live, bundle)


def _check_microphone(new: str, old: str) -> bool:
    """Whether `new` is known to be right. It is a mistake if it is absent while `old` is there;
    with both absent, either may be the one that is plugged in later."""
    try:
        return new == old or check_name(new, "input")
    except DeviceLost as mistake:
        try:
            check_name(old, "input")
        except DeviceLost:
            return False
        raise mistake
