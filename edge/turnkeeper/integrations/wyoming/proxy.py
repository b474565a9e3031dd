"""What all clients share: the models, the settings and the upstream."""

import asyncio
import logging
from collections import deque
from collections.abc import Sequence
from typing import Any

from wyoming.error import Error
from wyoming.event import Event

from turnkeeper.errors import TurnkeeperError
from turnkeeper.integrations.wyoming.request import Request, Settings
from turnkeeper.integrations.wyoming.upstream import Upstream
from turnkeeper.keeper import Keeper
from turnkeeper.models.model import Model
from turnkeeper.runners.replay import Replay

NAME_PREFIX = "turnkeeper-"
_OVERRULED, _RECENT_TURNS = 3, 10  # so many of so many turns ended by the client earn a warning

log = logging.getLogger(__name__)


class Proxy:
    def __init__(self, model: Model, upstream: Upstream, settings: Settings) -> None:
        self.settings = settings
        self._upstream = upstream
        # Replay's stages are never shed, so neither load nor a client's speed changes a decision.
        self._other = Replay(model.without_words())
        self._keeper(self._other).close()  # bad settings fail now, before any process is started
        self._english = Replay(model, settings.recognisers)
        self._overruled: deque[bool] = deque(maxlen=_RECENT_TURNS)
        self._keeper(self._english).close()  # so that the first turn is warm

    async def info(self) -> Event:
        """The upstream's speech-to-text programs as ours, or an `error`."""
        info = await self._upstream.describe()
        if Error.is_type(info.type):
            return info
        programs = info.data.get("asr")
        if programs and isinstance(programs, list) and all(isinstance(p, dict) for p in programs):
            return Event(info.type, {"asr": [_as_ours(program) for program in programs]})
        return self._upstream.failure(TurnkeeperError("it offers no speech-to-text"))

    async def request(self, language: object, opening: Sequence[Event]) -> Request:
        english = str(language or "en").lower().replace("_", "-").partition("-")[0] == "en"
        keeper = await asyncio.to_thread(self._keeper, self._english if english else self._other)
        return Request(keeper, self._upstream, opening, self.settings)

    def close(self) -> None:
        self._english.close()

    def note_ending(self, by_client: bool) -> None:
        """Say so when a client keeps ending turns before we do."""
        before = sum(self._overruled)
        self._overruled.append(by_client)
        if before < _OVERRULED == sum(self._overruled):
            log.warning(
                "a client keeps ending turns before turnkeeper does, so it still cuts people off. "
                "Home Assistant leaves that to us from version 2026.12, "
                "with the lab feature 'Next-generation voice' off"
            )

    def _keeper(self, runner: Replay) -> Keeper:
        settings = self.settings
        return Keeper(
            runner, mode="on_listen", eagerness=settings.eagerness, max_length=settings.max_length
        )


def _as_ours(program: dict[str, Any]) -> dict[str, Any]:
    name = program.get("name")
    return program | {
        "name": f"{NAME_PREFIX}{name}",
        "description": f"{program.get('description') or name}, with turns ended by turnkeeper",
        "requires_external_vad": False,
    }
