"""Change the running service's bundle, or change it back. A failure leaves the old one running.

The service runs the trial, and goes back by itself unless this side then writes the history.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from turnkeeper import paths
from turnkeeper.board import trial
from turnkeeper.client import link
from turnkeeper.errors import TurnkeeperError
from turnkeeper.service.store import History, Store

Status = dict[str, Any]


class Switch:
    def __init__(self, socket: Path | None = None) -> None:
        self._socket = socket
        try:
            self._store = Store(Path(self._status()["state_folder"]))
        except link.NoService:
            self._store = Store(paths.state_folder())

    def show(self) -> dict[str, Any]:
        history = self._store.history()
        return self._result("running", False) | {
            "pushed": history.pushed,
            "pushed_at": history.pushed_at,
        }

    def use(
        self, upload: Callable[[], bytes], digest: str | None, stamp: float, force: bool
    ) -> dict[str, Any]:
        """`upload` is not called if `digest` is what the board already runs."""
        if digest and self._runs(digest, self._status()) and not self._store.history().unfinished:
            return self._result("unchanged", False)
        content = upload()  # before the lock, which a stalled connection must not hold
        self._status()  # without a service, say so and touch nothing
        with self._store.changing():
            history = replace(self._store.history(), unfinished=False)
            self._store.commit(replace(history, unfinished=True))
            try:
                file = self._store.add(content)
                del content
                return self._use(file, digest, stamp, force, history)
            except (TurnkeeperError, OSError):
                with suppress(OSError):  # the outcome is about to be told
                    self._store.commit(history)
                raise

    def undo(self) -> dict[str, Any]:
        with self._store.changing():
            history = self._store.history()
            if history.unfinished:  # that is the push to undo, and not the good one before it
                undone, detail = replace(history, unfinished=False), "the last push was broken off"
            elif history.can_undo:
                undone, detail = replace(history, current=history.previous, previous=None), ""
            else:
                return self._result("unchanged", False, "there is no push to undo")
            try:
                self._status()
            except link.NoService:  # perhaps because of that very push
                self._store.commit(undone)
            else:
                self._change(undone)
        return self._result("rolled back", True, detail)

    def _use(
        self, file: Path, digest: str | None, stamp: float, force: bool, history: History
    ) -> dict[str, Any]:
        before = self._status()
        tried = trial.check(file, before["settings"]["words"], before["settings"]["domain"])
        if digest not in (None, tried["digest"]):
            raise TurnkeeperError("the bundle changed on its way to the board")
        digest = tried["digest"]
        if self._runs(digest, before):
            self._store.commit(history)
            return self._result("unchanged", False)
        if (domain := before["bundle"]["domain"]) and not tried["domain"] and not force:
            raise TurnkeeperError(
                f"this would drop the board's domain ({domain}): "
                "export the bundle with --domain, or push with --force"
            )
        file.replace(self._store.path(digest))
        previous = history.previous if history.current == digest else history.current
        self._change(History(digest, previous, digest, stamp))
        stage, seconds = max(tried["seconds"].items(), key=lambda item: item[1])
        return self._result("switched", True, f"slowest stage: {stage}, {seconds * 1000:.1f} ms")

    def _change(self, history: History) -> None:
        """Have the service try `history.current`, and commit that once it has proved healthy."""
        kept = self._status()["bundle"]["name"]
        try:
            with link.Link(Path(self._socket or paths.socket_path())) as service:
                service.request(
                    {"command": "trial", "bundle": history.current}, link.RELOAD_SECONDS
                )
                self._store.commit(history)
        except (TurnkeeperError, OSError) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            raise TurnkeeperError(f"{cause}; the board keeps {kept}") from error
        finally:
            self._settle()

    def _settle(self) -> None:
        """Return once the service runs what the history says, even if this side was so slow that
        it had gone back. If it has died, it starts again on that bundle."""
        with suppress(TurnkeeperError):
            asked = {"command": "trial", "bundle": self._store.history().current}
            link.request(asked, self._socket, link.RELOAD_SECONDS)

    def _runs(self, digest: str, status: Status) -> bool:
        """Now, and also after a restart."""
        stored = self._store.history().current
        pushed = status["bundle"]["source"] == "pushed"
        return bool(status["bundle"]["digest"] == digest and stored == (digest if pushed else None))

    def _result(self, result: str, changed: bool, detail: str = "") -> dict[str, Any]:
        try:
            bundle = self._status()["bundle"]
            running = {"bundle": f"{bundle['name']} ({bundle['digest'][:8]})"}
        except link.NoService:
            running, detail = {}, "the service is not running"
        return {"result": result, "changed": changed, **running, "detail": detail}

    def _status(self) -> Status:
        return link.request({"command": "status"}, self._socket)
