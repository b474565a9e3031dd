"""A turn analyzer for Pipecat, in place of Smart Turn. Pipecat shows an analyzer only audio."""

from pathlib import Path

from pipecat.audio.turn.base_turn_analyzer import BaseTurnAnalyzer, BaseTurnParams, EndOfTurnState
from pipecat.metrics.metrics import TurnMetricsData

from turnkeeper.errors import TurnkeeperError
from turnkeeper.integrations.call import STOP_SECONDS, Call, Setup
from turnkeeper.keeper import Runner
from turnkeeper.models.thresholds import DEFAULT_EAGERNESS


class TurnkeeperParams(BaseTurnParams):
    eagerness: float
    stop_secs: float


def metrics(call: Call, processor: str, complete: bool) -> TurnMetricsData:
    return TurnMetricsData(
        processor=processor,
        is_complete=complete,
        probability=call.verdict.confidence,
        e2e_processing_time_ms=call.silence * 1000,
    )


class TurnkeeperAnalyzer(BaseTurnAnalyzer):
    """Completes Pipecat's turn once turnkeeper is sure enough, and Pipecat's own VAD is quiet.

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
        stop_secs: float = STOP_SECONDS,
        sample_rate: int | None = None,
    ) -> None:
        super().__init__(sample_rate=sample_rate)
        self._call = Call(Setup(model, domain, words, eagerness, stop_secs))
        self._params = TurnkeeperParams(eagerness=eagerness, stop_secs=stop_secs)
        self._complete = False  # and Pipecat has been told
        if sample_rate:
            self.set_sample_rate(sample_rate)

    @property
    def params(self) -> TurnkeeperParams:
        return self._params

    @property
    def speech_triggered(self) -> bool:
        return self._call.in_turn and not self._complete

    def set_sample_rate(self, sample_rate: int) -> None:
        super().set_sample_rate(sample_rate)
        self._call.start(self.sample_rate)

    def expect(self, kind: str | None) -> None:
        """Say what the bot has asked for, such as "number". It covers the next turn."""
        self._call.expect(kind)

    def append_audio(self, buffer: bytes, is_speech: bool) -> EndOfTurnState:
        """Only queues the audio, so a decision is reported one chunk after it is made."""
        if not self.sample_rate:
            raise TurnkeeperError("the analyzer needs set_sample_rate() before any audio")
        over = self._call.is_over  # asked first, so that it does not race with the engine
        self._call.hear(buffer)
        if is_speech:
            self._note_speech()
        completed = not is_speech and self._complete_if(over or self._call.is_overdue)
        return EndOfTurnState.COMPLETE if completed else EndOfTurnState.INCOMPLETE

    def update_vad_start_secs(self, vad_start_secs: float) -> None:
        """Pipecat calls this as its VAD hears speech. If the audio came in a burst, the call is the
        only sign: the VAD's frames queue behind that audio, so none of it is marked as speech."""
        self._note_speech()

    async def analyze_end_of_turn(self) -> tuple[EndOfTurnState, TurnMetricsData]:
        """Pipecat asks when its VAD falls quiet, and after `append_audio` completes a turn."""
        if self.speech_triggered:
            await self.caught_up()
            self._complete_if(self._call.is_over)
        state = EndOfTurnState.COMPLETE if self._complete else EndOfTurnState.INCOMPLETE
        return state, metrics(self._call, type(self).__name__, self._complete)

    async def caught_up(self) -> None:
        """Wait until the engine has heard all the audio appended so far."""
        await self._call.caught_up()

    def clear(self) -> None:
        self._complete = False
        self._call.end_turn()

    async def cleanup(self) -> None:
        """Pipecat also calls this when it changes strategies, and may then set it up again."""
        self.clear()
        await self._call.stop()

    def _note_speech(self) -> None:
        self._complete = False
        self._call.note_voice()

    def _complete_if(self, over: bool) -> bool:
        """True only the first time."""
        if self._complete or not over:
            return False
        self._complete = True
        return True
