"""The programs that `live.py` measures beside the service.

Each reads standard input, or with `microphone` the default sound card, and prints a line when it is
ready.
"""

import asyncio
import sys
from collections import deque
from functools import partial

import numpy as np

from turnkeeper.units import FRAME, FRAME_SECONDS, RATE, frames

_WINDOW = frames(8.0)


def reader(samples):
    if "microphone" not in sys.argv:
        return partial(sys.stdin.buffer.read, 2 * samples)
    import pyaudio

    stream = pyaudio.PyAudio().open(RATE, 1, pyaudio.paInt16, input=True, frames_per_buffer=samples)
    return partial(stream.read, samples, exception_on_overflow=False)


def bare_peer():
    """Silero on each frame, and Smart Turn 0.2 s into each pause."""
    import peer

    silero, _ = peer._models()
    peer.decide(np.zeros(RATE, np.float32))
    read, recent, silent = reader(FRAME), deque(maxlen=_WINDOW), None
    print("ready", flush=True)
    while len(pcm := read()) == 2 * FRAME:
        recent.append(frame := np.frombuffer(pcm, np.int16).astype(np.float32) / 32768)
        if silero(frame, RATE)[0][0] >= (peer._STOP if silent == 0 else peer._START):
            silent = 0
        elif silent is not None:
            silent += 1
            if silent * FRAME_SECONDS >= peer.ASKED_AFTER:
                print(peer.decide(np.concatenate(recent)), flush=True)
                silent = None


def only_reading():
    """What the input itself costs a program that wakes for each frame."""
    read = reader(FRAME)
    print("ready", flush=True)
    while read():
        pass


def listener():
    """As `turnkeeper run` has it."""
    from turnkeeper import Listener

    with Listener(None if "microphone" in sys.argv else "-") as events:
        print("ready", flush=True)
        for _ in events:
            pass


def pipecat():
    """The analyzer alone, with a transport's chunks of 20 ms."""
    from turnkeeper.integrations.pipecat import TurnkeeperAnalyzer

    analyzer, read = TurnkeeperAnalyzer(sample_rate=RATE), reader(RATE // 50)
    asyncio.run(analyzer.caught_up())
    print("ready", flush=True)
    while pcm := read():
        analyzer.append_audio(pcm, is_speech=False)


if __name__ == "__main__":
    programs = {"reading": only_reading, "Listener": listener, "Pipecat": pipecat}
    programs.get(sys.argv[1], bare_peer)()
