"""Cuts takes out of a stream, for training. The disk is touched only by a thread of its own."""

import logging
import queue
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from turnkeeper.audio.pcm import to_pcm16
from turnkeeper.commands import Command, Listen, SpeakingDone, SpeakingStarted
from turnkeeper.errors import TurnkeeperError
from turnkeeper.events import Event, Partial, SpeechStart, TurnEnd
from turnkeeper.recording import requests
from turnkeeper.recording.folder import Limits, Recordings, Take
from turnkeeper.units import RATE, Samples

BEFORE_SECONDS = 0.5  # kept before a turn, as in a corpus clip
AFTER_SECONDS = 3.0  # kept after its speech, to hear whether the person went on
_HELD_SECONDS = 3.0  # in memory between takes: `listen` may start a turn 2 s back
_LONG_TAKE_SECONDS = 120.0  # such a take ends with its turn, so that memory stays bounded
_LOG_BYTES = 1 << 20  # of a take's events and commands, whatever an app sends: some 10,000
_WAITING_TAKES, _WAITING_BYTES = 4, 16 << 20  # for a slow card; more are dropped and counted
_PRUNE_SECONDS = 600.0
_STANDING = {  # commands that may come before the turn that they bear on
    "expect": "expect",
    "asked": "asked",
    "understood": "understood",
    "listen": "listen",
    SpeakingStarted.command: "speaking",
    SpeakingDone.command: "speaking",
}

log = logging.getLogger(__name__)


class Recorder:
    """Call `audio`, `gap`, `event` and `command` from the engine's thread, in the engine's order.

    Without `limits` the folder is the service's store, with its own switch and caps. With them it
    is a user's: recording is on, and nothing is deleted but what they say.

    With `wait`, a slow disk holds the stream up and no take is dropped: for files, not live.
    """

    def __init__(self, folder: Path, limits: Limits | None = None, *, wait: bool = False) -> None:
        self.recordings = Recordings(folder)
        self.problem: str | None = None  # why the first take was dropped
        self._own_store, self._wait = limits is None, wait
        if limits:
            self.recordings.on, self.recordings.limits = True, limits
        self._wipes = self._wipes_heeded = 0  # another thread counts, and the engine's follows
        self._samples = 0  # since the stream began
        self._held = bytearray()  # the newest audio, while no take is open
        self._standing: dict[str, dict[str, Any]] = {}
        self._listened = 0.0  # where the last `listen` began a turn
        self._take: Take | None = None
        self._until: float | None = None  # when the take ends; none while a turn is open
        self._dropped = 0
        self._disk = threading.Lock()
        self._finished: queue.Queue[Take | None] = queue.Queue(_WAITING_TAKES)
        self._prune()
        self._writer = threading.Thread(target=self._write, name="recorder", daemon=True)
        self._writer.start()

    @property
    def t(self) -> float:
        return round(self._samples / RATE, 3)

    def audio(self, samples: Samples) -> None:
        self._samples += len(samples)
        self._heed_wipes()
        if not self.recordings.on:
            self._take, self._held = None, bytearray()
        elif self._take:
            self._take.pcm += to_pcm16(samples)
            if self._until is not None and self.t >= self._until:
                self._finish_take()
        else:
            del self._held[: -_bytes(_HELD_SECONDS)]
            self._held += to_pcm16(samples)

    def gap(self, seconds: float) -> None:
        """Lost audio is no evidence of silence, so the take ends here."""
        self._finish_take()
        self._held.clear()
        self._samples += round(seconds * RATE)

    def restart(self) -> None:
        """Another stream follows, whose time starts again from 0."""
        self.gap(0)
        self._samples, self._listened, self._standing = 0, 0.0, {}

    def event(self, event: Event) -> None:
        if isinstance(event, SpeechStart):
            self._until = None
            self._heed_wipes()
            if self.recordings.on and not self._take:
                self._begin_take(max(event.start - BEFORE_SECONDS, self._listened))
        if not isinstance(event, Partial):
            self._note(event.to_dict())
        if isinstance(event, TurnEnd):
            self._standing.pop("expect", None)
            self._standing.pop("listen", None)
            if self._until is None:
                self._until = max(event.end + AFTER_SECONDS, event.t)
            if self._take and self.t - self._take.start > _LONG_TAKE_SECONDS:
                self._finish_take()

    def command(self, command: Command) -> None:
        entry = {**command.to_dict(), "t": self.t}
        if isinstance(command, Listen):
            self._listened = self.t if command.at is None else command.at
        if command.command == "reset":
            self._standing.pop("expect", None)
            self._standing.pop("understood", None)
        elif command.command in _STANDING:
            self._standing[_STANDING[command.command]] = entry
        self._note(entry)

    def close(self) -> None:
        self._finish_take()
        self._finished.put(None)
        self._writer.join()

    def status(self) -> dict[str, Any]:
        return requests.status(self.recordings, self._dropped)

    def request(self, message: Mapping[str, Any], user: int) -> dict[str, Any]:
        """Answer a `record` command from the socket. It waits for the disk.

        Anyone may stop the recording or wipe it. Only its owner may take it over or hear it.
        """
        recordings, action = self.recordings, message.get("action")
        try:
            with self._disk:
                others = recordings.sizes and user not in (0, recordings.owner)
                if others and action in ("on", "list", "read"):
                    raise TurnkeeperError("the recordings belong to another user; wipe them first")
                self._wipes += action == "wipe"
                return requests.answer(recordings, message, user, self._dropped)
        except OSError as error:
            raise TurnkeeperError(f"{recordings.folder}: {error.strerror}") from error

    def _heed_wipes(self) -> None:
        """Nothing that was heard before a wipe is saved after it."""
        if self._wipes_heeded != (wipes := self._wipes):
            self._take, self._held, self._wipes_heeded = None, bytearray(), wipes

    def _begin_take(self, start: float) -> None:
        pcm = self._held[max(len(self._held) - _bytes(max(self.t - start, 0)), 0) :]
        start = round((self._samples - len(pcm) // 2) / RATE, 3)
        self._take = Take(start, pcm, wipes=self._wipes_heeded)
        for entry in sorted(self._standing.values(), key=lambda entry: entry["t"]):
            self._note(entry)

    def _note(self, entry: dict[str, Any]) -> None:
        if (take := self._take) and take.log_bytes + (size := len(repr(entry))) <= _LOG_BYTES:
            take.log.append(entry)
            take.log_bytes += size

    def _finish_take(self) -> None:
        take, self._take = self._take, None
        if take:
            self._held = take.pcm[-_bytes(_HELD_SECONDS) :]
            waiting = self._finished.qsize()
            full = waiting >= _WAITING_TAKES or waiting * len(take.pcm) > _WAITING_BYTES
            if full and not self._wait:
                self._drop("its disk is too slow")
            else:
                self._finished.put(take)

    def _write(self) -> None:
        pruned = time.monotonic()
        while True:
            with suppress(queue.Empty):
                if not (take := self._finished.get(timeout=_PRUNE_SECONDS)):
                    return
                self._save(take)
            if time.monotonic() - pruned >= _PRUNE_SECONDS:
                pruned = time.monotonic()
                self._prune()

    def _save(self, take: Take) -> None:
        try:
            with self._disk:
                if self.recordings.on and take.wipes == self._wipes:
                    self.recordings.save(take)
        except Exception as error:  # whatever it is, the writer must live to count the drops
            self._drop(getattr(error, "strerror", None) or str(error))

    def _drop(self, cause: str) -> None:
        if self._own_store and not self.problem:
            log.warning("recordings are being dropped: %s", cause)
        self.problem = self.problem or cause
        self._dropped += 1

    def _prune(self) -> None:
        try:
            with self._disk:
                if self._own_store:
                    self.recordings.sweep()
                self.recordings.prune(self.recordings.limits)
        except OSError as error:
            log.warning("old recordings cannot be deleted: %s", error)


def _bytes(seconds: float) -> int:
    return 2 * round(seconds * RATE)
