"""Puts the room's noise in place of the remains of an echo, unless someone speaks over them.

Those remains are speech, and voice activity hears them however far they are turned down.
"""

import numpy as np

from turnkeeper.audio.echo.room_filter import RoomFilter, power
from turnkeeper.units import FRAME, RATE, Samples, frames

BAND_EDGES = np.array([100, 300, 550, 900, 1400, 2200, 3600]) * FRAME // RATE  # from Hz
MARGIN_DB = 10.0  # over the usual leak, and over the noise: someone else is speaking
RESIDUAL_DB = -6.0  # and over this much of the filter's expected residual, on its longer window
SHARE = 0.3  # of a frame's power that must lie in such bands
MOST_COHERENCE = 0.4  # with the estimate; past it the sound is the device's, at a new gain or delay
HOLD_FRAMES = frames(0.2)  # the gate stays open between a person's syllables
EARNED_FRAMES = 2  # of that hold for each frame of theirs, so that one slip lets little through
FIRST_LEAK_DB, LEAST_LEAK_DB = -10.0, -30.0  # the filter is never trusted completely
LEAK_STEP = 0.1  # of the way to what a frame shows, within these limits:
LEAK_LIMIT_DB, TALKING_RISE_DB = 0.5, 0.15  # a frame; slower while open, or it learns the person
CLEAR_DB = 15.0  # a fainter echo, against the noise, cannot show how much of it leaks
ECHO_FALL_DB = 0.7  # a frame: the remains outlast the echo, by the tail that the filter misses
NOISE_RISE_DB = 0.05  # a frame
_TAPER = np.hanning(FRAME).astype(np.float32)
_TAPER_POWER = 3 / 8
_WIDTHS = np.diff(BAND_EDGES, append=FRAME // 2 + 1)  # bins
_QUIETEST_DB = -90.0  # digital silence says nothing about the room


class EchoGate:
    """Learns, band by band, how much of the echo usually leaks through the room filter."""

    def __init__(self) -> None:
        self._echo = np.full(len(BAND_EDGES), _QUIETEST_DB)
        self._leak = np.full(len(BAND_EDGES), FIRST_LEAK_DB)
        self._noise = np.full(len(BAND_EDGES), np.inf)
        self._open_for = 0
        self._random = np.random.default_rng(0)

    def idle(self, frame: Samples) -> Samples:
        """Nothing is being played."""
        self._noise = np.minimum(_decibels(_bands(frame)), self._noise + NOISE_RISE_DB)
        return frame

    def apply(self, frame: Samples, rest: Samples, estimate: Samples, room: RoomFilter) -> Samples:
        """`frame` is what AEC3 made of `rest`, which `room` left after its `estimate`."""
        powers = _bands(np.array((frame, rest, estimate)))
        kept, left, echo = _decibels(powers)
        self._echo = np.maximum(echo, self._echo - ECHO_FALL_DB)
        self._noise = np.minimum(left, self._noise + NOISE_RISE_DB)
        remains = self._echo + self._leak
        residual = _decibels(np.add.reduceat(room.residual[::2], BAND_EDGES)) + RESIDUAL_DB
        foreign = kept > np.maximum(np.maximum(remains, self._noise) + MARGIN_DB, residual)
        path_changed = room.coherence > MOST_COHERENCE
        person = not path_changed and powers[0, foreign].sum() > SHARE * powers[0].sum()
        held = min(self._open_for + EARNED_FRAMES, HOLD_FRAMES) if person else self._open_for - 1
        self._open_for = 0 if path_changed else max(held, 0)

        rise = TALKING_RISE_DB if person else LEAK_LIMIT_DB
        step = (LEAK_STEP * (left - remains)).clip(-LEAK_LIMIT_DB, rise)
        step *= self._echo > self._noise + CLEAR_DB
        self._leak = np.maximum(self._leak + step, LEAST_LEAK_DB)
        return frame if self._open_for > 0 else self._room_tone()

    def _room_tone(self) -> Samples:
        """Silence would do for the engine, but would pull down every tracker of the noise floor."""
        sizes = np.sqrt(10 ** (self._noise / 10) / _WIDTHS / _TAPER_POWER).repeat(_WIDTHS)
        spectrum = np.zeros(FRAME // 2 + 1, complex)
        spectrum[BAND_EDGES[0] :] = sizes * np.exp(2j * np.pi * self._random.random(len(sizes)))
        return np.fft.irfft(spectrum).astype(np.float32)


def _bands(audio: np.ndarray) -> np.ndarray:
    return np.add.reduceat(power(np.fft.rfft(audio * _TAPER)), BAND_EDGES, axis=-1)


def _decibels(powers: np.ndarray) -> np.ndarray:
    return 10 * np.log10(powers + 10 ** (_QUIETEST_DB / 10))
