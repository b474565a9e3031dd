"""Carries out the state table: its acts open, change and close a turn, and become events."""

from turnkeeper import events
from turnkeeper.engine.machine import BETWEEN_TURNS, SPOKEN, TABLE, Act, Signal, State
from turnkeeper.engine.onset import Onset
from turnkeeper.engine.pause import Pause
from turnkeeper.engine.reporter import Reporter
from turnkeeper.engine.stages import Stages
from turnkeeper.engine.timing import Timing
from turnkeeper.engine.turn import Turn
from turnkeeper.events import Event, Reason
from turnkeeper.features.ring import FrameRing
from turnkeeper.units import seconds


class Actor:
    def __init__(self, ring: FrameRing, timing: Timing, stages: Stages) -> None:
        self.state = State.IDLE
        self.free_since: int | None = None  # the frame at which anyone last stopped speaking
        self._ring, self._timing, self._stages, self._onset = ring, timing, stages, Onset()
        self._slot_names: tuple[str, ...] = ()
        self._report = Reporter(ring)
        self._turn = Turn(0, ring, stages, 0)  # the open one, or else the last
        self._earliest = 0  # no turn reaches back before this frame
        self._asked_until = 0  # the end of the last speech that `listen` asked for

    @property
    def is_open(self) -> bool:
        return self.state not in BETWEEN_TURNS

    @property
    def has_speech(self) -> bool:
        return self.state in SPOKEN

    @property
    def number(self) -> int:
        """Of the open turn, or else the next."""
        return self._turn.number + (not self.is_open)

    def emit(self, kind: type[Event]) -> None:
        self._report.emit(kind, self.number)

    def take_events(self) -> list[Event]:
        return self._report.take()

    def signal(self, signal: Signal, reason: Reason = "silence") -> None:
        if step := TABLE.get((self.state, signal)):
            self.state, acts = step
            for act in acts:
                self._act(act, reason)

    def reconsider(self) -> None:
        """The words or the context may have changed: tell the app, and time the pause again."""
        if not self.has_speech:
            return
        turn = self._turn
        turn.expected = kind if (kind := self._timing.expected) in self._slot_names else None
        self._timing.reconsider(turn)
        if self._report.partial(turn, self._timing.context):
            self.signal(Signal.NEW_SLOTS)

    def _act(self, act: Act, reason: Reason) -> None:
        turn, context = self._turn, self._timing.context
        voice_from = self._ring.count if self._onset.start is None else self._onset.start
        match act:
            case Act.OPEN:
                self._turn = Turn(turn.number + 1, self._ring, self._stages, self._earliest)
            case Act.SPEECH_START:
                free = self.free_since
                onset = None if free is None else seconds(max(voice_from - free, 0))
                self._report.emit(events.SpeechStart, turn.number, seconds(voice_from), onset)
            case Act.BEGIN:
                turn.begin_speech(voice_from)
                self.reconsider()
            case Act.START_OVER:
                self._turn = turn.started_over()
                self._report.partial(self._turn, context)
            case Act.PAUSE:
                turn.pause, self.free_since = Pause(turn.number, turn.end), turn.end
            case Act.RESUME:
                turn.resume_speech(voice_from)
            case Act.RESPOND:
                turn.proven = True
                self._report.respond(turn, context)
            case Act.CANCEL:
                self._report.emit(events.Cancel, turn.number)
                if self.state is State.SPEECH:
                    self._timing.note_cut_in()
            case Act.COMPLETE | Act.CUT_SHORT:
                if reason == "not_speech":
                    turn.shown = "", {}  # what a recogniser made of it
                self._report.end(turn, context, reason, complete=act is Act.COMPLETE)
                self._close(turn, answered=reason != "not_speech")

    def _close(self, turn: Turn, answered: bool) -> None:
        if turn.end > turn.start:
            self.free_since, self._earliest = max(self.free_since or 0, turn.end), turn.end
            self._asked_until = turn.end if turn.timeout else self._asked_until
        turn.pause, turn.waited, turn.chatter = None, 0, None
        if answered:
            self._timing.context.next_turn()
        self._onset.restart()
