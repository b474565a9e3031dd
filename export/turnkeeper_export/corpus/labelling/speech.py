"""Where the speech lies in a recording, by the voice model that the board runs."""

from collections.abc import Iterable
from functools import cache

import numpy as np

from turnkeeper.engine.onset import Onset
from turnkeeper.features.prosody import HOLD_SECONDS
from turnkeeper.features.ring import FrameRing
from turnkeeper.models.bundle import Bundle
from turnkeeper.models.model import load_voice
from turnkeeper.units import FRAME, Samples, seconds
from turnkeeper.voice.activity import VoiceActivity, VoiceModel
from turnkeeper.voice.verdict import Voice
from turnkeeper_export.corpus.labelling.turns import PROOF_SECONDS
from turnkeeper_export.corpus.turns import Span


def find_speech(blocks: Iterable[Samples]) -> tuple[list[Span], float]:
    """The stretches of speech, with gaps too short for a hold closed, and the length heard."""
    ring, voice = FrameRing(2), VoiceActivity(_network())
    speech: list[Span] = []
    pending, onset = np.zeros(0, np.float32), Onset()
    for block in blocks:
        pending = np.concatenate((pending, block))
        whole = len(pending) - len(pending) % FRAME
        for frame in pending[:whole].reshape(-1, FRAME):
            heard = voice(*ring.push(frame))
            in_turn = bool(speech) and seconds(ring.count) - speech[-1][1] < PROOF_SECONDS
            if onset.hear(ring.count - 1, heard, Voice.DOUBTFUL if in_turn else Voice.LIKELY):
                start = seconds(onset.start or 0)
                if speech and start - speech[-1][1] < HOLD_SECONDS:
                    start = speech.pop()[0]
                speech.append((start, seconds(ring.count)))
        pending = pending[whole:]
    return speech, seconds(ring.count)


@cache
def _network() -> VoiceModel:
    return load_voice(Bundle.open("lean"))
