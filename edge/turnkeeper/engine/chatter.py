"""Talk that was already going when `listen` came, such as a television's, is not the request."""

from typing import Self

from turnkeeper.features.ring import FrameRing
from turnkeeper.units import frames

_LEAST, _MOST = frames(2.5), frames(6.0)  # of the past are looked at: a wake word is shorter
_TALK_SHARE = 0.4  # of those frames hold talk
_WAKE_WORD = frames(1.3)  # so much of the end may be the person's, and says nothing of the level
_NEARER_DB = 7.0  # over the talk's loudest frame
_STOPPED = frames(1.3)  # a television is seldom silent for so long


class Chatter:
    """Voice no louder than that talk opens no turn. But if it then stops, it was a person's."""

    def __init__(self, ring: FrameRing, loudest: float, start: int) -> None:
        self._ring, self._loudest, self.start = ring, loudest, start
        self._doubted = False  # some voice since `start` was taken for that talk

    @classmethod
    def before(cls, ring: FrameRing, start: int, earliest: int) -> Self | None:
        """The talk up to frame `start`, since frame `earliest` or its last real lull."""
        talk: list[int] = []
        for index in range(start - 1, max(start - _MOST, earliest, ring.oldest) - 1, -1):
            if (talk[-1] if talk else start) - index > _STOPPED:
                break
            if ring.talk(index):
                talk.append(index)
        span = start - talk[-1] if talk else 0
        if span < _LEAST or len(talk) < _TALK_SHARE * span:
            return None
        return cls(ring, max(ring.level(at) for at in talk if at < start - _WAKE_WORD), start)

    def covers(self, index: int) -> bool:
        """Of a frame with voice."""
        self._doubted = True
        return self._ring.level(index) < self._loudest + _NEARER_DB

    @property
    def stopped(self) -> bool:
        now = self._ring.count
        return self._doubted and not any(map(self._ring.talk, range(now - _STOPPED, now)))
