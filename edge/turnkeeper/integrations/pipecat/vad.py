"""The engine's voice activity, in place of Silero's."""

import math

from pipecat.audio.vad.vad_analyzer import VADAnalyzer, VADState

from turnkeeper.integrations.call import Call
from turnkeeper.units import FRAME_SECONDS


class TurnkeeperVAD(VADAnalyzer):
    """Speaking is what the engine takes for the person's turn. So over the bot's speech it begins
    at `interrupt`, and a cough or an "mm-hm" there never reaches a recogniser that follows the VAD.
    Of Pipecat's VAD parameters, only `stop_secs` counts."""

    def __init__(self, call: Call) -> None:
        super().__init__()
        self._call = call
        self._reported = -math.inf  # the end of the speech that Pipecat knows of

    @property
    def in_use(self) -> bool:
        """Then it brings the call its audio, which it sees before the strategies do."""
        return bool(self.sample_rate)

    def num_frames_required(self) -> int:
        return round(self.sample_rate * FRAME_SECONDS)

    def voice_confidence(self, buffer: bytes) -> float:
        """Of the audio that `analyze_audio` has had."""
        verdict = self._call.verdict
        silence = verdict.until - verdict.speech_until + FRAME_SECONDS / 2
        # A short word may be over by the time that it proves to be speech.
        return float(verdict.speech_until > self._reported or silence < self.params.stop_secs)

    async def analyze_audio(self, buffer: bytes) -> VADState:
        self._call.hear(buffer)
        await self._call.caught_up()
        speaking, self._reported = self.voice_confidence(buffer), self._call.verdict.speech_until
        return VADState.SPEAKING if speaking else VADState.QUIET
