"""Times the service on this board: the real `serve`, fed the shipped sample at a microphone's pace.

Each bundle gets a service of its own, so that its start-up time and memory are its own.
"""

import os
import re
import subprocess
import sys
import tempfile
import threading
import time
import wave
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from typing import IO, Any

from turnkeeper.board import hardware
from turnkeeper.client.link import Link, NoService, request
from turnkeeper.errors import TurnkeeperError
from turnkeeper.units import FRAME, FRAME_SECONDS, RATE, frames

Result = dict[str, Any]

SECONDS = 18.0  # of audio: the sample twice over, and two bundles still take under a minute
_A_FEW = 4  # runs of a stage, of which one may be late
_LOOK_SECONDS = 0.02  # between looks for the service's socket
_SETTLE_SECONDS = 0.3  # a stream is first read a moment after its first client comes
_STATUS_SECONDS = 60.0  # for a board that has fallen far behind


def measure(model: str, domain: str | None, words: bool, seconds: float = SECONDS) -> Result:
    """Each stage against its budget, what the run cost, and a verdict. Times are seconds."""
    options = [f"--model={model}", *[f"--domain={domain}"] * bool(domain)]
    options += ["--no-words"] * (not words)
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as errors:
        socket = Path(folder, "socket")
        command = [sys.executable, "-P", "-m", "turnkeeper", "serve", "--input", "-", *options]
        command += ["--socket", str(socket), "--state", folder]
        with subprocess.Popen(command, 0, stdin=subprocess.PIPE, stderr=errors) as service:
            try:
                return judge(model, words, _run(service, socket, seconds))
            except (NoService, BrokenPipeError):
                errors.seek(0)
                cause = errors.read().decode(errors="replace").strip().rpartition("\n")[2]
                raise TurnkeeperError(
                    cause.removeprefix("turnkeeper: ")
                    or f"{model}: the run died: is the board out of memory?"
                ) from None
            finally:
                service.kill()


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


def _run(service: subprocess.Popen[bytes], socket: Path, seconds: float) -> Result:
    launched = time.monotonic()
    with _connect(service, socket) as client:
        start_up = time.monotonic() - launched
        (reader := threading.Thread(target=_take_events, args=(client,))).start()
        try:
            sample = _sample()
            time.sleep(_SETTLE_SECONDS)
            started, spent = time.monotonic(), _processor_seconds(service.pid)
            assert service.stdin
            _speak(service.stdin, sample, frames(seconds))
            status = request({"command": "status"}, socket, _STATUS_SECONDS)
        finally:
            client.hang_up()
            reader.join()
    return {
        "stages": status["stages"],
        "turns": status["turns"],
        "cpu": round((_processor_seconds(service.pid) - spent) / (time.monotonic() - started), 4),
        "memory_mb": round(sum(map(_peak_megabytes, _family(service.pid))), 1),
        "start_up": round(start_up, 3),
    }


def _connect(service: subprocess.Popen[bytes], socket: Path) -> Link:
    while service.poll() is None:
        with suppress(NoService):
            return Link(socket)
        time.sleep(_LOOK_SECONDS)
    raise NoService


def _take_events(client: Link) -> None:
    with suppress(NoService):
        while True:
            client.receive()


def _sample() -> list[bytes]:
    """Its frames."""
    from turnkeeper.audio.files import read
    from turnkeeper.audio.pcm import to_pcm16
    from turnkeeper.models.bundle import DATA

    sample = read(DATA / "sample.flac")
    return [to_pcm16(sample[at : at + FRAME]) for at in range(0, len(sample) - FRAME + 1, FRAME)]


def _speak(pipe: IO[bytes], sample: list[bytes], count: int) -> None:
    with wave.open(header := BytesIO(), "wb") as wav:  # a length of 0 stands for any
        wav.setparams((1, 2, RATE, 0, "NONE", ""))
    pipe.write(header.getvalue())
    started = time.monotonic()
    for index in range(count):
        time.sleep(max(started + (index + 1) * FRAME_SECONDS - time.monotonic(), 0))
        pipe.write(sample[index % len(sample)])


def _stat(pid: int) -> list[str]:
    """The fields of proc_pid_stat(5) that follow the name."""
    return hardware.read(Path(f"/proc/{pid}/stat")).rpartition(")")[2].split()


def _family(parent: int) -> list[int]:
    pids = (int(folder.name) for folder in Path("/proc").glob("[0-9]*"))
    return [parent, *(pid for pid in pids if _stat(pid)[1:2] == [str(parent)])]


def _processor_seconds(parent: int) -> float:
    ticks = sum(
        int(field) for pid in _family(parent) for field in _stat(pid)[11:13]
    )  # user, system
    return ticks / os.sysconf("SC_CLK_TCK")


def _peak_megabytes(pid: int) -> float:
    peak = re.search(r"VmHWM:\s*(\d+)", hardware.read(Path(f"/proc/{pid}/status")))
    return int(peak[1]) / 1024 if peak else 0.0
