"""turnkeeper and Smart Turn, each inside a Pipecat pipeline with Pipecat's own VAD.

    python benchmarks/in_pipecat.py CORPORA/calls CORPORA/learners CORPORA/dictation

A cut-in is a turn that Pipecat stops before the person has finished. The delay runs from the end
of speech to Pipecat's stop, and is capped at 2 s. Each figure is a mean of the corpora's.
"""

import argparse
import asyncio
import random
from collections.abc import Callable
from functools import partial

import numpy as np
from loguru import logger
from pipecat.audio.turn.base_turn_analyzer import BaseTurnAnalyzer
from pipecat.audio.turn.smart_turn.base_smart_turn import SmartTurnParams
from pipecat.audio.vad.silero import SileroVADAnalyzer
from pipecat.audio.vad.vad_analyzer import VADAnalyzer
from pipecat.frames.frames import EndFrame, InputAudioRawFrame
from pipecat.pipeline.pipeline import Pipeline
from pipecat.pipeline.worker import PipelineParams, PipelineWorker
from pipecat.processors.audio.vad_processor import VADProcessor
from pipecat.turns.user_stop import TurnAnalyzerUserTurnStopStrategy
from pipecat.turns.user_turn_processor import UserTurnProcessor
from pipecat.turns.user_turn_strategies import UserTurnStrategies
from pipecat.workers.runner import WorkerRunner

from turnkeeper import Model, Replay
from turnkeeper.audio.pcm import to_pcm16
from turnkeeper.integrations.pipecat import TurnkeeperAnalyzer
from turnkeeper.units import RATE, Samples
from turnkeeper_export.corpus.turns import CorpusTurn, by_corpus, read_corpora, select
from turnkeeper_export.evaluation.metric import outcome


async def turn_stops(
    analyzer: BaseTurnAnalyzer, vad: VADAnalyzer, audio: Samples, rate: int = RATE
) -> list[float]:
    """The audio times at which Pipecat stops the user's turn. Computing takes no audio time."""
    stop = TurnAnalyzerUserTurnStopStrategy(turn_analyzer=analyzer, wait_for_transcript=False)
    # The timeout is by the clock, which a busy machine would let into the result.
    turns = UserTurnProcessor(
        user_turn_strategies=UserTurnStrategies(stop=[stop]), user_turn_stop_timeout=600
    )
    voice = VADProcessor(vad_analyzer=vad, audio_idle_timeout=0)
    worker = PipelineWorker(
        Pipeline([voice, turns]),
        params=PipelineParams(audio_in_sample_rate=rate),
        cancel_on_idle_timeout=False,
        enable_rtvi=False,
    )
    started, stops, now = asyncio.Event(), [], 0.0
    passed = {voice: asyncio.Queue(), turns: asyncio.Queue()}
    worker.add_event_handler("on_pipeline_started", lambda *_: started.set())
    turns.add_event_handler("on_user_turn_stopped", lambda *_: stops.append(now))
    for processor in passed:
        processor.add_event_handler("on_after_process_frame", lambda p, f: passed[p].put_nowait(f))

    async def send(pcm: bytes) -> None:
        frame = InputAudioRawFrame(pcm, rate, 1)
        await worker.queue_frame(frame)
        for queue in passed.values():
            while await queue.get() is not frame:
                pass

    async def play() -> None:
        nonlocal now
        await started.wait()
        for start in range(0, len(audio), rate // 50):
            now = start / rate + 0.02
            await send(to_pcm16(audio[start : start + rate // 50]))
            if isinstance(analyzer, TurnkeeperAnalyzer):
                await analyzer.caught_up()
        await worker.queue_frame(EndFrame())

    runner = WorkerRunner(handle_sigint=False)
    await runner.add_workers(worker)
    await asyncio.gather(runner.run(), play())
    return stops


def analyzers(args: argparse.Namespace) -> dict[str, Callable[[], BaseTurnAnalyzer]]:
    from pipecat.audio.turn.smart_turn.local_smart_turn_v3 import LocalSmartTurnAnalyzerV3

    runner = Replay(Model(args.model))
    theirs = {
        f"Smart Turn, stop_secs {seconds:g}": partial(
            LocalSmartTurnAnalyzerV3, params=SmartTurnParams(stop_secs=seconds)
        )
        for seconds in args.stop_secs
    }
    return theirs | {
        f"turnkeeper, eagerness {level:g}": partial(TurnkeeperAnalyzer, runner, eagerness=level)
        for level in args.eagerness
    }


async def measure(new: Callable[[], BaseTurnAnalyzer], turns: list[CorpusTurn]) -> list[float]:
    """Cut-ins per hold, and the mean delay. A turn that Pipecat's VAD never hears has no stop."""
    outcomes = []
    for turn in turns:
        stops = await turn_stops(new(), SileroVADAnalyzer(), turn.samples())
        outcomes.append(outcome([(t, True) for t in stops], turn))
    cut_ins, delays = np.transpose(outcomes)
    return [cut_ins.sum() / max(sum(len(turn.holds) for turn in turns), 1), np.nanmean(delays)]


def sample(turns: list[CorpusTurn], count: int) -> list[CorpusTurn]:
    """Up to half with holds, which are rare in some corpora and are where cut-ins happen."""
    turns = random.Random(0).sample(turns, len(turns))
    held = [turn for turn in turns if turn.holds][: count // 2]
    return (held + [turn for turn in turns if turn not in held])[:count]


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpora", nargs="+")
    parser.add_argument("--model", default="default")
    parser.add_argument("--turns", type=int, default=60, help="of each corpus's dev split")
    parser.add_argument("--eagerness", type=float, nargs="*", default=[0.25, 0.5])
    parser.add_argument("--stop-secs", type=float, nargs="*", default=[3, 0.7])
    args = parser.parse_args()
    logger.disable("pipecat")
    corpora = {
        name: sample(turns, args.turns)
        for name, turns in by_corpus(select(read_corpora(args.corpora), "dev")).items()
    }
    for name, turns in corpora.items():
        print(f"{name}: {len(turns)} turns, {sum(len(turn.holds) for turn in turns)} holds")
    print(f"{'cut-ins at mean delay':28}", *(f"{name:>14}" for name in (*corpora, "mean")))
    for name, new in analyzers(args).items():
        rows = [await measure(new, turns) for turns in corpora.values()]
        cells = (f"{cut:4.0%} at {delay:.2f} s" for cut, delay in (*rows, np.mean(rows, axis=0)))
        print(f"{name:28}", *cells, flush=True)


if __name__ == "__main__":
    asyncio.run(main())
