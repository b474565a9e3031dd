"""turnkeeper and Smart Turn, each inside a Pipecat pipeline.

    python benchmarks/in_pipecat.py CORPORA/calls CORPORA/learners CORPORA/dictation

A cut-in is a turn that Pipecat stops before the person has finished. The delay runs from the end
of speech to Pipecat's stop, and is capped at 2 s.
"""

from functools import partial

from frameworks import compare, parser
from loguru import logger
from pipecat.audio.turn.smart_turn.local_smart_turn_v3 import LocalSmartTurnAnalyzerV3
from pipecat.audio.vad.silero import SileroVADAnalyzer
from pipecat.processors.aggregators.llm_context import LLMContext
from pipecat.processors.aggregators.llm_response_universal import (
    LLMUserAggregator,
    LLMUserAggregatorParams,
)
from pipecat.turns.user_stop import TurnAnalyzerUserTurnStopStrategy
from pipecat.turns.user_turn_strategies import UserTurnStrategies
from pipecat_bot import Recogniser, converse

from turnkeeper import Model, Replay
from turnkeeper.integrations.pipecat import TurnkeeperAnalyzer, TurnkeeperStrategies


def behind_silero(analyzer, transcripts):
    stop = TurnAnalyzerUserTurnStopStrategy(
        turn_analyzer=analyzer(), wait_for_transcript=transcripts
    )
    return UserTurnStrategies(stop=[stop]), SileroVADAnalyzer()


def ours(runners, eagerness, transcripts):
    turns = TurnkeeperStrategies(
        runners[transcripts], eagerness=eagerness, wait_for_transcript=transcripts
    )
    return turns, turns.vad


async def turn_stops(new, transcripts, caller):
    strategies, vad = new(transcripts)
    params = LLMUserAggregatorParams(user_turn_strategies=strategies, vad_analyzer=vad)
    user = LLMUserAggregator(LLMContext(), params=params)
    times = await converse(caller, [Recogniser(caller), user] if transcripts else [user])
    return times["UserStoppedSpeaking"]


def main():
    args = parser(__doc__).parse_args()
    logger.disable("pipecat")
    model = Model(args.model)
    runners = {False: Replay(model), True: Replay(model.without_words())}
    analyzer = partial(TurnkeeperAnalyzer, runners[False], eagerness=args.eagerness)
    systems = {
        "Smart Turn": partial(behind_silero, LocalSmartTurnAnalyzerV3),
        "TurnkeeperStrategies": partial(ours, runners, args.eagerness),
        "TurnkeeperAnalyzer": partial(behind_silero, analyzer),
    }
    rows = {
        f"{name}, {label}": partial(turn_stops, new, transcripts)
        for label, transcripts in (("transcripts", True), ("no transcripts", False))
        for name, new in systems.items()
    }
    compare(rows, args)


if __name__ == "__main__":
    main()
