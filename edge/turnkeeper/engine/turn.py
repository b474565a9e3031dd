"""One open turn: its speech so far, its words, and the pause that it is in."""

from dataclasses import replace

import numpy as np

from turnkeeper.audio.pcm import to_pcm16
from turnkeeper.engine.chatter import Chatter
from turnkeeper.engine.context import Context
from turnkeeper.engine.pause import Pause, Question
from turnkeeper.engine.readings import LEAD_FRAMES, Readings
from turnkeeper.engine.stages import Stages
from turnkeeper.engine.transcript import LONG_BATCH, PRE_ROLL_FRAMES, SHORT_BATCH, Transcript
from turnkeeper.events import Clip
from turnkeeper.features import prosody
from turnkeeper.features.lexical import TurnWords
from turnkeeper.features.ring import FrameRing
from turnkeeper.features.row import Row
from turnkeeper.models import encoder
from turnkeeper.units import FRAME_SECONDS, LAG_FRAMES, Vector, frames, seconds
from turnkeeper.voice.verdict import Voice
from turnkeeper.words.heard import Heard, Parse
from turnkeeper.words.reading import Reading

_TOLD_FRAMES = frames(0.5)  # of further speech outdate a transcript that came before its pause
_HISS_LEAD_FRAMES = 4  # before a long first "s", which only stirs voice activity


class Turn:
    def __init__(self, number: int, ring: FrameRing, stages: Stages, earliest: int) -> None:
        """Frames before `earliest` are no part of the turn, not even as pre-roll."""
        self.number = number
        self.start = self.end = self._earliest = earliest  # frames: where its speech lies
        self.pause: Pause | None = None
        self.timeout = 0  # frames that `listen` gives the person to start
        self.chatter: Chatter | None = None  # talk that was going before that `listen`
        self.proven = False  # to be a person's speech
        self.told: str | None = None  # the app's transcript
        self._told_heard, self._told_until = Heard(), 0
        self.waited = 0  # frames that the timers have run, since it opened or was closed
        self.prosody = prosody.TurnProsody()
        self.words = TurnWords()  # the recogniser's alone
        self.expected: str | None = None  # the slot that the app has asked for
        self.shown: tuple[str, dict[str, str]] = "", {}  # the text and slots of its last partial
        self._ring, self._stages = ring, stages
        self._transcript: Transcript | None = None
        self._readings: Readings | None = None
        self._words_on_time = self._cut_off = False
        self._floor = stages.floor

    @property
    def heard(self) -> Heard:
        """The best that we have: the app's words, the reader's, or the recogniser's."""
        if self.told is not None:
            return self._told_heard
        guess = self.words.heard
        if self._cut_off and not guess.slots:
            guess = replace(guess, slots=guess.opening, parse=Parse.EXTENDABLE, missing=())
        return self._readings.best(self.end, guess) if self._readings else guess

    @property
    def text(self) -> str:
        return self.heard.text if self.told is None else self.told

    @property
    def has_domain(self) -> bool:
        return self._stages.has_domain

    @property
    def is_noise(self) -> bool:
        return self.pause is not None and self.pause.noise and not self.proven

    @property
    def reading(self) -> Reading | None:
        """The reader's, once it covers all the speech so far."""
        return self._readings.current(self.end) if self._readings else None

    @property
    def awaits_reading(self) -> bool:
        return bool(
            self._readings and self.told is None and self._readings.owed(self.end, self.expected)
        )

    @property
    def dues(self) -> list[int]:
        """The frames at which the slow stages' next answers apply."""
        dues = [stage.next_due for stage in (self._transcript, self._readings) if stage]
        if (pause := self.pause) and pause.question and not pause.decision:
            dues.append(pause.question.due)
        return [due for due in dues if due is not None]

    def tell(self, text: str) -> None:
        """An empty one hands back to our own words."""
        self.told, self._told_until = text.strip() or None, self._ring.count + _TOLD_FRAMES
        self.proven |= self.told is not None
        self._told_heard = self._stages.understand(text, self.expected)

    def takes_for_chatter(self, index: int) -> bool:
        if self.chatter and not self.chatter.covers(index):
            self.chatter = None
        return self.chatter is not None

    def started_over(self) -> "Turn":
        """After a noise, whose time is not taken from the person's."""
        again = Turn(self.number, self._ring, self._stages, self.end)
        again.timeout, again.shown = self.timeout, self.shown
        again.waited = self.waited - self.prosody.speech_frames
        return again

    def tick(self) -> None:
        self.waited += 1
        if self.pause:
            self.pause.silence += 1

    def begin_speech(self, start: int) -> None:
        self.start = self.end = start
        before = range(max(start - PRE_ROLL_FRAMES, self._ring.oldest), start)
        hiss = next((at for at in before if self._ring.voice(at) is Voice.STIRRING), start)
        lead = hiss - _HISS_LEAD_FRAMES
        self._earliest = max(self._earliest, min(start - PRE_ROLL_FRAMES, lead))
        if self._stages.words:
            batch = LONG_BATCH if self._stages.reader and not self._floor else SHORT_BATCH
            self._transcript = Transcript(self._stages.words, self._ring, self._earliest, batch)
        if self._stages.reader:
            first = max(self._earliest, min(start - LEAD_FRAMES, lead))
            self._readings = Readings(self._stages.reader, self._ring, first)
        if self._floor:
            self._floor.start()

    def resume_speech(self, start: int) -> None:
        self.prosody.add_gap((start - self.end) * FRAME_SECONDS)
        if self.pause:
            self.pause.resumed = seconds(start)
        for listener in (self._transcript, self._readings):
            if listener:
                listener.resume(self.end, start)
        self.end, self.pause, self.told = start, None, None

    def extend_speech(self, stop: int) -> None:
        for index in range(self.end, stop):
            self.prosody.add_speech(self._ring.level(index))
        self.end = stop
        if stop > self._told_until:
            self.told = None

    def ask(self) -> None:
        """Put this frame's questions to the slow stages."""
        pause = self.pause
        if self._transcript:
            self._transcript.ask(pause.start if pause else None, self.expected)
        if pause and not pause.question:
            stop = pause.start + 1
            audio = self._ring.audio(max(stop - encoder.WINDOW_FRAMES, self._earliest), stop)
            answer = self._stages.encoder(audio) if self._stages.encoder else None
            sound = np.array(self.prosody.at_pause(audio), np.float32)
            pause.question = Question(self._ring.count + LAG_FRAMES, sound, answer)

    def new_words(self, ahead: int = 0) -> list[Heard]:
        """The recogniser's answers that apply at this frame."""
        answers = self._transcript.due(ahead) if self._transcript else None
        if not answers:
            return []
        self._words_on_time = answers[-1] is not None
        return [heard for heard in answers if heard is not None]

    def read(self, voice_starting: bool) -> None:
        """Give the reader its turn, after the recogniser, whose words it starts from."""
        if self._readings:
            paused = self.pause is not None and not (voice_starting or self.is_noise or self.told)
            self._readings.step(self.end, paused, self.words.heard, self.expected)

    def finish_reading(self) -> None:
        if self._readings:
            self._readings.finish(self.end, self.words.heard, self.expected, self._cut_off)

    def row(self, question: Question, context: Context, encoded: Vector | None) -> Row:
        guess = self.words.heard
        words = self.words.at_pause(
            *context.understanding(guess), self._stages.sentence(guess.words)
        )
        return Row(
            question.sound,
            np.array(words, np.float32) if self._words_on_time else None,
            encoded,
        )

    def floor_judged(self, heard: Heard) -> bool:
        """Whether more listening is unlikely to help (Zhao §6). The reader may overrule that."""
        length = seconds(self._ring.count - self.start)
        silence = self.pause.silence * FRAME_SECONDS if self.pause else 0.0
        if not (self._floor and self._floor.hear(heard, length, silence, self.prosody.gaps)):
            return False
        self._cut_off = True
        self.finish_reading()
        if self.reading and not self.reading.heard.slots:
            self._floor, self._cut_off = None, False
        return self._cut_off

    def clip(self) -> Clip:
        """The speech, with its pre-roll and as much of the silence after it."""
        stop = min(self.end + PRE_ROLL_FRAMES, self._ring.count) if self.end > self.start else 0
        pcm = to_pcm16(self._ring.audio(self._earliest, stop))
        return Clip(seconds(self._earliest), pcm)
