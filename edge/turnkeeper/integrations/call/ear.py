"""The engine of one call. It blocks, so only the call's thread may touch it."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from enum import Enum, auto

from turnkeeper.commands import Command
from turnkeeper.engine.machine import SPOKEN, State
from turnkeeper.events import Event, Respond, SpeechStart, TurnEnd
from turnkeeper.integrations.call.setup import Setup
from turnkeeper.keeper import Keeper
from turnkeeper.models.thresholds import Lean, Waits
from turnkeeper.units import FRAME


def commit_after(waits: Waits, in_groups: bool = False) -> float:
    """The silence after which a turn is given to a framework, which cannot take it back. `respond`
    would cut in too often, and `turn_end` be later than the framework's own detector."""
    return waits.listening if in_groups else (waits.action + waits.listening) / 2


class Stage(Enum):
    NONE = auto()  # the engine has nothing to say of the last sound
    NOISE = auto()  # it was not speech
    GOING_ON = auto()
    LIKELY_OVER = auto()  # the action threshold has passed: an answer may be prepared
    OVER = auto()


_ENDINGS = {"not_speech": Stage.NOISE, "max_length": Stage.NONE}  # any other reason is an end


@dataclass(frozen=True, slots=True)
class Verdict:
    """What the engine made of the audio so far. Times are seconds of the call's audio."""

    until: float = 0.0
    stage: Stage = Stage.NONE
    speech_until: float = -math.inf
    confidence: float = 0.0
    stalled: bool = False  # the audio has stopped coming, and so has the call's time
    calm: int = 1  # frames that may gather before any of this can change


class Ear:
    def __init__(self, setup: Setup) -> None:
        self.verdict = Verdict()  # replaced whole, so that any thread may read it
        self._setup = setup
        self._keeper: Keeper | None = None
        self._speech_until = 0.0  # by the engine's own clock

    def open(self, rate: int, channels: int, transcribed: bool) -> None:
        self.close()
        self._runner = self._setup.runner(transcribed)
        options = asdict(self._setup.options)
        self._keeper = Keeper(self._runner, rate=rate, channels=channels, **options)
        self._speech_until = 0.0

    def hear(self, pcm: bytes, commands: Sequence[Command], until: float, held: bool) -> None:
        """The one place where a call's audio reaches the engine. Commands follow the audio."""
        if not (keeper := self._keeper):
            self.verdict = Verdict(until)
            return
        keeper.engine.hold(held)
        events = keeper.feed(pcm) if pcm else keeper.poll()
        for command in commands:
            keeper.send(command)
        self.verdict = self._judge(keeper, events + keeper.engine.take_events(), until)

    def close(self) -> None:
        keeper, self._keeper = self._keeper, None
        if keeper:
            keeper.close()
            if not self._setup.shared:
                self._runner.close()
        self.verdict = Verdict(self.verdict.until)

    def _judge(self, keeper: Keeper, events: Sequence[Event], until: float) -> Verdict:
        engine, verdict = keeper.engine, replace(self.verdict, until=until)
        verdict = replace(verdict, stalled=keeper.watchful and keeper.stall.overdue)
        in_pause = engine.state in (State.PAUSE, State.RESPONDING)  # which has a timer of our own
        verdict = replace(verdict, calm=math.ceil(keeper.wanted(gather=not in_pause) / FRAME))
        if engine.speech_until != self._speech_until:
            self._speech_until = engine.speech_until
            verdict = replace(verdict, speech_until=until - (engine.t - engine.speech_until))
        for event in events:
            match event:
                case SpeechStart():
                    verdict = replace(verdict, confidence=0.0)
                case Respond():
                    verdict = replace(verdict, confidence=event.confidence)
                case TurnEnd():
                    verdict = replace(verdict, stage=_ENDINGS.get(event.reason, Stage.OVER))
        if engine.state not in SPOKEN:
            return verdict
        stage = Stage.GOING_ON
        if waiting := engine.waiting:
            silence, waits = waiting
            asked = keeper.model.thresholds.rules.kinds.get(engine.expected or "", Lean())
            if silence >= commit_after(waits, in_groups=asked.listening > 0):
                stage = Stage.OVER
            elif silence >= waits.action:
                stage = Stage.LIKELY_OVER
        return replace(verdict, stage=stage)
