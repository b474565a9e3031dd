"""Load a bundle and time its stages on this board, before the service is given it.

This runs in a process of its own, because a bad model may crash or never return.
"""

import json
import os
import signal
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from turnkeeper.errors import TurnkeeperError

_LIMIT_SECONDS = 60  # a Zero 2 W needs about a quarter of this
_AUDIO_SECONDS = 5  # of the shipped sample: a few pauses
_RUN = 9  # calls in a row, of which most must meet the budget: one stumble is forgiven


def check(bundle: Path, words: bool, domain: str | None) -> dict[str, Any]:
    """The bundle's digest and domain, and each stage's seconds. It must meet the budgets."""
    question = json.dumps([str(bundle), words, domain])
    child = subprocess.run([sys.executable, "-P", "-m", __name__, question], capture_output=True)
    if child.returncode == -signal.SIGALRM:
        raise TurnkeeperError(f"too slow for this board: no result in {_LIMIT_SECONDS} s")
    if child.returncode:
        raise TurnkeeperError("the bundle crashed when it was tried on this board")
    answer: dict[str, Any] = json.loads(child.stdout.splitlines()[-1])
    if "error" in answer:
        raise TurnkeeperError(answer["error"].removeprefix(f"{bundle}: "))
    return answer


def _measure(bundle: str, words: bool, domain: str | None) -> dict[str, Any]:
    from turnkeeper.audio.files import read
    from turnkeeper.engine.engine import Engine
    from turnkeeper.engine.options import Options
    from turnkeeper.models.bundle import DATA
    from turnkeeper.models.model import Model
    from turnkeeper.runners.meter import BUDGETS
    from turnkeeper.runners.replay import Replay
    from turnkeeper.units import FRAME, frames

    spent: dict[str, list[float]] = defaultdict(list)

    def hold_to_budget(stage: str) -> None:
        if (seconds := statistics.median(spent[stage][-_RUN:])) > BUDGETS[stage]:
            raise TurnkeeperError(
                f"too slow for this board: the {stage} stage takes {seconds * 1000:.0f} ms "
                f"of its {BUDGETS[stage] * 1000:.0f} ms"
            )

    def timed(stage: str, work: Callable[..., Any] | None) -> Any:
        def call(*arguments: Any) -> Any:
            started = time.thread_time()  # not the wall: the service is running beside us
            result = work and work(*arguments)
            spent[stage].append(time.thread_time() - started)
            if len(spent[stage]) >= _RUN:
                hold_to_budget(stage)
            return result

        return work and call

    model = Model(bundle, words=words, domain=domain or None)
    stages = Replay(model).open().stages
    stages = replace(
        stages,
        voice=timed("frame", stages.voice),
        score=timed("models", stages.score),
        words=timed("words", stages.words),
        encoder=timed("encoder", stages.encoder),
        reader=timed("transcript", stages.reader),
    )
    engine = Engine(stages, model.thresholds, Options(), model.slot_names)
    audio = read(DATA / "sample.flac")
    for index in range(min(frames(_AUDIO_SECONDS), len(audio) // FRAME)):
        engine.frame(audio[index * FRAME : (index + 1) * FRAME])
    if "models" not in spent:
        raise TurnkeeperError("the bundle hears no speech in the sample recording")
    typical = {stage: statistics.median(seconds) for stage, seconds in spent.items()}
    for stage in spent:
        hold_to_budget(stage)
    named = model.language.domain_name if model.language else None
    return {"digest": model.bundle.digest, "domain": named, "seconds": typical}


if __name__ == "__main__":
    signal.alarm(_LIMIT_SECONDS)
    os.nice(5)  # the service comes first
    try:
        print(json.dumps(_measure(*json.loads(sys.argv[1]))))
    except TurnkeeperError as error:
        print(json.dumps({"error": str(error)}))
