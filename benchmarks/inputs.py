"""What the way in costs: chunk sizes, many files, and a file of ten hours.

    python benchmarks/inputs.py

Times are CPU time. There are no words, so that the input's own cost shows.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import soundfile

from turnkeeper import Keeper, Model, Replay
from turnkeeper.audio.echo.canceller import EchoCanceller
from turnkeeper.audio.files import read
from turnkeeper.audio.pcm import to_pcm16
from turnkeeper.models.bundle import DATA
from turnkeeper.units import RATE

SAMPLE = read(DATA / "sample.flac")
RUN = [sys.executable, "-m", "turnkeeper", "run", "--json", "--model", "lean", "--no-words"]


def chunks() -> None:
    runner, audio = Replay(Model("lean", words=False)), np.resize(SAMPLE, 30 * RATE)
    for rate, channels in ((RATE, 1), (3 * RATE, 2)):
        pcm, costs = to_pcm16(audio.repeat(rate // RATE * channels)), []
        for seconds in (0.001, 0.01, 0.032, 1, 10):
            size = round(seconds * rate) * channels * 2
            with Keeper(runner, rate=rate, channels=channels) as keeper:
                started = time.process_time()
                for start in range(0, len(pcm), size):
                    keeper.feed(pcm[start : start + size])
                costs.append(f"{seconds:g} s: {(time.process_time() - started) / 30:.2%}")
        print(f"{rate} Hz x {channels}, of a core, by chunk:", ", ".join(costs))
    started = time.process_time()
    EchoCanceller().process(np.roll(audio, RATE // 10), audio)
    playing = time.process_time()
    EchoCanceller().process(audio, None)
    idle = time.process_time() - playing
    print(f"echo canceller: {(playing - started) / 30:.2%} while playing, {idle / 30:.2%} idle")


def run(title: str, files: list[Path]) -> None:
    with subprocess.Popen([*RUN, *files], stdout=subprocess.PIPE, text=True) as child:
        turns = sum('"turn_end"' in line for line in child.stdout)
        _, _, usage = os.wait4(child.pid, 0)
    seconds, megabytes = usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
    print(f"{title}: {turns} turns, {seconds:.1f} s, {megabytes:.0f} MB", flush=True)


def long_file(path: Path, minutes: int) -> Path:
    """The sample once in every ten minutes of a quiet room."""
    quiet = np.resize(SAMPLE[: RATE // 2], 10 * RATE)
    with soundfile.SoundFile(path, "w", RATE, 1, "PCM_16") as file:
        for block in range(6 * minutes):
            file.write(quiet if block % 60 else np.append(SAMPLE, quiet)[: len(quiet)])
    return path


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        short = Path(folder, "short.wav")
        soundfile.write(short, SAMPLE[: 2 * RATE], RATE, "PCM_16")
        for count in (1, 100, 1000):
            run(f"{count} files of 2 s", [short] * count)
        for minutes in (10, 600):
            run(f"one file of {minutes} minutes", [long_file(Path(folder, "long.wav"), minutes)])
    chunks()  # last, for a child's peak memory starts from its parent's


if __name__ == "__main__":
    main()
