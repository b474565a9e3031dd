"""What Pipecat and LiveKit need alike: one conversation's engine, beside an event loop.

`Call` lives on the loop, and says when the person's turn is over. Its `Ear` runs the engine in a
thread, and gives a `Verdict`. A `Setup` is the models and settings of both.
"""

from turnkeeper.integrations.call.call import Call
from turnkeeper.integrations.call.setup import STOP_SECONDS, Setup

__all__ = ["STOP_SECONDS", "Call", "Setup"]
