"""The encoder remembers some of the pauses that it learns from, so some speakers are kept back.
Their pauses show how sure the models may be of a stranger's."""

import numpy as np

_ONE_IN = 6


def is_heard(groups: np.ndarray) -> np.ndarray:
    return np.asarray(groups % _ONE_IN != 0)
