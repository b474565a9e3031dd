"""For the tests of Pipecat and LiveKit: a caller with a script, and the manual's own lines."""

import re
from pathlib import Path

from frameworks import Caller

from support.sounds import duration, scene
from turnkeeper import Keeper, Replay
from turnkeeper.audio.pcm import to_pcm16
from turnkeeper.integrations.call.ear import commit_after
from turnkeeper.models.thresholds import Waits

COMMIT_SECONDS = commit_after(Waits(0.3, 1.0))  # with the `timer` fixture
WORDS = {
    "request": "Turn on the kitchen lights.",
    "question": "What is the weather like today?",
    "yes": "Yes.",
    "unfinished": "I would like to set a timer for the",
    "rest": "pasta, for twelve minutes.",
    "second_voice": "Wait a moment please and play some music in the living room.",
}


def caller(*parts, **other_words):
    """It plays `scene(*parts)`. A recogniser hears each sound's words, or those given for it."""
    words = WORDS | other_words
    named = [(at, part) for at, part in enumerate(parts) if isinstance(part, str)]
    timed = [(duration(0, *parts[:at]), words[name]) for at, name in named]
    return Caller(scene(*parts), timed)


def speech_end(model, audio, rate=16000):
    """Of the first turn, as the engine hears it."""
    with Keeper(Replay(model), rate=rate) as keeper:
        return next(e.end for e in keeper.feed(to_pcm16(audio)) if e.event == "turn_end")


def from_the_manual(page, holding, **names):
    """The names that the page's first example with that text defines."""
    text = (Path(__file__).parents[2] / "docs" / page).read_text()
    exec(next(c for c in re.findall(r"```python\n(.*?)```", text, re.S) if holding in c), names)
    return names
