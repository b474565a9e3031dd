"""What voice activity makes of one frame."""

from enum import Enum, auto


class Voice(Enum):
    SILENT = auto()
    STIRRING = auto()  # not speech yet, but it sounds as if they are about to go on
    DOUBTFUL = auto()  # speech inside a turn, but not yet clear enough to open one
    SPEAKING = auto()

    @property
    def voiced(self) -> bool:
        return self is Voice.SPEAKING or self is Voice.DOUBTFUL
