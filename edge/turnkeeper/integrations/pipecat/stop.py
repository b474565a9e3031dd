"""When the person's turn stops, and when the answer may be prepared before that."""

import asyncio
from importlib.metadata import version

from packaging.version import Version
from pipecat.frames.frames import (
    Frame,
    InputAudioRawFrame,
    InterimTranscriptionFrame,
    MetricsFrame,
    STTMetadataFrame,
    TranscriptionFrame,
    UserTurnResponseCancelFrame,
    VADUserStartedSpeakingFrame,
    VADUserStoppedSpeakingFrame,
)
from pipecat.processors.frame_processor import FrameProcessorSetup
from pipecat.turns.types import UserTurnSpeculation
from pipecat.turns.user_stop import BaseUserTurnStopStrategy, NormalizedMatch

from turnkeeper.integrations.call import Call
from turnkeeper.integrations.call.ear import Stage
from turnkeeper.integrations.pipecat.analyzer import metrics
from turnkeeper.integrations.pipecat.bot import Bot
from turnkeeper.integrations.pipecat.vad import TurnkeeperVAD

_POLL_SECONDS = 0.25  # between looks at an open turn whose audio may have stopped coming
# From then on, Pipecat itself puts the turn's final transcripts before a speculation's text.
_ADDS_FINALS = Version(version("pipecat-ai")).release >= (1, 17)


class TurnkeeperStop(BaseUserTurnStopStrategy):
    """Stops the turn once the call says that it is over, and its last words are transcribed.

    From `respond` until then the chat model works on the words so far. Pipecat holds that answer
    back, and it is used if the words stay the same.
    """

    def __init__(
        self, call: Call, vad: TurnkeeperVAD, wait_for_transcript: bool, speculate: bool
    ) -> None:
        super().__init__()
        self._call, self._vad, self._bot = call, vad, Bot(call)
        self._waits, self._speculates = wait_for_transcript, speculate
        self._setup: FrameProcessorSetup | None = None
        self._watch: asyncio.Task[None] | None = None  # while a turn is open
        self._speaking = False  # by the VAD
        self._reported = False  # that the turn is over
        self._finalized = False  # the recogniser has said that no more words are coming
        self._slowest = self._stop_secs = 0.0  # seconds from the end of speech: its, and the VAD's
        self._guess: str | None = None  # the words that the chat model is answering
        self._tried = ""  # the last that it was given

    @property
    def requires_vad(self) -> bool:
        """Then Pipecat, from 1.19, runs Silero where it is given no VAD."""
        return True

    @property
    def wait_for_transcript(self) -> bool:
        return self._waits

    @wait_for_transcript.setter
    def wait_for_transcript(self, waits: bool) -> None:
        """Pipecat switches this off when it finds a speech-to-speech model in the pipeline."""
        self._waits = waits
        if self._setup:
            self._call.start(self._setup.audio_in_sample_rate, transcribed=waits)

    async def setup(self, setup: FrameProcessorSetup) -> None:  # type: ignore[override]
        await super().setup(setup)
        self._setup = setup
        setup.pipeline_worker.add_observer(self._bot)
        self._call.start(setup.audio_in_sample_rate, transcribed=self._waits)
        await self._call.caught_up()

    async def cleanup(self) -> None:
        await self._stop_watching()
        setup, self._setup = self._setup, None
        if setup:
            await setup.pipeline_worker.remove_observer(self._bot)
        await self._call.stop()

    async def handle_user_turn_started(self) -> None:
        self._call.note_voice()
        self._reported, self._tried = False, ""
        self._watch = self._watch or self.create_task(self._watch_for_a_stall())

    async def handle_user_turn_stopped(self) -> None:
        self._call.end_turn()
        await self._withdraw()  # if something else has stopped the turn
        await self._stop_watching()

    async def process_frame(self, frame: Frame) -> None:
        call = self._call
        match frame:
            case InputAudioRawFrame() if not self._vad.in_use:
                call.hear(frame.audio)
            case VADUserStartedSpeakingFrame():
                self._speaking, self._finalized, self._reported = True, False, False
                self._guess, self._tried = None, ""  # Pipecat has dropped that answer
            case VADUserStoppedSpeakingFrame():
                self._speaking, self._stop_secs = False, frame.stop_secs
            case TranscriptionFrame() | InterimTranscriptionFrame():
                final = isinstance(frame, TranscriptionFrame)
                self._finalized = isinstance(frame, TranscriptionFrame) and frame.finalized
                call.transcribed(frame.text, final)
            case Frame() if type(frame).__name__ == "TranscriptionFinalizedFrame":  # after 1.15
                self._finalized = True
            case STTMetadataFrame():
                self._slowest = frame.ttfs_p99_latency
            case UserTurnResponseCancelFrame():
                self._guess = None  # as when the chat model wants a tool, which cannot be undone
            case _:
                self._bot.follow(frame)
        if call.in_turn and (self._speaking or isinstance(frame, VADUserStoppedSpeakingFrame)):
            call.note_voice()
        await call.caught_up()
        await self._decide()

    async def _decide(self) -> None:
        """Pipecat's two tasks both come here, so the state changes before each `await`."""
        call = self._call
        if not call.in_turn or self._speaking or self._reported:
            return
        stage = call.verdict.stage
        if self._guess is not None and not NormalizedMatch().matches(self._guess, call.text):
            await self._withdraw()
        elif call.is_over and self._has_words():
            await self._stop()
        elif stage in (Stage.LIKELY_OVER, Stage.OVER) and self._guess is None:
            await self._speculate()

    def _has_words(self) -> bool:
        """As Pipecat's own strategies wait. But a noise will never be transcribed."""
        call = self._call
        stalled = call.verdict.stalled
        settled = self._finalized or stalled or call.silence + self._stop_secs >= self._slowest
        return not self._waits or (
            settled and (bool(call.finals) or call.verdict.stage is Stage.NOISE)
        )

    async def _stop(self) -> None:
        confirms, self._guess, self._reported = self._guess is not None, None, True
        report = MetricsFrame(data=[metrics(self._call, type(self).__name__, complete=True)])
        await self.report_user_turn_stopped(confirms_speculation=confirms)
        await self.push_frame(report)

    async def _speculate(self) -> None:
        call = self._call
        if self._speculates and self._waits and call.text and call.text != self._tried:
            self._guess = self._tried = call.text
            speculation = UserTurnSpeculation(call.interim if _ADDS_FINALS else call.text)
            await self.start_user_turn_speculation(speculation)

    async def _withdraw(self) -> None:
        if self._guess is not None:
            self._guess = None
            await self.cancel_user_turn_speculation()

    async def _watch_for_a_stall(self) -> None:
        while self._watch is asyncio.current_task():
            heard = self._call.now
            await asyncio.sleep(_POLL_SECONDS)
            if self._call.now == heard:
                self._call.flush()
                await self._call.caught_up()
                await self._decide()

    async def _stop_watching(self) -> None:
        watch, self._watch = self._watch, None
        if watch and watch is not asyncio.current_task():
            await self.cancel_task(watch)
