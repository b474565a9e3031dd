"""webrtcvad, which is cheap, as a gate in front of the network."""

from collections import deque

import numpy as np
import webrtcvad

from turnkeeper.units import RATE, Samples

_HANGOVER = 6  # frames for which the gate stays open, so that the network sees speech end
_GATE_SAMPLES = 480  # webrtcvad takes 30 ms
_GATE_FLOOR_DB = -62.0  # a quieter room is raised to this, so the gate ignores the input gain
_FLOOR_RISE_DB, _PEAK_FALL_DB = 0.08, 0.06  # a frame: 2.5 and 1.9 dB a second
_SYLLABLES = 20  # frames, in which any talk reaches its usual level
_USUAL_RISE_DB, _USUAL_FALL_DB = 0.03, 0.25  # a frame: 1 and 8 dB a second


class Gate:
    """Tracks the noise floor and the recent peak, and says which frames deserve the network."""

    def __init__(self) -> None:
        self._vad = webrtcvad.Vad(1)
        self._pcm = np.zeros(_GATE_SAMPLES, np.int16)
        self._open_for = _HANGOVER
        self._floor, self._peak, self._last = 0.0, -100.0, -100.0
        self._step = 0.0
        self._recent: deque[float] = deque(maxlen=_SYLLABLES)
        self._usual = (
            -100.0
        )  # the level that the room keeps reaching: its television's, if one is on

    def passes(self, frame: Samples, level: float) -> bool:
        level = max(level, -90.0)
        self._floor = min(level, self._floor + _FLOOR_RISE_DB)
        self._peak = max(level, self._peak - _PEAK_FALL_DB)
        self._step, self._last = level - self._last, level
        settled = len(self._recent) == _SYLLABLES
        self._recent.append(level)
        change = max(self._recent) - self._usual
        self._usual += min(max(change, -_USUAL_FALL_DB), _USUAL_RISE_DB) if settled else change
        gain_db = min(max(_GATE_FLOOR_DB - self._floor, 0.0), -20.0 - level, 24.0)
        gain = 32767 * 10 ** (gain_db / 20)
        np.multiply(frame[-_GATE_SAMPLES:], gain, out=self._pcm, casting="unsafe")
        if self._vad.is_speech(self._pcm.tobytes(), RATE):
            self._open_for = _HANGOVER
        self._open_for -= 1
        return self._open_for >= 0

    def start_again(self) -> None:
        """As at the start, the network gets a few frames of the room before any speech."""
        self._peak, self._open_for = self._floor, _HANGOVER

    def levels(self) -> tuple[float, ...]:
        """The frame against the floor, the peak and the frame before, the usual
        level and full scale; and the peak's height."""
        return (
            min(self._last - self._floor, 50.0) / 20,
            max(self._last - self._peak, -50.0) / 20,
            max(min(self._step, 20.0), -20.0) / 10,
            max(min(self._last - self._usual, 40.0), -40.0) / 15,
            self._last / 20,
            min(self._peak - self._floor, 50.0) / 20,
        )
