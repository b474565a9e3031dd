"""A turn detector for LiveKit Agents, on its streaming audio protocol."""

import asyncio
import time
from pathlib import Path

from livekit import rtc
from livekit.agents import (
    AgentSession,
    ConversationItemAddedEvent,
    UserInputTranscribedEvent,
    llm,
)
from livekit.agents.voice.turn import TurnDetectionEvent

from turnkeeper.engine.options import check_expectation
from turnkeeper.errors import TurnkeeperError
from turnkeeper.integrations.call import STOP_SECONDS, Call, Setup
from turnkeeper.keeper import Runner
from turnkeeper.models.thresholds import DEFAULT_EAGERNESS

_WORDS_SECONDS = 1.0  # of silence, until which the last words are waited for
_SPARE_SECONDS = 0.5  # past `stop_secs`: LiveKit's own timeout is for audio that stops coming


class TurnkeeperDetector:
    """One session's `turn_detection`. After `attach(session)` it also gets the transcripts and the
    agent's words, and our own recogniser then runs only with `words=True` or a domain.

    `model`, `domain` and `eagerness` are as for `Keeper`. After `stop_secs` of silence the turn is
    over whatever the engine says.
    """

    model = provider = "turnkeeper"

    def __init__(
        self,
        model: str | Path | Runner = "default",
        *,
        domain: str | Path | None = None,
        words: bool | None = None,
        eagerness: float = DEFAULT_EAGERNESS,
        stop_secs: float = STOP_SECONDS,
    ) -> None:
        self._setup = Setup(model, domain, words, eagerness, stop_secs)
        self._session: AgentSession | None = None
        self._stream: _Stream | None = None  # the newest
        self._expected: str | None = None  # before there is one

    def attach(self, session: AgentSession) -> None:
        """Call it before the session starts."""
        if self._session not in (None, session):
            raise TurnkeeperError("each session needs a detector of its own: share only the model")
        self._session = session
        session.on("user_input_transcribed", self._on_transcript)
        session.on("conversation_item_added", self._on_item)

    def expect(self, kind: str | None) -> None:
        """Say what the agent has asked for, where its words do not show. It covers one turn."""
        check_expectation(kind, self._setup.model.slot_names)
        if self._stream:
            self._stream.call.expect(kind)
        else:
            self._expected = kind

    def stream(self, *, conn_options: object = None) -> "_Stream":
        """LiveKit calls this as an agent starts."""
        session = self._session
        stt = session and (session.current_agent.stt or session.stt)
        # One that must be flushed gives its last words only after we have answered.
        self._stream = _Stream(self._setup, bool(stt and not stt.capabilities.manual_flush))
        self._stream.call.expect(self._expected)
        self._expected = None
        return self._stream

    def _on_transcript(self, event: UserInputTranscribedEvent) -> None:
        if self._stream:
            self._stream.transcribed(event.transcript, event.is_final)

    def _on_item(self, event: ConversationItemAddedEvent) -> None:
        item = event.item
        if self._stream and isinstance(item, llm.ChatMessage) and item.role == "assistant":
            self._stream.call.asked(item.text_content or "")


class _Stream:
    """LiveKit asks 0.2 s into each pause, and then chooses between a short wait and a long one. We
    answer only once the turn is over, and always "finished": so each pause has its own wait."""

    model = provider = "turnkeeper"
    is_fallback = False

    def __init__(self, setup: Setup, transcribed: bool) -> None:
        self.call = Call(setup, self._on_verdict)
        self.prediction_timeout = setup.stop_secs + _SPARE_SECONDS
        self._loop = asyncio.get_running_loop()
        self._transcribed = transcribed
        self._form: tuple[int, int] | None = None  # the audio's rate and channels
        self._answer: asyncio.Future[TurnDetectionEvent] | None = None
        self._final_at = 0.0  # in the call's time
        self._closed = False

    async def unlikely_threshold(self, language: object) -> float:
        return 0.0

    async def backchannel_threshold(self, language: object) -> None:
        return None

    async def supports_language(self, language: object) -> bool:
        return True

    def push_audio(self, frame: rtc.AudioFrame) -> None:
        if self._closed:
            return
        if (form := (frame.sample_rate, frame.num_channels)) != self._form:
            self._form = form
            self.call.start(*form, self._transcribed)
        self.call.hear(bytes(frame.data))
        self._settle()

    def transcribed(self, text: str, final: bool) -> None:
        if not self._closed:
            self._final_at = self.call.now if final else 0.0
            self.call.transcribed(text, final)

    def on_start_of_user_speech(self, *_: float, **__: object) -> None:
        """LiveKit requires these. The engine finds the edges of speech for itself."""

    on_end_of_user_speech = on_start_of_user_speech
    on_start_of_agent_speech = on_end_of_agent_speech = on_start_of_user_speech

    def predict(self, chat_ctx: object = None) -> asyncio.Future[TurnDetectionEvent]:
        """LiveKit's VAD has heard 0.2 s of silence."""
        self.cancel_inference()
        self._answer = answer = self._loop.create_future()
        self._settle()
        return answer

    def cancel_inference(self, *, timed_out: bool = False) -> None:
        """LiveKit's VAD hears the person."""
        self.call.note_voice()
        self._withdraw()

    def flush(self, reason: str | None = None) -> None:
        """LiveKit has ended the turn."""
        self.call.end_turn()
        self._withdraw()

    def end_input(self) -> None:
        self._withdraw()

    async def aclose(self) -> None:
        self._closed = True
        self._withdraw()
        await self.call.stop()

    def _withdraw(self) -> None:
        answer, self._answer = self._answer, None
        if answer:
            answer.cancel()

    def _on_verdict(self) -> None:
        """In the engine's thread. The loop is woken only while LiveKit waits for an answer."""
        if self._answer:
            self._loop.call_soon_threadsafe(self._settle)

    def _settle(self) -> None:
        call, answer = self.call, self._answer
        if not answer or answer.done() or not call.is_over:
            return
        # An answer cannot be taken back, and the last words may yet show that more is coming.
        awaited = self._transcribed and self._final_at <= max(call.verdict.speech_until, 0.0)
        if not awaited or call.silence >= _WORDS_SECONDS:
            self._answer = None
            spoke_at = time.time() - call.silence
            answer.set_result(
                TurnDetectionEvent("eot_prediction", call.verdict.confidence, spoke_at)
            )
