"""The engine's time base. Inside, time is a count of samples or frames; users see seconds."""

from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Samples: TypeAlias = NDArray[np.float32]  # 16 kHz mono, full scale at 1.0
    Vector: TypeAlias = NDArray[np.float32]
else:  # a socket client and the recogniser's process do without numpy
    Samples = Vector = Any

RATE = 16_000  # samples a second
FRAME = 512  # samples: the 32 ms window that the voice model takes
FRAME_SECONDS = FRAME / RATE
LAG_FRAMES = 3  # a slow stage's answer applies 96 ms after its question, inside the 100 ms budget
SPARE_FRAMES = LAG_FRAMES - 1  # the most that a question may be late, to save wake-ups


def frames(seconds: float) -> int:
    """The nearest whole number of frames."""
    return round(seconds / FRAME_SECONDS)


def seconds(frames: int) -> float:
    """Rounded to the millisecond, which a whole number of frames always is."""
    return round(frames * FRAME_SECONDS, 3)
