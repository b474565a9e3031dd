"""A small recurrent network that says whether a sound over the device's speech means "stop"."""

import numpy as np

from turnkeeper.features.overlap import describe
from turnkeeper.runtime import Session
from turnkeeper.units import Samples


class Overlap:
    """Follows one sound, from just before it starts."""

    def __init__(self, network: Session) -> None:
        self._network, self._peak = network, -np.inf
        self._state = np.zeros(network.get_inputs()[1].shape, np.float32)

    def hear(self, audio: Samples) -> float:
        """Log odds of an interruption. `audio` is new frames, after the one that came before."""
        rows, self._peak = describe(audio, self._peak)
        odds, self._state = self._network.run(None, {"rows": rows, "state": self._state})
        return float(odds.item())
