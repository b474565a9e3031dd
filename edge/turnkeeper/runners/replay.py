"""The stages as replay runs them: waited for, and never late."""

import math
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from turnkeeper.engine.stages import Answer, SlowStage, Stages, waited
from turnkeeper.models.model import Model
from turnkeeper.runners.pool import Lease, RecogniserPool
from turnkeeper.units import SPARE_FRAMES
from turnkeeper.voice.activity import VoiceActivity
from turnkeeper.words.heard import Heard, Speech

if TYPE_CHECKING:
    from turnkeeper.words.recogniser import Recogniser


class Replay:
    """Supplies streams with stages. A recogniser takes long to load, so streams reuse them.

    With `recognisers`, at most so many run, each in a process of its own, where a crash costs one
    turn its words and no more. A stream that finds none free runs without words.
    """

    def __init__(self, model: Model, recognisers: int | None = None) -> None:
        self.model = model
        self._idle: list[Recogniser] = []
        self._pool = None
        if model.language and recognisers is not None:
            self._pool = RecogniserPool(model.language, recognisers)

    def open(self) -> "ReplayStream":
        if not (language := self.model.language):
            return ReplayStream(self.model)
        if self._pool:
            if not (lease := self._pool.lease()):
                return ReplayStream(self.model)
            return ReplayStream(self.model, partial(_ask, lease), lease.release)
        from turnkeeper.words.recogniser import Recogniser  # megabytes that --no-words saves

        recogniser = self._idle.pop() if self._idle else Recogniser(language)
        return ReplayStream(self.model, waited(recogniser.hear), partial(self._keep, recogniser))

    def close(self) -> None:
        self._idle.clear()
        if self._pool:
            self._pool.close()

    def _keep(self, recogniser: "Recogniser") -> None:
        recogniser.reset()
        self._idle.append(recogniser)


class ReplayStream:
    def __init__(
        self,
        model: Model,
        words: SlowStage[Speech, Heard] | None = None,
        release: Callable[[], None] | None = None,
    ) -> None:
        self._release = release
        voice = VoiceActivity(model.voice)
        self.stages = Stages(
            voice=voice,
            forget_voice=voice.forget,
            score=model.score,
            words=words,
            encoder=waited(model.encoder) if model.encoder else None,
            sentence=model.sentence,
            understand=model.understand,
            floor=model.floor_judge(),
            reader=waited(model.reader) if model.reader and words else None,
            has_domain=model.has_domain,
        )

    def arrived(self, captured: float | None, gathered: int) -> None:
        """Replay has no clock."""

    def spare(self, in_turn: bool) -> int:
        return SPARE_FRAMES

    def close(self) -> None:
        release, self._release = self._release, None
        if release:
            release()


def _ask(lease: Lease, speech: Speech) -> Answer[Heard]:
    return partial(lease.ask(speech).wait, math.inf)
