"""Follows the person's turn: voice and silence become the table's signals, and its acts events."""

import math
from typing import Any

from turnkeeper import events
from turnkeeper.engine.machine import TABLE, Act, Signal, State
from turnkeeper.engine.onset import DOUBT_FRAMES, Onset
from turnkeeper.engine.options import Options
from turnkeeper.engine.stages import Stages
from turnkeeper.engine.timing import Timing
from turnkeeper.engine.transcript import PRE_ROLL_FRAMES
from turnkeeper.engine.turn import Pause, Turn
from turnkeeper.events import Event, Reason
from turnkeeper.features.ring import FrameRing
from turnkeeper.units import FRAME_SECONDS, LAG_FRAMES, frames, seconds
from turnkeeper.voice.verdict import Voice
from turnkeeper.words.heard import Parse

_TRAILING_FRAMES = frames(0.8)  # of silence end the speech that we took the floor from
_SPOKEN = (State.SPEECH, State.PAUSE, State.RESPONDING)
_PARSES: dict[Parse, events.ParseName] = {
    Parse.NONE: "outside",
    Parse.UNFINISHED: "unfinished",
    Parse.EXTENDABLE: "whole",
    Parse.FINISHED: "whole",
}


class Follower:
    def __init__(self, ring: FrameRing, timing: Timing, stages: Stages, options: Options) -> None:
        self.state = State.IDLE
        self._ring, self._timing, self._onset = ring, timing, Onset()
        self._events: list[Event] = []
        self._turn = Turn(0, ring, stages, 0)  # the open one, or else the last
        self._earliest = 0  # no turn reaches back before this frame
        self._free_since: int | None = None
        self.configure(stages, options, ())

    def configure(self, stages: Stages, options: Options, slot_names: tuple[str, ...]) -> None:
        self._stages, self._options, self._slot_names = stages, options, slot_names

    @property
    def is_open(self) -> bool:
        return self.state not in (State.IDLE, State.TRAILING)

    @property
    def has_speech(self) -> bool:
        return self.state in _SPOKEN

    @property
    def ignores_voice(self) -> bool:
        return self.state is State.IDLE and self._options.mode == "on_listen"

    @property
    def number(self) -> int:
        """Of the open turn, or else the next."""
        return self._turn.number + (not self.is_open)

    @property
    def voice_starting(self) -> bool:
        return self._onset.start is not None

    @property
    def free_since(self) -> int | None:
        """The frame at which anyone last stopped speaking."""
        return self._free_since

    def free_floor(self, since: int | None) -> None:
        self._free_since = since

    def emit(self, kind: type[Event], *values: Any, turn: int | None = None) -> None:
        self._events.append(kind(seconds(self._ring.count), turn or self.number, *values))

    def take_events(self) -> list[Event]:
        taken, self._events = self._events, []
        return taken

    def follow(self, index: int) -> None:
        """Take in the ring's verdict on a frame."""
        if self._ring.deaf(index):
            self.overlook(timed=False)
            self._onset.restart(carried_over=self._ring.voice(index).voiced)
        elif not (voice := self._ring.voice(index)).voiced:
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
        self.signal(Signal.ABORT, "reset")
        self._earliest = self._free_since = start
        self.signal(Signal.LISTEN)
        past = range(start, self._ring.count)
        self._turn.timeout = frames(timeout) + sum(not self._ring.deaf(index) for index in past)
        self._onset.restart(carried_over=start > 0 and self._ring.voice(start - 1).voiced)
        for index in past:
            self.follow(index)

    def interrupted_at(self, start: int) -> None:
        """Speech over the device, which began at frame `start`, opens a turn in any mode."""
        self._earliest = max(self._earliest, start - PRE_ROLL_FRAMES)
        self._onset.start = start = max(start, self._turn.end, self._earliest)
        self.signal(Signal.VOICE)
        self._onset.restart()
        for index in range(start, self._ring.count):
            self.follow(index)

    def reconsider(self) -> None:
        """The words or the context may have changed: tell the app, and time the pause again."""
        if not self.has_speech:
            return
        turn, (_, slots) = self._turn, self._turn.shown
        turn.expected = kind if (kind := self._timing.expected) in self._slot_names else None
        self._timing.reconsider(turn)
        heard = turn.heard
        now = heard.text, dict(self._timing.context.understanding(heard)[0])
        if now != turn.shown:
            turn.shown = now
            self.emit(events.Partial, now[0], dict(now[1]))
        if now[1] != slots:
            self.signal(Signal.NEW_SLOTS)

    def advance(self) -> None:
        """Ask the slow stages, apply the answers that are due, and fire the timers."""
        turn = self._turn
        if self.state is State.WAITING:
            if turn.waited >= turn.timeout + DOUBT_FRAMES * self.voice_starting:
                self.signal(Signal.LISTENED, "no_speech")
        elif self.state is State.TRAILING:
            if turn.waited >= _TRAILING_FRAMES:
                self.signal(Signal.LISTENED)
        elif self.state is not State.IDLE:
            turn.ask()
            self._hear()
            if self.is_open:
                self._read()
            if turn.pause and self.is_open:
                self._time_pause(turn.pause)
            if self._ring.count - turn.start >= frames(self._options.max_length):
                self.signal(Signal.STOP, "max_length")

    def end_input(self) -> None:
        """No more audio will come. A pause that looked final ends a complete turn."""
        if self.is_open:
            self._hear(ahead=LAG_FRAMES)
            self._finish_reading()
        pause = self._turn.pause
        if pause and pause.decision and pause.decision.evidence > 0 and not self.voice_starting:
            self.signal(Signal.ACTION)
        self.signal(Signal.STOP, "end_of_input")

    def signal(self, signal: Signal, reason: Reason = "silence") -> None:
        if signal in (Signal.STOP, Signal.ABORT) and reason != "reset":  # which voids the turn
            self._finish_reading(respond=signal is Signal.STOP)
        if step := TABLE.get((self.state, signal)):
            self.state, acts = step
            for act in acts:
                self._act(act, reason)

    def _follow_voice(self, index: int, voice: Voice) -> None:
        if self.state is State.TRAILING:
            if index - self._turn.start < frames(self._options.max_length):
                self._turn.waited, self._free_since = 0, index + 1
        elif not self.ignores_voice:
            if self._onset.hear(index, voice, self.has_speech):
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
        before = self._turn.heard
        self._turn.read(self.voice_starting)
        if self._turn.heard != before:
            self.reconsider()

    def _finish_reading(self, respond: bool = True) -> None:
        """A `respond` that the reading overturns is given again, with the right slots."""
        if self.has_speech:
            respond &= self.state is State.RESPONDING
            self._turn.finish_reading()
            self.reconsider()
            if respond:
                self.signal(Signal.ACTION)

    def _time_pause(self, pause: Pause) -> None:
        self._timing.score(self._turn, pause, self._stages.score)
        if not (decision := pause.decision) or self.voice_starting:  # never answer into an onset
            return
        silence = (pause.silence + 0.5) * FRAME_SECONDS  # fire at the nearest frame
        stirring = self._ring.voice(self._ring.count - 1) is Voice.STIRRING
        waits = decision.stirred if stirring else decision.waits
        if silence >= waits.action:
            self.signal(Signal.ACTION)
        elif self.state is State.PAUSE and self._timing.take_backchannel(
            self._turn, decision, silence
        ):
            self.emit(events.Backchannel)
        if silence >= waits.listening and not self._turn.awaits_reading:
            self.signal(Signal.LISTENED)

    def _act(self, act: Act, reason: Reason) -> None:
        turn = self._turn
        voice_from = self._ring.count if self._onset.start is None else self._onset.start
        match act:
            case Act.OPEN:
                self._turn = Turn(turn.number + 1, self._ring, self._stages, self._earliest)
            case Act.SPEECH_START:
                turn.begin_speech(voice_from)
                free = self._free_since
                onset = None if free is None else seconds(max(voice_from - free, 0))
                self.emit(events.SpeechStart, seconds(voice_from), onset)
                self.reconsider()
            case Act.PAUSE:
                turn.pause, self._free_since = Pause(turn.number, turn.end), turn.end
            case Act.RESUME:
                turn.resume_speech(voice_from)
            case Act.RESPOND:
                decision = turn.pause.decision if turn.pause else None
                odds = math.exp(min(decision.evidence, 20.0)) if decision else 1.0
                sure = round(odds / (1 + odds), 3)
                self._emit_words(events.Respond, confidence=sure)
            case Act.CANCEL:
                self.emit(events.Cancel, turn=turn.number)
                if self.state is State.SPEECH:
                    self._timing.note_cut_in()
            case Act.COMPLETE | Act.CUT_SHORT:
                complete, end = act is Act.COMPLETE, seconds(turn.end)
                self._emit_words(events.TurnEnd, reason=reason, complete=complete, end=end)
                self._close(turn)

    def _emit_words(self, kind: type[events.Respond | events.TurnEnd], **more: Any) -> None:
        turn, context, (text, slots) = self._turn, self._timing.context, self._turn.shown
        parse = _PARSES[context.understanding(turn.heard)[1]] if self._stages.has_domain else None
        more |= {"text": text, "slots": dict(slots), "missing": context.missing(turn.heard)}
        when = seconds(self._ring.count), turn.number
        self._events.append(
            kind(*when, start=seconds(turn.start), audio=turn.clip(), parse=parse, **more)
        )

    def _close(self, turn: Turn) -> None:
        if turn.end > turn.start:
            self._free_since, self._earliest = max(self._free_since or 0, turn.end), turn.end
        turn.pause, turn.waited, self._timing.context.expected = None, 0, None
        self._onset.restart()
