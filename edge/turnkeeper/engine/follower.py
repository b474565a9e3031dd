"""Follows the person's turn: voice and silence become the table's signals."""

from turnkeeper import events
from turnkeeper.engine.actor import Actor
from turnkeeper.engine.calm import calm_frames
from turnkeeper.engine.chatter import Chatter
from turnkeeper.engine.machine import Signal, State
from turnkeeper.engine.onset import DOUBT_FRAMES
from turnkeeper.engine.options import Options
from turnkeeper.engine.pause import Decision, Pause
from turnkeeper.engine.stages import Stages
from turnkeeper.engine.timing import Timing
from turnkeeper.engine.transcript import PRE_ROLL_FRAMES
from turnkeeper.events import Reason
from turnkeeper.features.prosody import HOLD_SECONDS
from turnkeeper.features.ring import FrameRing
from turnkeeper.models.thresholds import Waits
from turnkeeper.units import FRAME_SECONDS, LAG_FRAMES, frames
from turnkeeper.voice.verdict import Voice

_TRAILING_FRAMES = frames(0.8)  # of silence end the speech that we took the floor from
_HOLD_FRAMES = frames(HOLD_SECONDS)
_NOISE_FRAMES = frames(0.45)  # of silence end a sound that was not speech


class Follower(Actor):
    def __init__(self, ring: FrameRing, timing: Timing, stages: Stages, options: Options) -> None:
        super().__init__(ring, timing, stages)
        self.held = False  # no pause ends the turn meanwhile
        self.configure(stages, options, ())

    def configure(self, stages: Stages, options: Options, slot_names: tuple[str, ...]) -> None:
        self._stages, self._options, self._slot_names = stages, options, slot_names

    @property
    def in_hold(self) -> bool:
        """The pause is so long that a sound in it must prove to be speech. `Sounds` judges that."""
        pause, began = self._turn.pause, self._onset.start or self._ring.count
        responding = self.state is State.RESPONDING
        return pause is not None and (responding or began - pause.start >= _HOLD_FRAMES)

    @property
    def ignores_voice(self) -> bool:
        return self.state is State.IDLE and self._options.mode == "on_listen"

    @property
    def voice_starting(self) -> bool:
        return self._onset.start is not None

    @property
    def speech_until(self) -> int:
        """The frame at which the latest turn's speech ends, so far."""
        return self._turn.end

    def waiting(self, sound_unsettled: bool) -> tuple[float, Waits] | None:
        """The silence so far and its thresholds, while the timers may fire on a pause in speech."""
        pause = self._turn.pause
        if not (pause and pause.decision) or self._turn.is_noise or self._in_doubt(sound_unsettled):
            return None
        return self._measure(pause, pause.decision)

    def calm(self) -> int:
        longest = frames(self._options.max_length)
        return calm_frames(self.state, self._turn, self._ring.count, longest, self.voice_starting)

    def follow(self, index: int) -> None:
        """Take in the ring's verdict on a frame."""
        if self._ring.deaf(index):
            self.overlook(timed=False)
        elif not (voice := self._ring.voice(index)).voiced or self._turn.takes_for_chatter(index):
            self.overlook(timed=True)
        else:
            self._follow_voice(index, voice)
            self._turn.tick()

    def overlook(self, timed: bool) -> None:
        """Take a frame for silence. Timers stand still unless it is `timed`."""
        self._onset.restart()
        self.signal(Signal.SILENCE)
        if timed:
            self._turn.tick()

    def open_at(self, start: int, timeout: float) -> None:
        """Open a turn at frame `start`, now or in the past, and catch up with what came since."""
        ring, over = self._ring, self.state is State.IDLE and not self.ignores_voice
        chatter = Chatter.before(ring, start, self._turn.end if over else self._asked_until)
        self.signal(Signal.ABORT, "reset")
        self._earliest = self.free_since = start
        self.signal(Signal.LISTEN)
        since = sum(not ring.deaf(index) for index in range(start, ring.count))
        self._turn.timeout, self._turn.chatter = frames(timeout) + since, chatter
        self._catch_up(start, carried_over=start > 0 and ring.voiced(start - 1))

    def speech_from(self, start: int) -> None:
        """A sound that began at frame `start` has proved to be speech. That opens a turn in any
        mode, or carries the open one on."""
        self._earliest = max(self._earliest, start - PRE_ROLL_FRAMES)
        self._onset.start = start = max(start, self._turn.end, self._earliest)
        self.signal(Signal.VOICE)
        self._turn.proven = True
        self._catch_up(start)

    def tell(self, text: str) -> None:
        """The app's own transcript. Between turns it has come too late, and is dropped."""
        if self.has_speech:
            self._turn.tell(text)
            self.reconsider()

    def advance(self, sound_unsettled: bool) -> None:
        """Ask the slow stages, apply the answers that are due, and fire the timers."""
        turn = self._turn
        if turn.chatter and turn.chatter.stopped:
            self._heed_chatter()
        if self.state in (State.WAITING, State.WAITING_ON):
            if turn.waited >= turn.timeout + DOUBT_FRAMES * self.voice_starting:
                silent = self.state is State.WAITING
                self.signal(Signal.LISTENED, "no_speech" if silent else "not_speech")
        elif self.state is State.TRAILING:
            if turn.waited >= _TRAILING_FRAMES:
                self.signal(Signal.LISTENED)
        elif self.state is not State.IDLE:
            turn.ask()
            self._hear()
            if self.is_open:
                self._read()
            if turn.pause and self.is_open:
                self._timing.score(turn, turn.pause)
                if not self._in_doubt(sound_unsettled):
                    self._time_pause(turn.pause)
            if self.has_speech and self._ring.count - turn.start >= frames(
                self._options.max_length
            ):
                self.signal(Signal.STOP, "max_length")

    def end_input(self) -> None:
        """No more audio will come. A pause that looked final ends a complete turn."""
        if self._turn.chatter and self.state is State.WAITING:
            self._heed_chatter()
        if self.is_open:
            self._hear(ahead=LAG_FRAMES)
            self._finish_reading()
        pause = self._turn.pause
        if self._turn.is_noise:
            self.signal(Signal.NOISE, "not_speech")
        elif pause and pause.decision and pause.decision.evidence > 0 and not self.voice_starting:
            self.signal(Signal.ACTION)
        self.signal(Signal.STOP, "end_of_input")

    def signal(self, signal: Signal, reason: Reason = "silence") -> None:
        if signal in (Signal.STOP, Signal.ABORT) and reason != "reset":  # which voids the turn
            self._finish_reading(respond=signal is Signal.STOP)
        super().signal(signal, reason)

    def _catch_up(self, start: int, carried_over: bool = False) -> None:
        self._onset.restart(carried_over)
        for index in range(max(start, self._ring.oldest), self._ring.count):
            self.follow(index)

    def _heed_chatter(self) -> None:
        """What was taken for a television has stopped, so it was the person."""
        if (chatter := self._turn.chatter) and self.is_open:
            self._turn.chatter = None
            self._catch_up(chatter.start)

    def _follow_voice(self, index: int, voice: Voice) -> None:
        if self.state is State.TRAILING:
            if index - self._turn.start < frames(self._options.max_length):
                self._turn.waited, self.free_since = 0, index + 1
        elif not self.ignores_voice:
            least = Voice.DOUBTFUL if self.has_speech else Voice.LIKELY
            if self.in_hold:  # with no encoder, nothing could tell us more
                least = Voice.HUMMING if self._stages.encoder else Voice.LIKELY
            if self._onset.hear(index, voice, least):
                self.signal(Signal.VOICE)
            if self.state is State.SPEECH:
                self._turn.extend_speech(index + 1)

    def _hear(self, ahead: int = 0) -> None:
        turn = self._turn
        for heard in turn.new_words(ahead):
            turn.words.add(heard)
            taken = turn.floor_judged(heard)
            self.reconsider()
            if taken:
                self.signal(Signal.TAKE_FLOOR, "take_floor")
                return

    def _read(self) -> None:
        before = self._turn.heard, self._turn.reading
        self._turn.read(self.voice_starting)
        if (self._turn.heard, self._turn.reading) != before:
            self.reconsider()

    def _finish_reading(self, respond: bool = True) -> None:
        """A `respond` that the reading overturns is given again, with the right slots."""
        if self.has_speech:
            respond &= self.state is State.RESPONDING
            self._turn.finish_reading()
            self.reconsider()
            if respond:
                self.signal(Signal.ACTION)

    def _in_doubt(self, sound_unsettled: bool) -> bool:
        """Whether the person may be going on."""
        return sound_unsettled if self.in_hold else self.voice_starting

    def _measure(self, pause: Pause, decision: Decision) -> tuple[float, Waits]:
        silence = (pause.silence + 0.5) * FRAME_SECONDS  # fire at the nearest frame
        stirring = self._ring.voice(self._ring.count - 1) is Voice.STIRRING
        return silence, decision.stirred if stirring else decision.waits

    def _time_pause(self, pause: Pause) -> None:
        if not (decision := pause.decision):
            return
        if self._turn.is_noise:
            if pause.silence >= _NOISE_FRAMES:
                asked = self._turn.timeout > 0
                self.signal(Signal.NOISE_AFTER_LISTEN if asked else Signal.NOISE, "not_speech")
            return
        silence, waits = self._measure(pause, decision)
        if silence >= waits.action:
            self.signal(Signal.ACTION)
        elif self.state is State.PAUSE and self._timing.take_backchannel(
            self._turn, decision, silence
        ):
            self.emit(events.Backchannel)
        if silence >= waits.listening and not (self._turn.awaits_reading or self.held):
            self.signal(Signal.LISTENED)
