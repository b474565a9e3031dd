"""Judges a sound before it may count: over the device's speech, and in a pause of a turn.

A cough must not stop the device or take back a `respond`, and neither must an "mm-hm" stop the
device. So such a sound is first shown to the encoder and the reader, where the stream has them.
"""

from dataclasses import dataclass

from turnkeeper.engine.readings import LEAD_FRAMES
from turnkeeper.engine.stages import Answer, Pending, Stages, Wait
from turnkeeper.engine.transcript import PRE_ROLL_FRAMES
from turnkeeper.features.lexical import acknowledges
from turnkeeper.features.ring import FrameRing
from turnkeeper.models.encoder import Encoded
from turnkeeper.models.thresholds import Rules
from turnkeeper.units import LAG_FRAMES, frames
from turnkeeper.voice.verdict import Voice
from turnkeeper.words.reading import Passage

_BREAK_FRAMES = 5  # a longer silence ends the sound
_LEAST_FRAMES = 3  # of voice: a click is shorter
_LEAST_DOUBTFUL = 5  # frames of it over the device: a slip of its echo is shorter
_OVER_FRAMES = 2  # of silence, after which a short sound is judged at once
_FIRST_FRAMES = 10  # a sound that goes on is first judged at this age, 0.32 s
_LONGEST_STEP = 16  # frames from one judgement of a long sound to the next
_HEARD_FRAMES = frames(1.2)  # of its end are judged
_LONGEST_HUM = frames(1.5)  # no acknowledgement goes on for so long, whatever it is like
_CARRIED = 0.5  # of one judgement that it is an acknowledgement, into the next
_HUM_SHARE = 0.35  # of its frames make it one, where there is no judge


@dataclass(slots=True)
class _Question:
    due: int  # frame
    encoder: Answer[Encoded] | None
    reader: Pending | None


class Sounds:
    """Follows one sound at a time, from the frame `start`."""

    def __init__(self, ring: FrameRing, stages: Stages, rules: Rules) -> None:
        self._ring, self._stages, self._rules = ring, stages, rules
        self.start = self._last = self._judged = 0  # frames: its last voiced one, and last judged
        self._voiced = self._hummed = 0  # how many of its frames were
        self._likely = False
        self._refused = False  # the judge has heard no speech in it once
        self._acknowledgement = 0.0  # how much like one it was, when last judged
        self._question: _Question | None = None

    @property
    def unsettled(self) -> bool:
        """There is a sound that may yet prove to be speech, and has never been turned down."""
        recent = self._voiced >= _LEAST_FRAMES or self._last == self._ring.count - 1
        return bool(self._voiced) and recent and (self._judged < self.start or bool(self._question))

    @property
    def under_way(self) -> bool:
        return bool(self._voiced)

    def forget(self) -> None:
        self._voiced, self._question = 0, None

    def hear(self, interrupting: bool = False, asked_yes_no: bool = False) -> bool:
        """Whether the sound is speech, as of the newest frame. To be `interrupting` the device,
        it must be more than an acknowledgement, unless that answers a question."""
        self._follow(self._ring.count - 1)
        if (question := self._question) and self._ring.count >= question.due:
            self._question = None
            if (
                self._interrupts(question, asked_yes_no)
                if interrupting
                else self._is_speech(question)
            ):
                self.forget()
                return True
        if not question and self._worth_asking(interrupting):
            self._ask(read=interrupting and not asked_yes_no)
        return False

    def _follow(self, index: int) -> None:
        voice = self._ring.voice(index)
        if index - self._last > _BREAK_FRAMES and not self._question:
            self.forget()
        if voice.voiced:
            if not self._voiced:
                self.start, self._judged, self._hummed, self._likely = index, -1, 0, False
                self._acknowledgement, self._refused = 0.0, False
            self._last, self._voiced = index, self._voiced + 1
            self._hummed += voice is Voice.HUMMING
            self._likely |= voice >= Voice.LIKELY

    def _worth_asking(self, interrupting: bool) -> bool:
        if self._voiced < _LEAST_FRAMES or self._last <= self._judged:
            return False
        if interrupting and not self._likely and self._voiced < _LEAST_DOUBTFUL:
            return False
        newest, step = self._ring.count - 1, min((self._judged - self.start) // 2, _LONGEST_STEP)
        due = self.start + _FIRST_FRAMES - 1 if self._judged < self.start else self._judged + step
        return newest >= due or newest - self._last >= _OVER_FRAMES

    def _ask(self, read: bool) -> None:
        ring, stages = self._ring, self._stages
        first = max(self.start, self._last - _HEARD_FRAMES)
        self._judged, question = self._last, _Question(ring.count + LAG_FRAMES, None, None)
        if stages.encoder:
            stop = min(self._last + 2, ring.count)
            question.encoder = stages.encoder(ring.audio(first - PRE_ROLL_FRAMES, stop))
        over = ring.count - 1 - self._last >= _OVER_FRAMES  # half a word is misread
        if stages.reader and read and over and self._last - self.start < _LONGEST_HUM:
            passage = Passage(ring.audio(first - LEAD_FRAMES, ring.count))
            question.reader, question.due = stages.reader(passage), ring.count + passage.lag
        self._question = question

    def _is_speech(self, question: _Question) -> bool:
        encoded = question.encoder() if question.encoder else None
        if encoded is None or encoded.speech is None:
            return self._likely or self._voiced >= _FIRST_FRAMES
        return encoded.speech > 0

    def _interrupts(self, question: _Question, asked_yes_no: bool) -> bool:
        rules, encoded = self._rules, question.encoder() if question.encoder else None
        reading = question.reader(Wait.LAST) if question.reader else None
        if encoded is None or encoded.speech is None:
            speech, acknowledgement = self._likely, self._hummed / max(self._voiced, 1) - _HUM_SHARE
        else:
            # Music is judged again and again, and would pass the lower bar sooner or later.
            doubted = self._refused or not self._likely
            speech = encoded.speech > (rules.surely_speech if doubted else rules.likely_speech)
            self._refused |= encoded.speech <= rules.likely_speech
            acknowledgement = encoded.acknowledgement - rules.acknowledgement
        if asked_yes_no or self._last - self.start >= _LONGEST_HUM:
            return speech
        if reading and reading.heard.words:  # in doubt, the reader writes "yeah" for anything
            say = rules.read_word(reading.confidence)
            acknowledgement += say if acknowledges(reading.heard.words) else -say
        earlier, self._acknowledgement = self._acknowledgement, max(acknowledgement, 0)
        return speech and acknowledgement + _CARRIED * earlier <= 0
