"""Checks of the service, its settings and its bundle."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from turnkeeper import paths
from turnkeeper.board.doctor.finding import Finding
from turnkeeper.client.link import NoService, request
from turnkeeper.errors import TurnkeeperError

_CORRECT = "correct the file, and run 'sudo systemctl reload-or-restart turnkeeper'"


class Service:
    """What can be learnt of the service, whether or not it is installed or running."""

    def __init__(self, root: Path, socket: Path | None) -> None:
        from turnkeeper.service import settings

        file = root / paths.SETTINGS.relative_to("/")
        self.state = root / paths.state_folder().absolute().relative_to("/")
        self.installed = file.exists()
        self.settings = settings.Settings()
        self.listening, self.microphone = False, ""
        self._problem: str | None = None  # that the running service has with its settings
        self.findings = [self._ask(socket)]
        if self._problem:
            message = f"the service runs with the last good settings: {self._problem}"
            self.findings.insert(0, Finding("settings", "failed", message, _CORRECT))
        if self.installed:
            try:
                self.settings = settings.load(file)
                finding = Finding("settings", "ok", str(file))
            except TurnkeeperError as error:
                finding = Finding("settings", "failed", str(error), _CORRECT)
            if not self._problem:
                self.findings.insert(0, finding)

    def _ask(self, socket: Path | None) -> Finding:
        try:
            status = request({"command": "status"}, socket)
        except NoService as error:
            if not self.installed and not socket:
                return Finding("service", "ok", "not installed")
            fix = "sudo systemctl restart turnkeeper; 'journalctl -u turnkeeper' has its log"
            return Finding("service", "failed", str(error).partition(": ")[0], fix)
        except TurnkeeperError as error:
            return Finding("service", "failed", str(error), "or run 'sudo turnkeeper doctor'")
        microphone, self._problem = status["microphone"], status.get("settings_problem")
        self.listening, self.microphone = microphone["state"] == "listening", microphone["name"]
        if microphone["state"] == "lost":
            fix = "see the checks below; the service tries again every second"
            return Finding("service", "failed", f"running, but deaf: {microphone['problem']}", fix)
        return Finding("service", "ok", "running")


def bundle(service: Service, model: str | None) -> Finding:
    from turnkeeper.service.loading import Loader
    from turnkeeper.service.store import Store

    chosen, settings = None, replace(service.settings, model=model or service.settings.model)
    fix = 'export the bundle again, or set model = "default"; reinstall if that one is damaged'
    with suppress(PermissionError):  # the service's check has said so
        if not model and (chosen := Store(service.state).active()):
            fix = "push the bundle again, or run 'turnkeeper rollback HOST', from the laptop"
    try:
        loaded = Loader(None, service.state).model(settings, chosen)
    except (TurnkeeperError, OSError) as error:
        return Finding("bundle", "failed", str(error), fix)
    return Finding("bundle", "ok", f"{loaded.bundle.name} ({loaded.bundle.digest[:12]})")
