"""Change the running service's bundle, or change it back. A failure leaves the old one running."""

import time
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

_HEARING_SECONDS = 5.0  # in which it must go on taking audio with the new bundle
_PROOF_SECONDS = 0.25  # of audio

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
        if digest and self._runs(digest, self._status()):
            return self._result("unchanged", False)
        content = upload()  # before the lock, which a stalled connection must not hold
        self._status()  # without a service, say so and touch nothing
        with self._store.changing():
            before, history = self._status(), self._store.history()
            settings = before["settings"]
            file = self._store.add(content)
            del content
            tried = trial.check(file, settings["words"], settings["domain"])
            if digest not in (None, tried["digest"]):
                raise TurnkeeperError("the bundle changed on its way to the board")
            digest = tried["digest"]
            if self._runs(digest, before):
                return self._result("unchanged", False)
            if (domain := before["bundle"]["domain"]) and not tried["domain"] and not force:
                raise TurnkeeperError(
                    f"this would drop the board's domain ({domain}): "
                    "export the bundle with --domain, or push with --force"
                )
            file.replace(self._store.path(digest))
            previous = history.previous if history.current == digest else history.current
            self._change(History(digest, previous, digest, stamp), before)
        stage, seconds = max(tried["seconds"].items(), key=lambda item: item[1])
        return self._result("switched", True, f"slowest stage: {stage}, {seconds * 1000:.1f} ms")

    def undo(self) -> dict[str, Any]:
        with self._store.changing():
            history = self._store.history()
            if not history.can_undo:
                return self._result("unchanged", False, "there is no push to undo")
            undone = replace(history, current=history.previous, previous=None)
            try:
                before = self._status()
            except link.NoService:  # perhaps because of that very push
                self._store.commit(undone)
            else:
                self._change(undone, before)
        return self._result("rolled back", True)

    def _change(self, history: History, before: Status) -> None:
        """Try `history.current` in the service, and commit it once that has proved healthy."""
        hearing = self._status()["t"] > before["t"]
        try:
            self._store.start_trial(history.current)
            after = self._reload()
            if history.current not in (None, after["bundle"]["digest"]):
                raise TurnkeeperError("the service did not take the bundle")
            if hearing:
                self._await_audio(after["t"] + _PROOF_SECONDS)
            self._store.commit(history)
        except (TurnkeeperError, OSError) as error:
            self._store.end_trial()
            with suppress(TurnkeeperError):  # if it has died, it starts again on the old bundle
                self._reload()
            cause = error.strerror if isinstance(error, OSError) else error
            raise TurnkeeperError(f"{cause}; the board keeps {before['bundle']['name']}") from error

    def _await_audio(self, t: float) -> None:
        deadline = time.monotonic() + _HEARING_SECONDS
        while self._status()["t"] < t:
            if time.monotonic() > deadline:
                raise TurnkeeperError("the service stopped hearing with the new bundle")
            time.sleep(0.05)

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

    def _reload(self) -> Status:
        return link.request({"command": "reload"}, self._socket, link.RELOAD_SECONDS)
