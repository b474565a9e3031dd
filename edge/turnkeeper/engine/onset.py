"""Says when a run of voiced frames has become speech."""

from turnkeeper.units import frames
from turnkeeper.voice.verdict import Voice

DOUBT_FRAMES = frames(0.5)  # of doubtful voice still belong to the word that settles the doubt
ONSET_FRAMES = 3  # of voice in a row start or resume speech; a click is shorter
_CARRY_OVER_FRAMES = 9  # voice that runs on from the wake word must last this


class Onset:
    def __init__(self) -> None:
        self.start: int | None = None  # the first frame of the present run of voice
        self._needed = ONSET_FRAMES

    def hear(self, index: int, voice: Voice, least: Voice) -> bool:
        """Whether the run is speech, with frame `index`. It must become at `least` so sure."""
        if not voice.voiced:
            self.restart()
            return False
        if self.start is None:
            self.start = index
        if voice < least:
            self.start = max(self.start, index - DOUBT_FRAMES)
            return False
        return index + 1 - self.start >= self._needed

    def restart(self, carried_over: bool = False) -> None:
        """Voice that is `carried_over` from before this moment is probably the end of a word."""
        self.start, self._needed = None, _CARRY_OVER_FRAMES if carried_over else ONSET_FRAMES
