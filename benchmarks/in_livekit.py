"""turnkeeper and plain voice-activity endpointing, each inside a LiveKit `AgentSession`.

    python benchmarks/in_livekit.py CORPORA/calls CORPORA/learners CORPORA/dictation

Cut-ins and delay are as in in_pipecat.py. LiveKit's own turn models are never run: their licence
forbids using their results to develop another model.
"""

import logging
from functools import partial

from frameworks import compare, parser
from livekit.agents import AgentSession
from livekit_agent import Recogniser, converse, vad

from turnkeeper import Model, Replay
from turnkeeper.integrations.livekit import TurnkeeperDetector


async def turn_ends(new_detector, voice, caller):
    detector = new_detector()
    session = AgentSession(
        vad=voice, stt=Recogniser(caller), turn_handling={"turn_detection": detector}
    )
    if detector != "vad":
        detector.attach(session)
    return [at for at, _ in await converse(caller, session)]


def main():
    args = parser(__doc__).parse_args()
    logging.disable(logging.WARNING)
    ours = partial(
        TurnkeeperDetector, Replay(Model(args.model, words=False)), eagerness=args.eagerness
    )
    voice = vad()
    systems = {'"vad"': lambda: "vad", "TurnkeeperDetector": ours}
    compare({name: partial(turn_ends, new, voice) for name, new in systems.items()}, args)


if __name__ == "__main__":
    main()
