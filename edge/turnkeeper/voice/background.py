"""Discounts a television once a person speaks over it."""

from collections import deque

from turnkeeper.units import frames

_STEP_DB, _BACKGROUND_DB = 10.0, 5.0  # above earlier talk: a nearer person; still that talk
_FORGET_DB = 0.02  # a frame: slowly, or one soft phrase would pass for a background
_ATTACK_FRAMES = 8  # a word takes this long to reach its level
_TALK_FRAMES = frames(0.7)  # of voice make a background
_BACKGROUND_FRAMES = frames(4.0)  # it is remembered for so long after the nearer person stops


class Background:
    """When a voice rises 10 dB over talk that was already going, that talk is a background.

    `covers` then says which frames are no louder than it, so that they keep no turn open.
    """

    def __init__(self) -> None:
        self._earlier = deque([(-100.0, 0)], maxlen=_ATTACK_FRAMES)  # the peak, and `_talk`
        self._talk = 0  # recent frames of voice
        self._level, self._left = 0.0, 0

    def covers(self, level: float, voiced: bool) -> bool:
        self._talk = min(max(self._talk + (1 if voiced else -1), 0), 3 * _TALK_FRAMES)
        self._earlier.append((max(level, self._earlier[-1][0] - _FORGET_DB), self._talk))
        earlier_peak, earlier_talk = self._earlier[0]
        if self._left <= 0 and earlier_talk >= _TALK_FRAMES and level > earlier_peak + _STEP_DB:
            self._level, self._left = earlier_peak, 1
        if self._left > 0:
            self._left = _BACKGROUND_FRAMES if level > self._level + _STEP_DB else self._left - 1
        return self._left > 0 and level < self._level + _BACKGROUND_DB
