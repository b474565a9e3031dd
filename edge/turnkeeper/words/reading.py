"""What the engine asks the reader, and what it gets back."""

from dataclasses import dataclass, field
from typing import NamedTuple

from turnkeeper.units import FRAME, LAG_FRAMES, Samples
from turnkeeper.words.heard import Heard

# The reader's time grows with the audio. At this rate a turn of 4 s gets 0.32 s, and a projected
# Raspberry Pi 4 keeps up.
_FRAMES_A_LAG_FRAME = 18
_DEARER = 140  # frames past this count double: every token attends to all of them


class Ending(NamedTuple):
    """The reader's log odds of each kind of token after the last word."""

    full_stop: float = 0.0  # or "!"
    question_mark: float = 0.0
    comma: float = 0.0  # or a dash, a colon or "..."
    end: float = 0.0  # of the text, with no mark
    word: float = 0.0


@dataclass(frozen=True, slots=True)
class Reading:
    """`heard` is of the whole turn so far. The rest is of its newest passage, read freely."""

    heard: Heard = field(default_factory=Heard)
    ending: Ending = field(default_factory=Ending)
    confidence: float = 0.0  # mean log probability of a token: about -0.8 for another language
    wordless: float = 0.0  # log odds that there are no words at all: high for a bark or music
    written: str = ""  # with its capitals and punctuation


@dataclass(frozen=True, slots=True, eq=False)
class Passage:
    """Speech with about 0.15 s on each side. `Passage(audio)` reads any sound by itself."""

    audio: Samples = field(repr=False)
    before: Heard = field(default_factory=Heard)  # the settled part of the turn, which it follows
    draft: str = ""  # how the passage's beginning was last written
    guess: Heard = field(default_factory=Heard)  # the recogniser's, of the whole turn
    expected: str | None = None  # the slot that the app has asked for
    cut_off: bool = False  # we are taking the floor: what follows a whole sentence is ignored

    @property
    def lag(self) -> int:
        """Frames from the question to its answer: 3 for one word, and 10 for 4 s."""
        length = len(self.audio) // FRAME
        return LAG_FRAMES + (length + max(length - _DEARER, 0)) // _FRAMES_A_LAG_FRAME
