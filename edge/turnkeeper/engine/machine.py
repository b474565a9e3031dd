"""The turn-taking state machine of Zhao §3, as a table.

A signal that a state has no row for is ignored. The event laws can be read off the rows: every
way into RESPONDING emits `respond`, and every way out emits `cancel` or a complete `turn_end`.
"""

from enum import Enum, auto


class State(Enum):
    IDLE = auto()  # no turn is open
    WAITING = auto()  # `listen` opened a turn; nobody has spoken yet
    WAITING_ON = auto()  # the same, after a sound that proved not to be speech
    SPEECH = auto()
    PAUSE = auto()  # silent, before the action threshold
    RESPONDING = auto()  # silent, past the action threshold: a `respond` stands
    TRAILING = auto()  # we took the floor; the rest of that speech is ignored


SPOKEN = (State.SPEECH, State.PAUSE, State.RESPONDING)  # the open turn has speech
BETWEEN_TURNS = (State.IDLE, State.TRAILING)


class Signal(Enum):
    LISTEN = auto()
    VOICE = auto()
    SILENCE = auto()
    ACTION = auto()  # the action threshold passed
    LISTENED = auto()  # the listening threshold, or the timeout for speech, passed
    NOISE = auto()  # what opened the turn was not speech
    NOISE_AFTER_LISTEN = auto()
    NEW_SLOTS = auto()
    TAKE_FLOOR = auto()
    STOP = auto()  # listening ends early; a standing `respond` holds
    ABORT = auto()  # the turn is void, whatever was said


class Act(Enum):
    OPEN = auto()
    SPEECH_START = auto()
    START_OVER = auto()  # forget the turn's speech so far
    BEGIN = auto()  # its first stretch of speech
    PAUSE = auto()
    RESUME = auto()
    RESPOND = auto()
    CANCEL = auto()
    COMPLETE = auto()  # turn_end, complete
    CUT_SHORT = auto()  # turn_end, not complete


TABLE: dict[tuple[State, Signal], tuple[State, tuple[Act, ...]]] = {
    (State.IDLE, Signal.LISTEN): (State.WAITING, (Act.OPEN,)),
    (State.IDLE, Signal.VOICE): (State.SPEECH, (Act.OPEN, Act.SPEECH_START, Act.BEGIN)),
    (State.WAITING, Signal.VOICE): (State.SPEECH, (Act.SPEECH_START, Act.BEGIN)),
    (State.WAITING, Signal.LISTENED): (State.IDLE, (Act.CUT_SHORT,)),
    (State.WAITING, Signal.STOP): (State.IDLE, (Act.CUT_SHORT,)),
    (State.WAITING, Signal.ABORT): (State.IDLE, (Act.CUT_SHORT,)),
    (State.WAITING_ON, Signal.VOICE): (State.SPEECH, (Act.BEGIN,)),
    (State.WAITING_ON, Signal.LISTENED): (State.IDLE, (Act.CUT_SHORT,)),
    (State.WAITING_ON, Signal.STOP): (State.IDLE, (Act.CUT_SHORT,)),
    (State.WAITING_ON, Signal.ABORT): (State.IDLE, (Act.CUT_SHORT,)),
    (State.SPEECH, Signal.SILENCE): (State.PAUSE, (Act.PAUSE,)),
    (State.SPEECH, Signal.TAKE_FLOOR): (State.TRAILING, (Act.RESPOND, Act.COMPLETE)),
    (State.SPEECH, Signal.STOP): (State.IDLE, (Act.CUT_SHORT,)),
    (State.SPEECH, Signal.ABORT): (State.IDLE, (Act.CUT_SHORT,)),
    (State.PAUSE, Signal.VOICE): (State.SPEECH, (Act.RESUME,)),
    (State.PAUSE, Signal.ACTION): (State.RESPONDING, (Act.RESPOND,)),
    (State.PAUSE, Signal.NOISE): (State.IDLE, (Act.CUT_SHORT,)),
    (State.PAUSE, Signal.NOISE_AFTER_LISTEN): (State.WAITING_ON, (Act.START_OVER,)),
    (State.PAUSE, Signal.TAKE_FLOOR): (State.TRAILING, (Act.RESPOND, Act.COMPLETE)),
    (State.PAUSE, Signal.STOP): (State.IDLE, (Act.CUT_SHORT,)),
    (State.PAUSE, Signal.ABORT): (State.IDLE, (Act.CUT_SHORT,)),
    (State.RESPONDING, Signal.VOICE): (State.SPEECH, (Act.CANCEL, Act.RESUME)),
    (State.RESPONDING, Signal.NEW_SLOTS): (State.PAUSE, (Act.CANCEL,)),
    (State.RESPONDING, Signal.LISTENED): (State.IDLE, (Act.COMPLETE,)),
    (State.RESPONDING, Signal.TAKE_FLOOR): (State.TRAILING, (Act.COMPLETE,)),
    (State.RESPONDING, Signal.STOP): (State.IDLE, (Act.COMPLETE,)),
    (State.RESPONDING, Signal.ABORT): (State.IDLE, (Act.CANCEL, Act.CUT_SHORT)),
    (State.TRAILING, Signal.LISTENED): (State.IDLE, ()),
    (State.TRAILING, Signal.ABORT): (State.IDLE, ()),
}
