"""When the person's turn starts, which is also when the bot is interrupted."""

from pipecat.frames.frames import (
    BotStartedSpeakingFrame,
    BotStoppedSpeakingFrame,
    Frame,
    InterimTranscriptionFrame,
    TranscriptionFrame,
    VADUserStartedSpeakingFrame,
)
from pipecat.turns.user_start import BaseUserTurnStartStrategy

from turnkeeper.features.lexical import acknowledges
from turnkeeper.integrations.call import Call
from turnkeeper.integrations.pipecat.vad import TurnkeeperVAD
from turnkeeper.words.domain.spoken import spoken

_STRAY_SECONDS = 0.6  # words that have opened no turn by then never will, and are dropped


class TurnkeeperStart(BaseUserTurnStartStrategy):
    """At the engine's `speech_start`, `cancel` or `interrupt`. A transcript starts a turn too, for
    a voice that the engine missed, unless it only acknowledges what the bot is saying."""

    def __init__(self, call: Call, vad: TurnkeeperVAD) -> None:
        super().__init__()
        self._call, self._vad = call, vad
        self._in_turn = self._bot_speaking = False
        self._stray_at: float | None = None  # when an acknowledgement was last transcribed

    async def handle_user_turn_started(self) -> None:
        self._in_turn, self._stray_at = True, None

    async def handle_user_turn_stopped(self) -> None:
        self._in_turn = False

    async def process_frame(self, frame: Frame) -> None:
        if self._starts(frame):
            await self.report_user_turn_started()
        elif self._stray_at is not None and self._call.now - self._stray_at > _STRAY_SECONDS:
            self._stray_at = None
            self._call.forget_words()
            await self.trigger_reset_aggregation()

    def _starts(self, frame: Frame) -> bool:
        match frame:
            case BotStartedSpeakingFrame() | BotStoppedSpeakingFrame():
                self._bot_speaking = isinstance(frame, BotStartedSpeakingFrame)
            case _ if self._in_turn:
                return False
            case VADUserStartedSpeakingFrame() if self._vad.in_use:
                return True
            case TranscriptionFrame() | InterimTranscriptionFrame() if frame.text.strip():
                if not (self._bot_speaking and acknowledges(spoken(frame.text))):
                    return True
                self._stray_at = self._call.now
        return not (self._in_turn or self._vad.in_use) and self._call.has_new_speech
