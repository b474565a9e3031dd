"""One pause of a turn: what was asked as it began, and what was decided."""

from dataclasses import dataclass

from turnkeeper.engine.stages import Answer
from turnkeeper.features.row import Row
from turnkeeper.models.encoder import Encoded
from turnkeeper.models.scorers import Score
from turnkeeper.models.thresholds import Waits
from turnkeeper.units import Vector, seconds
from turnkeeper.words.reading import Reading


@dataclass(slots=True)
class Question:
    """What was measured and asked as a pause began."""

    due: int  # frame
    sound: Vector
    encoder: Answer[Encoded] | None


@dataclass(frozen=True, slots=True)
class Decision:
    """Why a pause got its thresholds."""

    row: Row
    score: Score | None  # none when every model was shed
    evidence: float  # the score's, plus what the context adds
    waits: Waits
    stirred: Waits  # these hold instead while the person sounds about to go on


@dataclass(slots=True)
class Pause:
    """An observer is shown each pause once it has a decision, and may keep it."""

    turn: int
    start: int  # its first silent frame
    resumed: float | None = None  # seconds: when the person went on, if they did
    silence: int = 0  # frames of it that count: the timers stand still while the engine is deaf
    question: Question | None = None
    decision: Decision | None = None
    reading: Reading | None = None  # of the speech before it, once that has come
    noise: bool = False  # the sound judge heard no speech before it

    @property
    def began(self) -> float:
        return seconds(self.start)
