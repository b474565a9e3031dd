"""What the engine leans on. Replay, training and the live runner each supply their own."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Protocol, TypeAlias, TypeVar

from turnkeeper.features.row import Row
from turnkeeper.models.encoder import Encoded
from turnkeeper.models.scorers import Score
from turnkeeper.units import Samples
from turnkeeper.voice.verdict import Output, Voice
from turnkeeper.words.domain.spoken import spoken
from turnkeeper.words.heard import Heard, Speech
from turnkeeper.words.reading import Passage, Reading

Question = TypeVar("Question")
Result = TypeVar("Result")

# A slow stage is asked at one frame, and its answer is called for `LAG_FRAMES` later.
# `None` means "missing": the stage was late, or is shed.
Answer: TypeAlias = Callable[[], Result | None]
SlowStage: TypeAlias = Callable[[Question], Answer[Result]]


class Wait(Enum):
    """How long the live runner waits for a reading."""

    BRIEFLY = auto()  # as long as this frame allows; it will be called for again
    LAST = auto()  # the same, and it is then missing
    FULLY = auto()  # for the rest of its budget, because the turn cannot end without it


# The reader's answer is called for `Passage.lag` frames later. A reader that is shed gives none.
Pending: TypeAlias = Callable[[Wait], Reading | None]
ReaderStage: TypeAlias = Callable[[Passage], Pending | None]


class FloorStage(Protocol):
    def start(self) -> None: ...

    def hear(self, heard: Heard, seconds: float, pause: float, pauses: Sequence[float]) -> bool: ...


@dataclass(frozen=True, slots=True)
class Stages:
    voice: Callable[[Samples, float, Output], Voice]  # the number is the frame's level in dB
    score: Callable[[Row], Score | None]
    words: SlowStage[Speech, Heard] | None = None
    encoder: SlowStage[Samples, Encoded] | None = None
    floor: FloorStage | None = None
    forget_voice: Callable[[], None] = lambda: None  # the next speaker is not the last one
    reader: ReaderStage | None = None
    sentence: Callable[[Sequence[str]], float | None] = lambda words: None  # odds of an end
    # The app's own transcript, and the slot that it has asked for.
    understand: Callable[[str, str | None], Heard] = lambda text, slot: Heard(spoken(text))
    has_domain: bool = False


def waited(work: Callable[[Question], Result]) -> Callable[[Question], Callable[..., Result]]:
    """A slow stage as replay runs it: the work is done when asked, and is never missing."""

    def ask(question: Question) -> Callable[..., Result]:
        result = work(question)
        return lambda *_: result

    return ask
