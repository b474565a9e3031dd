"""Stand-in speech services for a real LiveKit `AgentSession`, which then needs no server."""

import asyncio
import time

from livekit import rtc
from livekit.agents import DEFAULT_API_CONNECT_OPTIONS, Agent, llm, stt, tts
from livekit.agents.voice import io
from livekit.plugins import silero

SECONDS_A_WORD = 0.3  # of the agent's
_RATE = 24_000


def vad():
    """Silero's own weights, with the settings of the VAD that a session makes by default."""
    return silero.VAD.load(min_silence_duration=0.25)


class Recogniser(stt.STT):
    """The session gives it each stretch that its VAD marks."""

    def __init__(self, caller):
        super().__init__(capabilities=stt.STTCapabilities(streaming=False, interim_results=False))
        self._caller = caller

    async def _recognize_impl(self, buffer, **_):
        words = stt.SpeechData(language="en", text=await self._caller.transcribe())
        return stt.SpeechEvent(stt.SpeechEventType.FINAL_TRANSCRIPT, alternatives=[words])


class Chat(llm.LLM):
    def __init__(self, answer):
        super().__init__()
        self.answer = answer

    def chat(self, *, chat_ctx, conn_options=DEFAULT_API_CONNECT_OPTIONS, **_):
        return _Answer(self, chat_ctx=chat_ctx, tools=[], conn_options=conn_options)


class _Answer(llm.LLMStream):
    async def _run(self):
        text = self._llm.answer(self._chat_ctx.items[-1].text_content)
        delta = llm.ChoiceDelta(role="assistant", content=text)
        self._event_ch.send_nowait(llm.ChatChunk(id="answer", delta=delta))


class Voice(tts.TTS):
    def __init__(self):
        capabilities = tts.TTSCapabilities(streaming=False)
        super().__init__(capabilities=capabilities, sample_rate=_RATE, num_channels=1)

    def synthesize(self, text, *, conn_options=DEFAULT_API_CONNECT_OPTIONS):
        return _Speech(tts=self, input_text=text, conn_options=conn_options)


class _Speech(tts.ChunkedStream):
    async def _run(self, output):
        output.initialize(
            request_id="speech", sample_rate=_RATE, num_channels=1, mime_type="audio/pcm"
        )
        output.push(b"\1\0" * round(len(self.input_text.split()) * SECONDS_A_WORD * _RATE))


class _Microphone(io.AudioInput):
    def __init__(self, caller):
        super().__init__(label="caller")
        self.ended, self._caller = asyncio.Event(), caller
        self._chunks = caller.chunks(0.05)  # as a room brings them

    async def __anext__(self):
        if not (pcm := await anext(self._chunks, None)):
            self.ended.set()
            raise StopAsyncIteration
        return rtc.AudioFrame(pcm, self._caller.rate, 1, len(pcm) // 2)


class _Loudspeaker(io.AudioOutput):
    def __init__(self):
        super().__init__(label="nowhere", capabilities=io.AudioOutputCapabilities(pause=False))
        self._seconds, self._timer = 0.0, None

    async def capture_frame(self, frame):
        await super().capture_frame(frame)
        if not self._seconds:
            self.on_playback_started(created_at=time.time())
        self._seconds += frame.duration

    def flush(self):
        super().flush()
        self._timer = asyncio.get_running_loop().call_later(self._seconds, self._finish, False)

    def clear_buffer(self):
        if self._timer:
            self._timer.cancel()
        self._finish(interrupted=True)

    def _finish(self, interrupted):
        if seconds := self._seconds:
            self._seconds = 0.0
            self.on_playback_finished(playback_position=seconds, interrupted=interrupted)


async def converse(caller, session):
    """The time and the text of each turn that the session gives its agent."""
    turns = []

    class Noting(Agent):
        async def on_user_turn_completed(self, turn_ctx, new_message):
            turns.append((caller.now, new_message.text_content))

    session.input.audio = microphone = _Microphone(caller)
    session.output.audio = _Loudspeaker()
    await session.start(Noting(instructions=""), record=False)
    await microphone.ended.wait()
    in_time = list(turns)
    await session.aclose()
    return in_time
