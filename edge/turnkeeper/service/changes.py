"""Changing what the service runs: a reload, or a bundle's trial. A failure changes nothing."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from pathlib import Path
from typing import Any

from turnkeeper.audio.capture import Capture
from turnkeeper.audio.names import check_name
from turnkeeper.errors import TurnkeeperError
from turnkeeper.service.connection import Connection
from turnkeeper.service.loading import Loader, Setup
from turnkeeper.service.relay import Relay
from turnkeeper.service.store import Store

_PROOF_SECONDS = 0.25  # of audio, that a bundle on trial must get through
_HEARING_SECONDS = 5.0  # in which it must do so
_COMMIT_SECONDS = 10.0  # after that, for the client to write the history on a slow card
_LOOK_SECONDS = 0.05  # between looks at either

log = logging.getLogger(__name__)


class Changes:
    """One at a time, so there are never more than two bundles in memory. Each runs to its end
    whatever becomes of the client that asked for it."""

    def __init__(
        self, loader: Loader, relay: Relay, microphone: Capture | None, problem: str | None
    ) -> None:
        self.problem = problem  # why the settings in use are not those of the file
        self._loader, self._relay, self._microphone = loader, relay, microphone
        self._store = Store(loader.state)
        self._turn = asyncio.Lock()
        self._tasks: set[asyncio.Task[None]] = set()

    def reload(self) -> Awaitable[Exception | None]:
        """Gives what went wrong."""
        outcome: asyncio.Future[Exception | None] = asyncio.Future()
        self._start(self._reload(outcome.set_result))
        return asyncio.shield(outcome)

    def trial(self, digest: str | None, client: Connection) -> Awaitable[Exception | None]:
        """Run that bundle, and go back to this one unless the client then commits it."""
        outcome: asyncio.Future[Exception | None] = asyncio.Future()
        self._start(self._trial(digest, client, outcome.set_result))
        return asyncio.shield(outcome)

    def cancel(self) -> None:
        for task in self._tasks:
            task.cancel()

    def _start(self, change: Coroutine[Any, Any, None]) -> None:
        self._tasks.add(task := asyncio.create_task(change))
        task.add_done_callback(self._tasks.discard)

    async def _reload(self, report: Callable[[Exception | None], None]) -> None:
        async with self._turn:
            try:
                await self._put_in_place(self._loader.load, self._change_devices)
                await asyncio.to_thread(self._loader.keep, self._relay.setup)
            except Exception as error:
                log.error("not reloaded, and running as before: %s", error)
                self.problem = str(error)
                return report(error)
            log.info("reloaded, with the bundle '%s'", self._relay.setup.bundle["name"])
            self.problem = None
            report(None)

    async def _change_devices(self, new: Setup) -> None:
        await asyncio.to_thread(self._relay.playback.check, new.settings.speaker)
        microphone, name = self._microphone, new.settings.microphone
        if microphone and name != self._relay.setup.settings.microphone:
            if (old := microphone.status())["state"] == "listening":  # a typo costs no audio
                await asyncio.to_thread(check_name, name, "input", old["name"])
            await self._relay.between_turns()
            await asyncio.wrap_future(microphone.choose(name))

    async def _trial(
        self, digest: str | None, client: Connection, report: Callable[[Exception | None], None]
    ) -> None:
        async with self._turn:
            before, tried = self._relay.setup.pushed, self._store.path(digest) if digest else None
            if tried == before:
                return report(None)
            try:
                await self._prove(tried, client)
            except Exception as error:
                await self._fall_back(before, error)
                return report(error)
            report(None)
            await _until(lambda: client.gone or self._is_committed(tried), _COMMIT_SECONDS)
            if self._is_committed(tried):
                log.info("switched to the bundle '%s'", self._relay.setup.bundle["name"])
            else:
                await self._fall_back(before, "the push or rollback was broken off")

    async def _prove(self, pushed: Path | None, client: Connection) -> None:
        keeper, started = self._relay.keeper, self._relay.keeper.t

        async def still_wanted(_: Setup) -> None:
            while self._relay.turn_is_open and not client.gone:
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._relay.between_turns(), _LOOK_SECONDS)
            if client.gone:
                raise TurnkeeperError("the push or rollback was broken off")

        await self._put_in_place(self._loading(pushed), still_wanted)
        was_hearing, proof = keeper.t > started, keeper.t + _PROOF_SECONDS
        if was_hearing and not await _until(
            lambda: keeper.t >= proof or client.gone, _HEARING_SECONDS
        ):
            raise TurnkeeperError("the service stopped hearing with the new bundle")

    async def _fall_back(self, pushed: Path | None, cause: object) -> None:
        try:
            if self._relay.setup.pushed != pushed:
                await self._put_in_place(self._loading(pushed))
            log.warning("keeping the bundle '%s': %s", self._relay.setup.bundle["name"], cause)
        except Exception as error:
            log.error("%s, and the bundle before it does not load: %s", cause, error)

    def _is_committed(self, pushed: Path | None) -> bool:
        return self._store.active() == pushed

    def _loading(self, pushed: Path | None) -> Callable[[], Setup]:
        """With the settings in use: a mistake in their file must not stop a rollback."""
        return lambda: self._loader.load_instead(self._relay.setup.written, pushed)

    async def _put_in_place(
        self, load: Callable[[], Setup], check: Callable[[Setup], Awaitable[None]] | None = None
    ) -> None:
        spare = await asyncio.to_thread(load)
        try:
            if check:
                await check(spare)
            await self._relay.between_turns()
            spare = self._relay.swap(spare)
        finally:
            await asyncio.to_thread(spare.discard)


async def _until(condition: Callable[[], bool], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not (met := condition()) and time.monotonic() < deadline:
        await asyncio.sleep(_LOOK_SECONDS)
    return met
