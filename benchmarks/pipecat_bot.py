"""A real Pipecat pipeline around stand-in speech services, and a log of what passes through it."""

import asyncio
from collections import defaultdict

from pipecat.frames import frames
from pipecat.pipeline.pipeline import Pipeline
from pipecat.pipeline.worker import PipelineParams, PipelineWorker
from pipecat.processors.frame_processor import FrameProcessor
from pipecat.services.llm_service import LLMService
from pipecat.services.settings import STTSettings, TTSSettings
from pipecat.services.stt_service import SegmentedSTTService
from pipecat.services.tts_service import TTSService
from pipecat.transports.base_output import BaseOutputTransport
from pipecat.transports.base_transport import TransportParams
from pipecat.workers.runner import WorkerRunner

SECONDS_A_WORD = 0.3  # of the bot's


class Recogniser(SegmentedSTTService):
    """It transcribes each stretch that the VAD marks."""

    def __init__(self, caller):
        super().__init__(settings=STTSettings(model=None, language=None), ttfs_p99_latency=1.0)
        self._caller = caller

    async def run_stt(self, audio):
        if text := await self._caller.transcribe():
            yield frames.TranscriptionFrame(text, "", "")


class Chat(LLMService):
    """It thinks for `seconds`, and then gives `answer(words)`."""

    def __init__(self, answer, seconds=0.3):
        super().__init__()
        self.asked, self._answer, self._seconds = [], answer, seconds

    async def process_frame(self, frame, direction):
        await super().process_frame(frame, direction)
        if not isinstance(frame, frames.LLMContextFrame):
            await self.push_frame(frame, direction)
            return
        self.asked.append(words := frame.context.messages[-1]["content"])
        await self.push_frame(frames.LLMFullResponseStartFrame())
        await asyncio.sleep(self._seconds)
        await self.push_frame(frames.LLMTextFrame(self._answer(words)))
        await self.push_frame(frames.LLMFullResponseEndFrame())


class Voice(TTSService):
    def __init__(self):
        settings = TTSSettings(model=None, voice=None, language=None)
        super().__init__(settings=settings, push_start_frame=True, push_stop_frames=True)

    async def run_tts(self, text, context_id):
        samples = round(len(text.split()) * SECONDS_A_WORD * self.sample_rate)
        yield frames.TTSAudioRawFrame(b"\1\0" * samples, self.sample_rate, 1, context_id=context_id)


class Loudspeaker(BaseOutputTransport):
    def __init__(self):
        super().__init__(TransportParams(audio_out_enabled=True))

    async def start(self, frame):
        await super().start(frame)
        await self.set_transport_ready(frame)

    async def write_audio_frame(self, frame):
        await asyncio.sleep(frame.num_frames / frame.sample_rate)
        return True


class _Log(FrameProcessor):
    def __init__(self, caller):
        super().__init__(enable_direct_mode=True)
        self.times, self._caller = defaultdict(list), caller

    async def process_frame(self, frame, direction):
        await super().process_frame(frame, direction)
        self.times[type(frame).__name__.removesuffix("Frame")].append(self._caller.now)
        await self.push_frame(frame, direction)


async def converse(caller, processors, *opening_frames):
    """When each kind of frame, such as "UserStoppedSpeaking", left the pipeline."""
    log, started = _Log(caller), asyncio.Event()
    worker = PipelineWorker(
        Pipeline([*processors, log]),
        params=PipelineParams(audio_in_sample_rate=caller.rate),
        cancel_on_idle_timeout=False,
        enable_rtvi=False,
    )
    worker.add_event_handler("on_pipeline_started", lambda *_: started.set())

    async def speak():
        await started.wait()
        await worker.queue_frames(opening_frames)
        async for pcm in caller.chunks(0.02):
            await worker.queue_frame(frames.InputAudioRawFrame(pcm, caller.rate, 1))
        await asyncio.sleep(0.001)
        times = defaultdict(list, {kind: list(each) for kind, each in log.times.items()})
        await worker.cancel()
        return times

    runner = WorkerRunner(handle_sigint=False)
    await runner.add_workers(worker)
    return (await asyncio.gather(runner.run(), speak()))[1]
