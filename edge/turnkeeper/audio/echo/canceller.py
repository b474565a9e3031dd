"""Takes the device's own sound out of what its microphone hears, in three steps.

1. `RoomFilter` subtracts the echo, with the room's whole tail.
2. WebRTC's AEC3 suppresses what a linear filter leaves, such as a loudspeaker's distortion. On its
   own it would chop up a person who is no louder than the echo.
3. `EchoGate` hides each frame that is no louder than the usual remains of the echo.
"""

import numpy as np

from turnkeeper.audio.echo.gate import EchoGate
from turnkeeper.audio.echo.room_filter import PARTITIONS, RoomFilter
from turnkeeper.errors import TurnkeeperError
from turnkeeper.units import FRAME, RATE, Samples

BLOCK = RATE // 100  # AEC3 works on 10 ms at a time
CARRY = 128  # samples: the most that whole frames leave over from whole blocks
HARMFUL = 2.0  # times the power: an echo that did not come was subtracted, and so put in
TAIL_FRAMES = 2 * PARTITIONS  # after the last sound played; from then on nothing needs doing


class EchoCanceller:
    def __init__(self) -> None:
        try:
            import pywebrtc_audio
        except ImportError:
            raise TurnkeeperError(
                "echo cancellation needs pywebrtc-audio: install turnkeeper with the 'echo' extra"
            ) from None
        self._room, self._gate = RoomFilter(), EchoGate()
        self._aec3 = pywebrtc_audio.EchoCanceller(RATE)
        self._part_frame = np.zeros((2, 0), np.float32)
        self._part_block = np.zeros((2, 0), np.float32)
        self._suppressed = np.zeros(CARRY, np.float32)
        self._quiet_frames = TAIL_FRAMES

    def process(self, microphone: Samples, reference: Samples | None) -> Samples:
        """The microphone without the echo of `reference`, in whole frames and 16 ms late.

        The reference is what was played meanwhile, or None for silence. It may run ahead of its
        echo by up to 0.3 s, and must never run behind.
        """
        if reference is None:
            reference = np.zeros_like(microphone)
        # Two resamplers that started at different times differ by what one of them holds back.
        short = len(microphone) - len(reference)
        if abs(short) > BLOCK:
            raise TurnkeeperError("the reference must be as long as the audio that it comes with")
        if short:
            reference = np.pad(reference, (max(short, 0), 0))[: len(microphone)]
        whole, self._part_frame = _split(self._part_frame, microphone, reference, FRAME)
        cleaned = np.empty(whole.shape[1], np.float32)
        for start in range(0, len(cleaned), FRAME):
            cleaned[start : start + FRAME] = self._frame(*whole[:, start : start + FRAME])
        return cleaned

    def _frame(self, microphone: Samples, reference: Samples) -> Samples:
        self._quiet_frames = 0 if reference.any() else self._quiet_frames + 1
        if self._quiet_frames > TAIL_FRAMES:
            return self._gate.idle(self._suppress(microphone, reference))
        rest = self._room.subtract(microphone, reference)
        estimate = microphone - rest
        if rest @ rest > HARMFUL * (microphone @ microphone):
            rest = microphone
        return self._gate.apply(self._suppress(rest, reference), rest, estimate, self._room)

    def _suppress(self, near: Samples, far: Samples) -> Samples:
        whole, self._part_block = _split(self._part_block, near, far, BLOCK)
        near, far = whole.clip(-1, 1)
        ready = np.concatenate((self._suppressed, self._aec3.process(near, far)), dtype=np.float32)
        self._suppressed = ready[FRAME:]
        return ready[:FRAME]


def _split(held: np.ndarray, near: Samples, far: Samples, size: int) -> list[np.ndarray]:
    """Both signals after what was held: a whole number of `size` samples, and the rest."""
    both = np.concatenate((held, (near, far)), axis=1)
    return np.split(both, [both.shape[1] // size * size], axis=1)
