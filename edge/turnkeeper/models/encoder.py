"""The pretrained speech encoder, which describes the last seconds before a pause."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from turnkeeper.runtime import board_threads, session
from turnkeeper.units import FRAME, Samples, Vector

WINDOW_FRAMES = 80  # 2.56 s
SHORTEST = 30 * FRAME  # a shorter turn is padded on the left to this
_FFT, HOP = 400, 160  # Whisper's 25 ms windows, 10 ms apart
GROUP = 8  # windows: the network halves their number three times
_TAPER = np.hanning(_FFT + 1)[:-1].astype(np.float32)
_LEVEL = 0.1  # RMS


def spectrogram(audio: Samples) -> Vector:
    """Power at a fixed level. The last window ends with the audio, and they come in `GROUP`s."""
    hops = max(len(audio), SHORTEST) // (GROUP * HOP) * GROUP
    padded = np.zeros((hops - 1) * HOP + _FFT, np.float32)
    audio = audio[-len(padded) :]
    padded[-len(audio) :] = audio * (_LEVEL / (np.sqrt(audio.dot(audio) / len(audio)) + 1e-7))
    spectrum = np.fft.rfft(sliding_window_view(padded, _FFT)[::HOP] * _TAPER)
    power: Vector = (spectrum.real**2 + spectrum.imag**2).astype(np.float32, copy=False)
    return power


class Encoded(NamedTuple):
    features: Vector  # the scorers' `encoder_*` columns; without a projection, the raw features
    speech: float | None = None  # from the sound judge, if there is one: over 0 for speech
    acknowledgement: float = 0.0  # from the same: over 0 if it is only "mm-hm", "yeah" or "okay"


class Encoder:
    def __init__(
        self, network: bytes | Path, projection: bytes | None = None, judge: bytes | None = None
    ) -> None:
        self._network = session(network, threads=board_threads())
        self._projection = session(projection) if projection else None
        self._judge = session(judge) if judge else None
        self.width: int = (self._projection or self._network).get_outputs()[0].shape[-1]

    def __call__(self, audio: Samples) -> Encoded:
        raw = {"features": self._network.run(None, {"power": spectrogram(audio)})[0]}
        features = self._projection.run(None, raw)[0] if self._projection else raw["features"]
        judged = self._judge.run(None, raw)[0][0].tolist() if self._judge else ()
        return Encoded(features[0], *judged)
