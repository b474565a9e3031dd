"""The analyzer inside a real Pipecat pipeline, and on its own."""

import asyncio
import threading

import numpy as np
import pytest
import soxr
import virtual_time
from frameworks import Caller
from pipecat.audio.turn.base_turn_analyzer import EndOfTurnState
from pipecat.audio.vad.silero import SileroVADAnalyzer
from pipecat.audio.vad.vad_analyzer import VADAnalyzer
from pipecat.frames.frames import EndFrame, InputAudioRawFrame, TranscriptionFrame
from pipecat.pipeline.pipeline import Pipeline
from pipecat.pipeline.worker import PipelineWorker
from pipecat.processors.aggregators.llm_context import LLMContext
from pipecat.processors.aggregators.llm_response_universal import (
    LLMUserAggregator,
    LLMUserAggregatorParams,
)
from pipecat.turns.user_stop import TurnAnalyzerUserTurnStopStrategy
from pipecat.turns.user_turn_strategies import UserTurnStrategies
from pipecat.workers.runner import WorkerRunner
from pipecat_bot import converse

from support.calls import COMMIT_SECONDS, from_the_manual, speech_end
from support.sounds import duration, scene
from turnkeeper import Keeper, Live, Replay, TurnkeeperError
from turnkeeper.audio.pcm import to_pcm16
from turnkeeper.integrations.pipecat import TurnkeeperAnalyzer

pytestmark = pytest.mark.anyio

CHUNK = 320  # samples: the 20 ms that Pipecat's transports send


class Loudness(VADAnalyzer):
    """Pipecat's VAD timing at the rates that its Silero refuses."""

    def num_frames_required(self):
        return self.sample_rate // 50

    def voice_confidence(self, buffer):
        return float(np.frombuffer(buffer, "<i2").std() > 100)


async def turn_stops(analyzer, vad, audio, rate=16000):
    stop = TurnAnalyzerUserTurnStopStrategy(turn_analyzer=analyzer, wait_for_transcript=False)
    params = LLMUserAggregatorParams(
        user_turn_strategies=UserTurnStrategies(stop=[stop]), vad_analyzer=vad
    )
    user = LLMUserAggregator(LLMContext(), params=params)
    return (await converse(Caller(audio, rate=rate), [user]))["UserStoppedSpeaking"]


async def completes_after(analyzer, audio, is_speech=False):
    """Seconds of this audio until the analyzer completes the turn, if it does."""
    for start in range(0, len(audio), CHUNK):
        state = analyzer.append_audio(to_pcm16(audio[start : start + CHUNK]), is_speech)
        if state is EndOfTurnState.COMPLETE:
            return (start + CHUNK) / 16000
        await analyzer.caught_up()
    return None


def test_in_a_pipeline_each_request_is_one_turn_stopped_after_its_end():
    audio = scene(0.5, "request", 2.2, "question", 2.2)
    first, second = virtual_time.run(turn_stops(TurnkeeperAnalyzer(), SileroVADAnalyzer(), audio))
    assert 0 < first - duration(0.5, "request") < 2
    assert 0 < second - duration(0.5, "request", 2.2, "question") < 2


async def test_the_manuals_lines_hand_a_transcribed_turn_to_the_chat_model():
    manual = from_the_manual("pipecat.md", "TurnAnalyzerUserTurnStopStrategy(")
    params = LLMUserAggregatorParams(
        user_turn_strategies=manual["strategies"],
        vad_analyzer=SileroVADAnalyzer(),
        user_turn_stop_timeout=600,  # so that only the analyzer can stop the turn
        audio_idle_timeout=0,
    )
    context = LLMContext()
    user = LLMUserAggregator(context, params=params)
    started, stopped = asyncio.Event(), asyncio.Event()
    user.add_event_handler("on_user_turn_started", lambda *_: started.set())
    user.add_event_handler("on_user_turn_stopped", lambda *_: stopped.set())
    worker = PipelineWorker(Pipeline([user]), cancel_on_idle_timeout=False, enable_rtvi=False)

    async def send(*parts):
        for chunk in np.array_split(audio := scene(*parts), len(audio) // CHUNK):
            await worker.queue_frame(InputAudioRawFrame(to_pcm16(chunk), 16000, 1))

    async def speak():
        await send(0.3, "request", 0.5)  # in one burst: Pipecat's VAD frames queue up behind it
        await started.wait()
        await asyncio.sleep(0.2)  # the interruption that a new turn causes would drop the text
        await worker.queue_frame(TranscriptionFrame("Lights on.", "", "", finalized=True))
        await send(4)
        await stopped.wait()
        await worker.queue_frame(EndFrame())

    runner = WorkerRunner(handle_sigint=False)
    await runner.add_workers(worker)
    await asyncio.wait_for(asyncio.gather(runner.run(), speak()), 120)
    assert context.messages == [{"role": "user", "content": "Lights on."}]


@pytest.mark.parametrize("rate", [8000, 16000, 24000, 48000])
def test_in_a_pipeline_the_turn_stops_after_the_same_wait_at_any_rate(timer, rate):
    audio = soxr.resample(scene(0.5, "request", 1.5), 16000, rate)
    analyzer = TurnkeeperAnalyzer(Replay(timer))
    (stop,) = virtual_time.run(turn_stops(analyzer, Loudness(), audio, rate))
    assert stop == pytest.approx(speech_end(timer, audio, rate) + COMMIT_SECONDS, abs=0.06)


async def test_an_early_decision_waits_for_pipecats_vad_and_is_reported_once(timer):
    analyzer = TurnkeeperAnalyzer(Replay(timer), sample_rate=16000)
    assert await completes_after(analyzer, scene("request", 0.7), is_speech=True) is None
    state, metrics = await analyzer.analyze_end_of_turn()
    assert state is EndOfTurnState.COMPLETE
    assert metrics.is_complete
    assert await completes_after(analyzer, scene(4)) is None


async def test_a_respond_that_was_cancelled_completes_nothing(timer):
    analyzer = TurnkeeperAnalyzer(Replay(timer), sample_rate=16000)
    await completes_after(analyzer, scene("unfinished", 0.7, "rest"), is_speech=True)
    assert (await analyzer.analyze_end_of_turn())[0] is EndOfTurnState.INCOMPLETE
    assert analyzer.speech_triggered
    assert await completes_after(analyzer, scene(2)) == pytest.approx(COMMIT_SECONDS, abs=0.15)


async def test_speech_that_only_pipecat_heard_ends_on_a_timer_not_on_the_last_turn(timer):
    analyzer = TurnkeeperAnalyzer(Replay(timer), sample_rate=16000)
    await completes_after(analyzer, scene("request"), is_speech=True)
    await completes_after(analyzer, scene(2))
    analyzer.clear()
    await completes_after(analyzer, scene(0.5), is_speech=True)
    assert await completes_after(analyzer, scene(2)) == pytest.approx(0.6, abs=0.03)


async def test_a_stuck_engine_blocks_nothing_and_stop_secs_still_ends_the_turn(timer, monkeypatch):
    unstuck = threading.Event()
    monkeypatch.setattr(Keeper, "feed", lambda *_: unstuck.wait(60) and [])
    analyzer = TurnkeeperAnalyzer(Replay(timer), sample_rate=16000, stop_secs=1)
    analyzer.append_audio(to_pcm16(scene("yes")), True)
    analysis = asyncio.create_task(analyzer.analyze_end_of_turn())
    await asyncio.sleep(0.05)
    states = [analyzer.append_audio(to_pcm16(scene(0.4)), False) for _ in range(3)]
    assert [state.name for state in states] == ["INCOMPLETE", "INCOMPLETE", "COMPLETE"]
    assert not analysis.done()
    unstuck.set()
    await analysis


async def test_it_can_be_set_up_again_after_cleanup():
    analyzer = TurnkeeperAnalyzer("lean", eagerness=1)
    for _ in range(2):
        analyzer.set_sample_rate(16000)
        await completes_after(analyzer, scene("request"), is_speech=True)
        assert await completes_after(analyzer, scene(2)) < 0.55
        await analyzer.cleanup()


def test_two_calls_share_one_model(timer):
    shared = Live(timer, streams=2)

    async def both():
        scenes = (scene(lead, "request", 1.5) for lead in (0.32, 0.96))
        calls = (turn_stops(TurnkeeperAnalyzer(shared), Loudness(), audio) for audio in scenes)
        return await asyncio.gather(*calls)

    (early,), (late,) = virtual_time.run(both())
    shared.close()
    assert late - early == pytest.approx(0.64, abs=0.07)


async def test_a_yes_no_question_is_answered_sooner(model):
    delays = []
    for kind in (None, "yes_no"):
        analyzer = TurnkeeperAnalyzer(Replay(model), sample_rate=16000, eagerness=0.15)
        analyzer.expect(kind)
        await completes_after(analyzer, scene(0.3, "yes"), is_speech=True)
        delays.append(await completes_after(analyzer, scene(3)))
    assert delays[1] < delays[0]


@pytest.mark.parametrize("bad", [{"eagerness": 2}, {"stop_secs": -1}, {"model": "no-such"}])
def test_bad_settings_fail_where_they_are_written(bad):
    with pytest.raises(TurnkeeperError):
        TurnkeeperAnalyzer(**bad)
