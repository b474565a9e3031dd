"""What stops a Pipecat bot in mid-answer: with Pipecat's defaults, and with our strategies.

    python benchmarks/over_the_bot.py CORPORA

Each recording is played as loud as speech, 1.5 s into the answer. No recogniser runs, so the sound
alone decides. A request should stop the bot, and a noise should not.
"""

import json

import numpy as np
import virtual_time
from common import dev_turns, parser
from frameworks import Caller
from loguru import logger
from pipecat.audio.vad.silero import SileroVADAnalyzer
from pipecat.frames.frames import TTSSpeakFrame
from pipecat.processors.aggregators.llm_context import LLMContext
from pipecat.processors.aggregators.llm_response_universal import (
    LLMUserAggregator,
    LLMUserAggregatorParams,
)
from pipecat.turns.user_stop import SpeechTimeoutUserTurnStopStrategy
from pipecat.turns.user_turn_strategies import UserTurnStrategies
from pipecat_bot import Loudspeaker, Voice, converse

from turnkeeper import Model, Replay
from turnkeeper.audio.files import read
from turnkeeper.integrations.pipecat import TurnkeeperStrategies
from turnkeeper.units import RATE
from turnkeeper_export.synthetic.scenes import scaled

LEAD_SECONDS = 1.5
SPEECH_RMS = 0.07
BODILY = ("coughing", "sneezing", "laughing", "breathing", "snoring", "crying_baby")


def silero():
    """Pipecat's own start strategies. Which one stops a turn makes no difference here."""
    return UserTurnStrategies(stop=[SpeechTimeoutUserTurnStopStrategy()]), SileroVADAnalyzer()


async def stopped_after(new, sound):
    strategies, vad = new()
    params = LLMUserAggregatorParams(user_turn_strategies=strategies, vad_analyzer=vad)
    bot = [LLMUserAggregator(LLMContext(), params=params), Voice(), Loudspeaker()]
    audio = np.pad(scaled(sound[: 3 * RATE], SPEECH_RMS), (round(LEAD_SECONDS * RATE), RATE // 2))
    audio += np.random.default_rng(0).normal(0, 5e-4, len(audio))
    times = await converse(Caller(audio), bot, TTSSpeakFrame("and so on " * 10))
    assert times["BotStartedSpeaking"][0] < LEAD_SECONDS
    return next((at - LEAD_SECONDS for at in times["UserStartedSpeaking"]), np.nan)


def main():
    folder = parser(__doc__.splitlines()[0]).parse_args().corpora
    logger.disable("pipecat")
    runner = Replay(Model(words=False))
    turns = [
        turn for each in dev_turns(folder, ("learners", "coffee"), 30).values() for turn in each
    ]
    groups = {"requests": [turn.samples()[round(turn.speech[0][0] * RATE) :] for turn in turns]}
    for sound in map(json.loads, (folder / "sounds/sounds.jsonl").read_text().splitlines()):
        if sound["split"] == "dev" and sound["kind"] != "wake_word":
            group = "coughs, sneezes, laughs, babies" if sound["kind"] in BODILY else "other noises"
            audio = read(folder / "sounds" / sound["audio"])
            groups.setdefault(group, []).append(audio[max(np.argmax(abs(audio)) - RATE, 0) :])
    systems = {"Silero": silero, "turnkeeper": lambda: (t := TurnkeeperStrategies(runner), t.vad)}
    for group, sounds in groups.items():
        for name, new in systems.items():
            delays = np.array([virtual_time.run(stopped_after(new, sound)) for sound in sounds])
            stops = delays[~np.isnan(delays)]
            median, late = np.percentile(stops, (50, 95)) if len(stops) else (np.nan, np.nan)
            figures = f"{len(stops):3} of {len(sounds):3} stop it, after {median:.2f} s"
            print(f"{group:32} {name:10} {figures} (95%: {late:.2f} s)", flush=True)


if __name__ == "__main__":
    main()
