"""The app's bid for the floor: importance becomes an onset delay (Selfridge and Heeman §3).

The delay runs from the end of the last speech, whoever's it was. The bid wins if it passes in
silence, and loses if the person starts a turn first.
"""

from dataclasses import dataclass

from turnkeeper.engine.follower import Follower
from turnkeeper.engine.machine import Signal, State
from turnkeeper.events import FloorLost, FloorWon
from turnkeeper.features.prosody import HOLD_SECONDS
from turnkeeper.features.ring import FrameRing
from turnkeeper.units import frames

# The paper's scale of bids, 0 to 1, in seconds. A sure speaker (0.35) then starts after 0.5 s and
# an unsure one (0.65) after 1 s, and the lowest level waits for a real lull.
SCALE_SECONDS = 1.5
LEVELS = {"lowest": 0.1, "low": 0.3, "middle": 0.5, "high": 0.7, "highest": 0.9}  # mid-fifths
_PRESSING = LEVELS["high"]  # from this importance, a bid does not wait out the listening threshold
_BYSTANDER_FRAMES = frames(0.7)  # speech that opens no turn is not judged, so a timer must do


@dataclass(frozen=True, slots=True)
class _Bid:
    importance: float
    during: int | None  # the turn in which the person was speaking when it was placed


class Bids:
    """At most one bid stands, and each ends in one `floor_won` or one `floor_lost`."""

    def __init__(self, follower: Follower, ring: FrameRing) -> None:
        self._follower, self._ring = follower, ring
        self.standing: _Bid | None = None

    def place(self, importance: str | float | None) -> None:
        """The bid that this replaces loses. So does one that `None` withdraws."""
        self.lose()
        if importance == "emergency":
            self._follower.emit(FloorWon)
        elif importance is not None:
            value = LEVELS[importance] if isinstance(importance, str) else importance
            self.standing = _Bid(value, self._spoken_turn())

    def lose(self) -> None:
        if self.standing:
            self.standing = None
            self._follower.emit(FloorLost)

    def step(self, may_win: bool) -> None:
        """No bid may win while the device speaks, or while we could not hear a person."""
        if not self.standing:
            return
        if self._spoken_turn() not in (None, self.standing.during):
            self.lose()
        elif may_win and self._wins(self.standing.importance):
            self.standing = None
            if self._follower.state is State.RESPONDING:
                self._follower.signal(Signal.STOP, "take_floor")
            self._follower.emit(FloorWon)

    def _wins(self, importance: float) -> bool:
        follower, now = self._follower, self._ring.count
        free_since = follower.free_since or 0
        if now - free_since < frames(SCALE_SECONDS * (1 - importance)):
            return False
        if follower.ignores_voice:
            recent = range(max(now - _BYSTANDER_FRAMES, free_since), now)
            return not any(map(self._ring.voiced, recent))
        if follower.voice_starting:
            return False
        if follower.state is State.RESPONDING:
            return importance >= _PRESSING and now - free_since > frames(HOLD_SECONDS)
        return follower.state in (State.IDLE, State.WAITING, State.WAITING_ON)

    def _spoken_turn(self) -> int | None:
        return self._follower.number if self._follower.has_speech else None
