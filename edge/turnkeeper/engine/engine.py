"""The engine: frames and commands go in, events come out, and time is a count of frames.

It decides who has the floor, the person or the device. `follower.py` follows the person's turn.
"""

from collections.abc import Callable

from turnkeeper import commands
from turnkeeper.engine.bids import Bids
from turnkeeper.engine.context import Context
from turnkeeper.engine.follower import Follower
from turnkeeper.engine.machine import Signal, State
from turnkeeper.engine.options import Options, check_expectation
from turnkeeper.engine.pause import Pause
from turnkeeper.engine.playback import PLAYBACK_TABLE, Cue, Effect, Playback
from turnkeeper.engine.sounds import Sounds
from turnkeeper.engine.stages import Stages
from turnkeeper.engine.timing import Timing
from turnkeeper.errors import TurnkeeperError
from turnkeeper.events import Event, Interrupt, Reason
from turnkeeper.features.ring import SILENT_DB, FrameRing
from turnkeeper.models.thresholds import Thresholds, Waits
from turnkeeper.units import Samples, frames, seconds
from turnkeeper.voice.verdict import Output, Voice
from turnkeeper.words.questions import expectation

LOOK_BACK_SECONDS = 2.0  # how far back `listen` may start a turn
_TALKED_OVER = frames(1.5)  # of the device's speech in a turn: it has taken the floor
_TALKING = (State.SPEECH, State.TRAILING)


class Engine:
    def __init__(
        self,
        stages: Stages,
        thresholds: Thresholds,
        options: Options,
        slot_names: tuple[str, ...] = (),
    ) -> None:
        self._ring = FrameRing(frames(options.max_length + LOOK_BACK_SECONDS + 1))
        self._timing = Timing(self._ring, stages, thresholds, options)
        self._follower = Follower(self._ring, self._timing, stages, options)
        self._bids = Bids(self._follower, self._ring)
        self._playback = Playback.QUIET
        self._playback_since = 0  # the frame at which that last changed
        self.configure(stages, thresholds, options, slot_names)

    def configure(
        self, stages: Stages, thresholds: Thresholds, options: Options, slot_names: tuple[str, ...]
    ) -> None:
        """Change models or settings between turns. Time and turn numbers run on."""
        check_expectation(options.expect, slot_names)
        self._stages, self._options, self._slot_names = stages, options, slot_names
        self._sounds = Sounds(self._ring, stages, thresholds.rules)
        self._timing.configure(stages, thresholds, options)
        self._follower.configure(stages, options, slot_names)
        self._ring.resize(frames(options.max_length + LOOK_BACK_SECONDS + 1))

    @property
    def t(self) -> float:
        return seconds(self._ring.count)

    @property
    def state(self) -> State:
        return self._follower.state

    @property
    def turn(self) -> int:
        """The number of the open turn, or else of the next."""
        return self._follower.number

    @property
    def speaking(self) -> bool:
        return self._playback is not Playback.QUIET

    @property
    def level(self) -> float:
        """Of the newest frame, in dB below full scale."""
        return self._ring.level(self._ring.count - 1) if self._ring.count else SILENT_DB

    @property
    def expected(self) -> str | None:
        """The kind of answer that was asked for."""
        return self._timing.expected

    @property
    def speech_until(self) -> float:
        """When the latest turn's speech ends, so far."""
        return seconds(self._follower.speech_until)

    @property
    def waiting(self) -> tuple[float, Waits] | None:
        """The open pause's silence so far, and its thresholds as they now stand. `None` until it
        has been judged, and while the person may be going on."""
        return self._follower.waiting(self._sounds.unsettled)

    def calm(self, spare: int) -> int:
        """How many frames may gather before the next is needed, if a question to a slow stage may
        be `spare` frames late. Only a `speech_start` out of a quiet room is then late, by that."""
        if self.speaking or self._bids.standing or self._sounds.under_way:
            return 1
        calm = self._follower.calm()
        if self.state is State.IDLE:
            return calm + spare
        return min(calm, 1 + spare) if self._follower.has_speech else calm

    def hold(self, held: bool) -> None:
        """While `held`, no pause ends the turn, so that a late `transcript` still counts."""
        self._follower.held = held

    def observe(self, observer: Callable[[Pause], None]) -> None:
        """Show `observer` each pause as it is scored: its features, scores and thresholds."""
        self._timing.observer = observer

    def take_events(self) -> list[Event]:
        return self._follower.take_events()

    def frame(self, frame: Samples) -> None:
        output = Output.NONE
        if self.speaking:
            output = Output.CANCELLED if self._options.echo_cancelled else Output.AUDIBLE
        self._step(self._stages.voice(*self._ring.push(frame), output))

    def gap(self, count: int) -> None:
        """`count` frames were lost. They pass as silence, so that timers still run."""
        while count and (self.state is not State.IDLE or self._bids.standing):
            self._ring.skip(1)
            self._step(Voice.SILENT)
            count -= 1
        if count:
            self._ring.skip(count)
            self._step(Voice.SILENT)

    def finish(self, reason: Reason) -> None:
        """The audio has ended or broken off: settle the open turn and the standing bid."""
        if reason == "end_of_input":
            self._follower.end_input()
        self._follower.signal(Signal.ABORT, reason)
        self._bids.lose()
        self._stages.forget_voice()

    def command(self, command: commands.Command) -> None:
        follower = self._follower
        commands.check_turn(command.turn, follower.number)
        match command:
            case commands.Listen(at, timeout):
                follower.open_at(self._listen_frame(at), timeout)
            case commands.Expect(kind):
                check_expectation(kind, self._slot_names)
                self._timing.context.expected = kind
                follower.reconsider()
            case commands.Understood(slots):
                self._timing.context.understood = None if slots is None else dict(slots)
                follower.reconsider()
            case commands.Transcript(text):
                follower.tell(text)
            case commands.Asked(text):
                self._timing.context.note_question(
                    expectation(text, self._slot_names), answering=self.state is State.RESPONDING
                )
                follower.reconsider()
            case commands.SpeakingStarted(backchannel):
                self._cue(Cue.BACKCHANNEL if backchannel else Cue.SPEECH)
            case commands.SpeakingDone():
                self._cue(Cue.DONE)
            case commands.Bid(importance):
                self._bids.place(importance)
            case commands.Reset():
                self.finish("reset")
                self._timing.context = Context()
                follower.free_since = None
            case _:
                raise TurnkeeperError(f"{command.command} is a command of the service alone")

    def _step(self, voice: Voice) -> None:
        follower, ring = self._follower, self._ring
        quiet = self._playback is Playback.QUIET
        deaf = not (quiet or self._options.echo_cancelled)
        ring.judge(voice, deaf)
        if deaf or self._playback is not Playback.SPEAKING or self.state in _TALKING:
            follower.follow(ring.count - 1)
            if deaf or not follower.in_hold:
                self._sounds.forget()
            elif self._sounds.hear():
                follower.speech_from(self._sounds.start)
        else:  # only an interruption counts as voice
            follower.overlook(timed=self.state is State.RESPONDING and not voice.voiced)
            if self._sounds.hear(True, self._timing.expected == "yes_no"):
                self._cue(Cue.INTERRUPTED)
        if not quiet:
            self._time_playback(ring.count - self._playback_since)
        follower.advance(self._sounds.unsettled)
        self._bids.step(may_win=quiet)

    def _time_playback(self, lasted: int) -> None:
        talking_over = self.state in (State.SPEECH, State.PAUSE) and lasted > _TALKED_OVER
        if self._playback is Playback.SPEAKING and talking_over:
            self._follower.signal(Signal.STOP, "take_floor")

    def _cue(self, cue: Cue) -> None:
        if step := PLAYBACK_TABLE.get((self._playback, cue)):
            (self._playback, effects), self._playback_since = step, self._ring.count
            for effect in effects:
                self._bring_about(effect)

    def _bring_about(self, effect: Effect) -> None:
        follower, deaf = self._follower, not self._options.echo_cancelled
        match effect:
            case Effect.TAKE_OVER:
                self._sounds.forget()
                if deaf and self.state is State.RESPONDING:
                    follower.signal(Signal.STOP)
            case Effect.FREE_FLOOR:
                follower.free_since = self._ring.count
            case Effect.INTERRUPT:
                follower.emit(Interrupt)
                follower.speech_from(self._sounds.start)
                self._bids.lose()

    def _listen_frame(self, at: float | None) -> int:
        now = self._ring.count
        if at is None:
            return now
        # The slack is for an app that rounds, or whose command was a moment on its way.
        if not self.t - LOOK_BACK_SECONDS - 0.25 <= at <= self.t + 0.1:
            raise TurnkeeperError(
                f"at={at:g} is not within the last {LOOK_BACK_SECONDS:g} s (t is {self.t:g})"
            )
        return min(frames(at), now)
