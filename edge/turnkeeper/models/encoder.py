"""The pretrained speech encoder, which describes the last seconds before a pause."""

from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from turnkeeper.runtime import session
from turnkeeper.units import FRAME, Samples, Vector

WINDOW_FRAMES = 80  # 2.56 s
_SHORTEST = 30 * FRAME  # a shorter turn is padded on the left to this
_FFT, _HOP = 400, 160  # Whisper's 25 ms windows, 10 ms apart
_GROUP = 8  # windows: the network halves their number three times
_TAPER = np.hanning(_FFT + 1)[:-1].astype(np.float32)
_LEVEL = 0.1  # RMS


def spectrogram(audio: Samples) -> Vector:
    """Power at a fixed level. The last window ends with the audio, and they come in `_GROUP`s."""
    hops = max(len(audio), _SHORTEST) // (_GROUP * _HOP) * _GROUP
    padded = np.zeros((hops - 1) * _HOP + _FFT, np.float32)
    audio = audio[-len(padded) :]
    padded[-len(audio) :] = audio * (_LEVEL / (np.sqrt(audio.dot(audio) / len(audio)) + 1e-7))
    spectrum = np.fft.rfft(sliding_window_view(padded, _FFT)[::_HOP] * _TAPER)
    power: Vector = (spectrum.real**2 + spectrum.imag**2).astype(np.float32, copy=False)
    return power


class Encoder:
    """Audio in, the scorers' `encoder_*` columns out. Without a projection, the raw features."""

    def __init__(self, network: bytes | Path, projection: bytes | None) -> None:
        self._network = session(network)
        self._projection = session(projection) if projection else None
        self.width: int = (self._projection or self._network).get_outputs()[0].shape[-1]

    def __call__(self, audio: Samples) -> Vector:
        features = self._network.run(None, {"power": spectrogram(audio)})[0]
        if self._projection:
            features = self._projection.run(None, {"features": features})[0]
        vector: Vector = features[0]
        return vector
