"""What voice activity is told of a frame, and what it makes of it."""

from enum import Enum, IntEnum, auto


class Output(Enum):
    """What the device itself is playing."""

    NONE = auto()
    AUDIBLE = auto()  # the microphone hears it
    CANCELLED = auto()  # the microphone hears at most the remains of its echo


class Voice(IntEnum):
    """From least to most like a person. Within one run of voice it gets no less sure."""

    SILENT = auto()
    DISTANT = auto()  # speech, but of a television or another room
    STIRRING = auto()  # not speech yet, but it sounds as if they are about to go on
    DOUBTFUL = auto()  # enough to carry speech on, but not to open a turn
    LIKELY = auto()  # enough to open one, though some coughs and barks get this far
    HUMMING = auto()  # a voice with the mouth closed
    SPEAKING = auto()

    @property
    def voiced(self) -> bool:
        return self >= Voice.DOUBTFUL
