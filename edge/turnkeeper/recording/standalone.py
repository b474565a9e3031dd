"""Recording with no service: from the microphone until Ctrl-C, or from files."""

import sys
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from turnkeeper.audio.capture import Capture
from turnkeeper.audio.files import read_blocks
from turnkeeper.audio.pace import Pace
from turnkeeper.errors import TurnkeeperError
from turnkeeper.events import Event, Reason
from turnkeeper.keeper import Keeper
from turnkeeper.models.model import Model
from turnkeeper.recording.folder import Limits, Recordings
from turnkeeper.recording.recorder import Recorder
from turnkeeper.runners.replay import Replay
from turnkeeper.units import FRAME, Samples

_CHUNK = 8 * FRAME  # a take ends at a chunk's end


def record(
    folder: Path,
    files: Sequence[str],
    microphone: str | None,
    limits: Limits,
    loading: dict[str, Any],
    eagerness: float,
) -> tuple[dict[str, Any], list[TurnkeeperError]]:
    """Returns the folder's status, and what was wrong with any input or with the disk."""
    runner = Replay(Model(loading.pop("model"), **loading))
    try:
        Recordings(folder).make_room(0)
    except TurnkeeperError as error:
        raise TurnkeeperError(f"{folder}: nothing can be recorded: {error}") from None
    recorder, problems = Recorder(folder, limits, wait=bool(files)), []
    with suppress(KeyboardInterrupt, _DiskFailed), closing(recorder):
        sources: Sequence[str | None] = files or [None]
        for file in sources:
            with Keeper(runner, eagerness=eagerness) as keeper:
                try:
                    _Session(keeper, recorder).follow(file, microphone)
                except TurnkeeperError as error:
                    problems.append(error)
    if recorder.problem:
        problems.append(TurnkeeperError(f"{folder}: a take was not kept: {recorder.problem}"))
    return recorder.status() | {"on": False}, problems


class _DiskFailed(Exception):
    """There is no use in listening on."""


@dataclass(frozen=True)
class _Session:
    keeper: Keeper
    recorder: Recorder
    pace: Pace = field(default_factory=Pace)

    def follow(self, file: str | None, microphone: str | None) -> None:
        try:
            if file is None:
                with closing(Capture(microphone, self.pace)) as capture:
                    capture.open()
                    print("Recording each turn. Ctrl-C stops.", file=sys.stderr)
                    capture.run(self)
            else:
                for block in read_blocks(file, idling=True, pace=self.pace):
                    if not len(block) and self.keeper.stall.overdue:
                        self.finish("device_lost")
                    for start in range(0, len(block), _CHUNK):
                        self.hear(block[start : start + _CHUNK], None)
        finally:
            self._note(self.keeper.finish())
            self.recorder.restart()

    def hear(self, samples: Samples, captured: float | None) -> None:
        if self.recorder.problem:
            raise _DiskFailed
        self.recorder.audio(samples)
        self._note(self.keeper.feed(samples))
        self.pace.wanted = self.keeper.wanted()

    def gap(self, seconds: float) -> None:
        self.recorder.gap(seconds)
        self._note(self.keeper.gap(seconds))

    def finish(self, reason: Reason) -> None:
        self._note(self.keeper.finish(reason))
        self.recorder.gap(0.0)

    def _note(self, events: list[Event]) -> None:
        for event in events:
            self.recorder.event(event)
