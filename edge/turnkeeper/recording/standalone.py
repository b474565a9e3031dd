"""Recording with no service: from the microphone until Ctrl-C, or from files."""

import os
import sys
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from turnkeeper.audio.capture import Capture
from turnkeeper.audio.files import read_blocks
from turnkeeper.errors import TurnkeeperError
from turnkeeper.events import Event, Reason
from turnkeeper.keeper import Keeper
from turnkeeper.models.model import Model
from turnkeeper.recording.recorder import Recorder
from turnkeeper.runners.replay import Replay
from turnkeeper.units import FRAME, Samples

_CHUNK = 8 * FRAME  # a take ends at a chunk's end


def record(
    folder: Path,
    files: Sequence[str],
    microphone: str | None,
    limits: Mapping[str, float],
    loading: dict[str, Any],
    eagerness: float,
) -> tuple[dict[str, Any], list[TurnkeeperError]]:
    """Returns the folder's status, and what was wrong with any input."""
    runner = Replay(Model(loading.pop("model"), **loading))
    recorder, problems = Recorder(folder, wait=bool(files)), []
    try:
        with closing(recorder), suppress(KeyboardInterrupt):
            recorder.request({"action": "on", **limits}, os.geteuid())
            sources: Sequence[str | None] = files or [None]
            for file in sources:
                with Keeper(runner, eagerness=eagerness) as keeper:
                    try:
                        _Session(keeper, recorder).follow(file, microphone)
                    except TurnkeeperError as error:
                        problems.append(error)
    finally:
        recorder.recordings.switch_off()
    return recorder.status(), problems


@dataclass(frozen=True)
class _Session:
    keeper: Keeper
    recorder: Recorder

    def follow(self, file: str | None, microphone: str | None) -> None:
        try:
            if file is None:
                with closing(Capture(microphone)) as capture:
                    capture.open()
                    print("Recording each turn. Ctrl-C stops.", file=sys.stderr)
                    capture.run(self)
            else:
                for block in read_blocks(file):
                    for start in range(0, len(block), _CHUNK):
                        self.hear(block[start : start + _CHUNK], None)
        finally:
            self._note(self.keeper.finish())
            self.recorder.restart()

    def hear(self, samples: Samples, captured: float | None) -> None:
        self.recorder.audio(samples)
        self._note(self.keeper.feed(samples))

    def gap(self, seconds: float) -> None:
        self.recorder.gap(seconds)
        self._note(self.keeper.gap(seconds))

    def finish(self, reason: Reason) -> None:
        self._note(self.keeper.finish(reason))
        self.recorder.gap(0.0)

    def _note(self, events: list[Event]) -> None:
        for event in events:
            self.recorder.event(event)
