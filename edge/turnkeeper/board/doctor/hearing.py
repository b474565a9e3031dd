"""Listens for a moment, and judges the level. Nothing that is heard is kept."""

import math
import threading
from collections.abc import Iterable
from pathlib import Path

from turnkeeper.board.doctor.finding import Finding
from turnkeeper.errors import TurnkeeperError
from turnkeeper.units import RATE, Samples

LISTEN_SECONDS = 2.0
SETTLE_SECONDS = 0.3  # many microphones thump as they power up
SILENT_DB = -92.0  # under one step of 16-bit audio: no live microphone is that quiet
CLIPPED, MOST_CLIPPED = 0.98, 0.002  # a sample's size, and the share of samples that may reach it
_GAIN = "run 'alsamixer' (F6 picks the card, F5 shows all controls), {}, then 'sudo alsactl store'"


def directly(name: str) -> Finding:
    from turnkeeper.audio.microphone import DeviceLost, Microphone

    try:
        with Microphone(name) as microphone:
            assert microphone.stream
            return judge(microphone.stream.device.name, (block.samples for block in microphone))
    except DeviceLost as error:
        fix = "plug a microphone in; 'arecord -l' lists cards, and --mic takes part of a name"
        return Finding("microphone", "failed", str(error).partition(": 'turnkeeper")[0], fix)
    except TurnkeeperError as error:
        problem, _, fix = str(error).partition(": ")
        return Finding("microphone", "failed", problem, fix)


def through_service(socket: Path | None, name: str) -> Finding:
    from turnkeeper.client.client import Client

    client = Client(socket, audio="all")
    deadline = threading.Timer(3 * LISTEN_SECONDS, client.close)
    deadline.start()
    try:
        return judge(name, (clip.samples for clip in client.audio()))
    finally:
        deadline.cancel()
        client.close()


def judge(name: str, blocks: Iterable[Samples]) -> Finding:
    import numpy as np

    heard = np.zeros(0, np.float32)
    for block in blocks:
        heard = np.concatenate((heard, block))
        if len(heard) >= LISTEN_SECONDS * RATE:
            break
    else:
        return Finding("microphone", "failed", f"'{name}' stopped", "check its cable and power")
    heard = heard[round(SETTLE_SECONDS * RATE) :]
    level = 20 * math.log10(max(float(heard.std()), 1e-6))
    if (clipped := float(np.mean(abs(heard) >= CLIPPED))) > MOST_CLIPPED:
        message = f"'{name}' is clipping: {clipped:.1%} of its samples are at full scale"
        return Finding("level", "failed", message, _GAIN.format("lower the capture gain"))
    if level < SILENT_DB:
        fix = "check its mute switch and wiring, or " + _GAIN.format("unmute it and raise the gain")
        return Finding("level", "failed", f"'{name}' is silent", fix)
    return Finding("level", "ok", f"'{name}' hears the room at {level:.0f} dB")
