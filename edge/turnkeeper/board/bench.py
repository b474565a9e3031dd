"""Times the live path on this board: the shipped sample, fed at a microphone's pace.

Each bundle runs in a new process, so that its start-up time and memory are its own.
"""

import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from turnkeeper.board import hardware
from turnkeeper.errors import TurnkeeperError

Result = dict[str, Any]

SECONDS = 18.0  # of audio: the sample twice over, and two bundles still take under a minute
_A_FEW = 4  # runs of a stage, of which one may be late


def measure(model: str, domain: str | None, words: bool, seconds: float = SECONDS) -> Result:
    """Each stage against its budget, what the run cost, and a verdict. Times are seconds."""
    question = json.dumps([model, domain, words, seconds, time.monotonic()])
    child = subprocess.run([sys.executable, "-P", "-m", __name__, question], capture_output=True)
    if child.returncode:
        cause = child.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise TurnkeeperError(f"{model}: the run died: {cause or 'is the board out of memory?'}")
    result: Result = json.loads(child.stdout.splitlines()[-1])
    if "error" in result:
        raise TurnkeeperError(result["error"])
    return judge(model, words, result)


def judge(model: str, words: bool, result: Result) -> Result:
    missed = [name for name, stage in result["stages"].items() if _misses(stage)]
    settings = _suitable(model, words, missed)
    return {"model": model, "ok": not missed, "missed": missed, "settings": settings, **result}


def board() -> Result:
    return {
        "model": hardware.model(),
        "cores": os.cpu_count(),
        "load": round(os.getloadavg()[0], 2),
        "temperature": hardware.temperature(),
        "throttling": hardware.throttling(),
    }


def _suitable(model: str, words: bool, missed: list[str]) -> Result:
    """The same settings if they kept up. Otherwise drop what was late, or else the heaviest."""
    if missed in (["words"], ["words", "transcript"]) or (missed and model == "lean"):
        return {"model": model, "words": False}
    if missed:
        return {"model": "lean", "words": words and "words" not in missed}
    return {"model": model, "words": words}


def late(stage: Result) -> int:
    """An answer that never came has no time, so it is counted apart from those over budget."""
    return int(max(stage["over"], stage.get("missed", 0)))


def _misses(stage: Result) -> bool:
    """One in a hundred may be late, and so may one of a few: the system makes anything stumble."""
    count = stage["count"]
    return late(stage) > max(count // 100, count >= _A_FEW)


def _run(name: str, domain: str | None, words: bool, seconds: float, launched: float) -> Result:
    from turnkeeper.audio.files import read
    from turnkeeper.keeper import Keeper
    from turnkeeper.models.bundle import DATA
    from turnkeeper.models.model import Model
    from turnkeeper.runners.live import Live
    from turnkeeper.units import FRAME, FRAME_SECONDS, frames

    live = Live(Model(name, domain=domain, words=words))
    keeper = Keeper(live)
    start_up = time.monotonic() - launched
    sample = read(DATA / "sample.flac")
    turns = 0
    try:
        children = _children()
        started, spent = time.monotonic(), _processor_seconds(children)
        for index in range(frames(seconds)):
            captured = started + (index + 1) * FRAME_SECONDS
            frame = sample[index % (len(sample) // FRAME) * FRAME :][:FRAME]
            time.sleep(max(captured - time.monotonic(), 0))
            with live.meter:
                events = keeper.feed(frame, captured)
            live.meter.delivered(len(events), captured)
            turns += sum(event.event == "turn_end" for event in events)
        return {
            "stages": live.report()["stages"],
            "turns": turns,
            "cpu": round((_processor_seconds(children) - spent) / (time.monotonic() - started), 4),
            "memory_mb": round(sum(map(_peak_megabytes, (os.getpid(), *children))), 1),
            "start_up": round(start_up, 3),
        }
    finally:
        keeper.close()
        live.close()


def _stat(pid: int) -> list[str]:
    """The fields of proc_pid_stat(5) that follow the name."""
    return hardware.read(Path(f"/proc/{pid}/stat")).rpartition(")")[2].split()


def _children() -> list[int]:
    pids = (int(folder.name) for folder in Path("/proc").glob("[0-9]*"))
    return [pid for pid in pids if _stat(pid)[1:2] == [str(os.getpid())]]


def _processor_seconds(children: list[int]) -> float:
    ticks = sum(int(field) for pid in children for field in _stat(pid)[11:13])  # user and system
    return time.process_time() + ticks / os.sysconf("SC_CLK_TCK")


def _peak_megabytes(pid: int) -> float:
    peak = re.search(r"VmHWM:\s*(\d+)", hardware.read(Path(f"/proc/{pid}/status")))
    return int(peak[1]) / 1024 if peak else 0.0


if __name__ == "__main__":
    try:
        print(json.dumps(_run(*json.loads(sys.argv[1]))))
    except (TurnkeeperError, OSError) as error:
        print(json.dumps({"error": str(error)}))
