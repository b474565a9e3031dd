"""A turn analyzer for Pipecat, in place of Smart Turn."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from enum import Enum, auto
from pathlib import Path

from loguru import logger
from pipecat.audio.turn.base_turn_analyzer import BaseTurnAnalyzer, BaseTurnParams, EndOfTurnState
from pipecat.metrics.metrics import TurnMetricsData

from turnkeeper import events
from turnkeeper.commands import check_number
from turnkeeper.engine.options import Options, check_expectation
from turnkeeper.errors import TurnkeeperError
from turnkeeper.keeper import Keeper, Runner
from turnkeeper.models.model import Model
from turnkeeper.models.thresholds import DEFAULT_EAGERNESS
from turnkeeper.runners.live import Live

_UNHEARD_SECONDS = 0.6  # of silence end speech that Pipecat heard and the engine did not
_BACKLOG_SECONDS = 60.0  # audio that the engine is further behind with is left out


class TurnkeeperParams(BaseTurnParams):
    eagerness: float
    stop_secs: float


class _Phase(Enum):
    QUIET = auto()  # Pipecat has heard no speech since its last turn
    OPEN = auto()
    COMPLETE = auto()  # and Pipecat has been told


@dataclass(frozen=True, slots=True)
class _Verdict:
    """What the engine made of the audio so far. Times are seconds of appended audio."""

    until: float = 0.0
    speaking: bool = False  # a turn is open, and no `respond` stands
    finished_at: float | None = None  # of the last `respond` or `turn_end`, until speech resumes
    confidence: float = 0.0

    def after(self, event: events.Event) -> "_Verdict":
        match event:
            case events.SpeechStart() | events.Cancel():
                return _Verdict(self.until, speaking=True)
            case events.Respond():
                return _Verdict(self.until, False, self.until, event.confidence)
            case events.TurnEnd() if self.speaking:
                return _Verdict(self.until, False, self.until)
        return self


class TurnkeeperAnalyzer(BaseTurnAnalyzer):
    """Completes Pipecat's turn at turnkeeper's `respond`, once Pipecat's own VAD is quiet too.

    `model`, `domain`, `words` and `eagerness` are as for `Keeper`; analyzers that are given the
    same `Live(Model(...), streams)` share its memory. After `stop_secs` of silence the turn is
    complete whatever the engine says.
    """

    def __init__(
        self,
        model: str | Path | Runner = "default",
        *,
        domain: str | Path | None = None,
        words: bool = True,
        eagerness: float = DEFAULT_EAGERNESS,
        stop_secs: float = 3.0,
        sample_rate: int | None = None,
    ) -> None:
        super().__init__(sample_rate=sample_rate)
        Options(eagerness)
        check_number("stop_secs", stop_secs, 0, 60)
        self._params = TurnkeeperParams(eagerness=eagerness, stop_secs=stop_secs)
        self._shared = model if isinstance(model, Runner) else None
        if not isinstance(model, Runner):
            self._model = Model(model, domain=domain, words=words)
        elif domain is None and words:
            self._model = model.model
        else:
            raise TurnkeeperError("a shared model takes `domain` and `words` when it is loaded")
        self._phase = _Phase.QUIET
        self._now = self._speech_from = self._speech_until = 0.0  # by Pipecat's VAD
        # The thread alone touches the keeper, and replaces the verdict whole.
        self._thread = ThreadPoolExecutor(1, "turnkeeper")
        self._keeper: Keeper | None = None
        self._own_runner: Live | None = None
        self._verdict = _Verdict()
        if sample_rate:
            self.set_sample_rate(sample_rate)

    @property
    def params(self) -> TurnkeeperParams:
        return self._params

    @property
    def speech_triggered(self) -> bool:
        return self._phase is _Phase.OPEN

    def set_sample_rate(self, sample_rate: int) -> None:
        super().set_sample_rate(sample_rate)
        self._submit(self._close)
        self._submit(self._open)

    def expect(self, kind: str | None) -> None:
        """Say what the bot has asked for, such as "number". It covers the next turn."""
        check_expectation(kind, self._model.slot_names)
        self._submit(lambda: self._open().expect(kind))

    def append_audio(self, buffer: bytes, is_speech: bool) -> EndOfTurnState:
        """Only queues the audio, so a decision is reported one chunk after it is made."""
        if not self.sample_rate:
            raise TurnkeeperError("the analyzer needs set_sample_rate() before any audio")
        behind = self._now - self._verdict.until
        self._now = now = self._now + len(buffer) / 2 / self.sample_rate
        if is_speech:
            self._note_speech()
        completed = not is_speech and self._complete_now()
        pcm = bytes(buffer) if behind < _BACKLOG_SECONDS else b""
        self._submit(lambda: self._hear(pcm, now))
        return EndOfTurnState.COMPLETE if completed else EndOfTurnState.INCOMPLETE

    def update_vad_start_secs(self, vad_start_secs: float) -> None:
        """Pipecat calls this as its VAD hears speech. If the audio came in a burst, the call is the
        only sign: the VAD's frames queue behind that audio, so none of it is marked as speech."""
        self._note_speech()

    async def analyze_end_of_turn(self) -> tuple[EndOfTurnState, TurnMetricsData]:
        """Pipecat asks when its VAD falls quiet, and after `append_audio` completes a turn."""
        if self._phase is _Phase.OPEN:
            await self.caught_up()
            self._complete_now()
        complete = self._phase is _Phase.COMPLETE
        metrics = TurnMetricsData(
            processor=type(self).__name__,
            is_complete=complete,
            probability=self._verdict.confidence,
            e2e_processing_time_ms=(self._now - self._speech_until) * 1000,
        )
        return EndOfTurnState.COMPLETE if complete else EndOfTurnState.INCOMPLETE, metrics

    async def caught_up(self) -> None:
        """Wait until the engine has heard all the audio appended so far."""
        await asyncio.wrap_future(self._thread.submit(lambda: None))

    def clear(self) -> None:
        """The engine listens on: if the person resumes, it knows the sentence so far."""
        self._phase = _Phase.QUIET

    async def cleanup(self) -> None:
        """Pipecat also calls this when it changes strategies, so the analyzer stays usable."""
        self.clear()
        self._submit(self._close)
        await self.caught_up()

    def _note_speech(self) -> None:
        if self._phase is not _Phase.OPEN:
            self._phase, self._speech_from = _Phase.OPEN, self._now
        self._speech_until = self._now

    def _complete_now(self) -> bool:
        if self._phase is not _Phase.OPEN:
            return False
        verdict, patience = self._verdict, self._params.stop_secs
        if verdict.until >= self._speech_until and not verdict.speaking:
            heard = verdict.finished_at is not None and verdict.finished_at >= self._speech_from
            patience = 0.0 if heard else min(_UNHEARD_SECONDS, patience)
        if self._now - self._speech_until >= patience:
            self._phase = _Phase.COMPLETE
        return self._phase is _Phase.COMPLETE

    def _submit(self, work: Callable[[], object]) -> None:
        self._thread.submit(logger.catch(work))  # after a failure, `stop_secs` still ends turns

    def _open(self) -> Keeper:
        if not self._keeper:
            runner = self._shared or self._own_runner
            if not runner:
                runner = self._own_runner = Live(self._model)
            self._keeper = Keeper(runner, rate=self.sample_rate, eagerness=self._params.eagerness)
        return self._keeper

    def _hear(self, pcm: bytes, until: float) -> None:
        verdict = replace(self._verdict, until=until)
        for event in self._open().feed(pcm):
            verdict = verdict.after(event)
        self._verdict = verdict

    def _close(self) -> None:
        for resource in (self._keeper, self._own_runner):
            if resource:
                resource.close()
        self._keeper = self._own_runner = None
        self._verdict = _Verdict(self._verdict.until)
