"""The device's own speech, as a table like that of `machine.py`. A cue with no row is ignored."""

from enum import Enum, auto


class Playback(Enum):
    QUIET = auto()
    BACKCHANNEL = auto()  # an "mm-hm", which leaves the floor with the person
    SPEAKING = auto()
    FADING = auto()  # the app says that it is done, but the sound card and the room go on


class Cue(Enum):
    SPEECH = auto()  # `speaking_started`
    BACKCHANNEL = auto()  # the same, marked as a backchannel
    DONE = auto()  # `speaking_done`
    FADED = auto()
    INTERRUPTED = auto()


class Effect(Enum):
    TAKE_OVER = auto()  # without echo cancellation, a standing `respond` becomes final
    FREE_FLOOR = auto()
    HEAR_AFRESH = auto()  # our voice is far louder at the microphone than the next one will be
    INTERRUPT = auto()


PLAYBACK_TABLE: dict[tuple[Playback, Cue], tuple[Playback, tuple[Effect, ...]]] = {
    **{(state, Cue.SPEECH): (Playback.SPEAKING, (Effect.TAKE_OVER,)) for state in Playback},
    **{(state, Cue.BACKCHANNEL): (Playback.BACKCHANNEL, ()) for state in Playback},
    (Playback.BACKCHANNEL, Cue.DONE): (Playback.FADING, ()),
    (Playback.SPEAKING, Cue.DONE): (Playback.FADING, (Effect.FREE_FLOOR,)),
    (Playback.SPEAKING, Cue.INTERRUPTED): (Playback.QUIET, (Effect.INTERRUPT,)),
    (Playback.FADING, Cue.FADED): (Playback.QUIET, (Effect.HEAR_AFRESH,)),
}
