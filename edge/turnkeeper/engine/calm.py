"""How many frames may gather before the engine needs them, with no event the later for it.

A wake-up finds cold caches, and costs several times the work that it does. Nothing here changes
a decision: it only looks ahead to the first frame at which an answer is due, a timer may fire,
or a new voice has lasted long enough to count.
"""

from math import ceil

from turnkeeper.engine.machine import BETWEEN_TURNS, State
from turnkeeper.engine.onset import ONSET_FRAMES
from turnkeeper.engine.timing import BACKCHANNEL_AFTER
from turnkeeper.engine.turn import Turn
from turnkeeper.units import FRAME_SECONDS


def calm_frames(state: State, turn: Turn, now: int, longest: int, voice_starting: bool) -> int:
    """Counting that first frame, and at least 1. A turn's speech may last `longest` frames."""
    frames = [1 if voice_starting and state is not State.SPEECH else ONSET_FRAMES]
    if turn.chatter:
        return 1
    if state in (State.WAITING, State.WAITING_ON):
        frames.append(turn.timeout - turn.waited)
    elif state not in BETWEEN_TURNS:
        frames += (due - now for due in (*turn.dues, turn.start + longest))
    if (pause := turn.pause) and (decision := pause.decision):
        if state is State.RESPONDING:
            wait = min(decision.waits.listening, decision.stirred.listening)
        else:
            wait = min(decision.waits.action, decision.stirred.action, BACKCHANNEL_AFTER)
        frames.append(ceil(wait / FRAME_SECONDS - 0.5) - pause.silence)
    return max(min(frames), 1)
