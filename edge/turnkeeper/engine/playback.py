"""The device's own speech, as a table like that of `machine.py`. A cue with no row is ignored."""

from enum import Enum, auto


class Playback(Enum):
    QUIET = auto()
    BACKCHANNEL = auto()  # an "mm-hm", which leaves the floor with the person
    SPEAKING = auto()


class Cue(Enum):
    SPEECH = auto()  # `speaking_started`
    BACKCHANNEL = auto()  # the same, marked as a backchannel
    DONE = auto()  # `speaking_done`
    INTERRUPTED = auto()


class Effect(Enum):
    TAKE_OVER = auto()  # without echo cancellation, a standing `respond` becomes final
    FREE_FLOOR = auto()
    INTERRUPT = auto()


PLAYBACK_TABLE: dict[tuple[Playback, Cue], tuple[Playback, tuple[Effect, ...]]] = {
    **{(state, Cue.SPEECH): (Playback.SPEAKING, (Effect.TAKE_OVER,)) for state in Playback},
    **{(state, Cue.BACKCHANNEL): (Playback.BACKCHANNEL, ()) for state in Playback},
    (Playback.BACKCHANNEL, Cue.DONE): (Playback.QUIET, ()),
    (Playback.SPEAKING, Cue.DONE): (Playback.QUIET, (Effect.FREE_FLOOR,)),
    (Playback.SPEAKING, Cue.INTERRUPTED): (Playback.QUIET, (Effect.INTERRUPT,)),
}
