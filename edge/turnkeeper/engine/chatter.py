"""Talk that was already going when `listen` came, such as a television's, is not the request."""

from typing import Self

from turnkeeper.features.ring import FrameRing
from turnkeeper.units import frames

_LEAST, _MOST = frames(2.5), frames(6.0)  # of the past are looked at: a wake word is shorter
_TALK_SHARE = 0.4  # of those frames are voiced
_WAKE_WORD = frames(1.3)  # so much of the end may be the person's, and says nothing of the level
_NEARER_DB = 7.0  # over the talk's loudest frame
_STOPPED = frames(1.3)  # a television is seldom silent for so long


class Chatter:
    """Voice no louder than that talk opens no turn. But if it then stops, it was a person's."""

    def __init__(self, ring: FrameRing, loudest: float, start: int) -> None:
        self._ring, self._loudest, self.start = ring, loudest, start
        self._last: int | None = None  # the newest frame of voice since `start`

    @classmethod
    def before(cls, ring: FrameRing, start: int, earliest: int) -> Self | None:
        """The talk up to frame `start`, since frame `earliest` or its last real lull."""
        voiced: list[int] = []
        for index in range(start - 1, max(start - _MOST, earliest, ring.oldest) - 1, -1):
            if (voiced[-1] if voiced else start) - index > _STOPPED:
                break
            if ring.voiced(index):
                voiced.append(index)
        span = start - voiced[-1] if voiced else 0
        if span < _LEAST or len(voiced) < _TALK_SHARE * span:
            return None
        return cls(ring, max(ring.level(at) for at in voiced if at < start - _WAKE_WORD), start)

    def covers(self, index: int) -> bool:
        """Of a frame with voice."""
        self._last = index
        return self._ring.level(index) < self._loudest + _NEARER_DB

    @property
    def stopped(self) -> bool:
        return self._last is not None and self._ring.count - self._last > _STOPPED
