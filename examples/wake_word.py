"""A wake word, then turnkeeper, then any recogniser.

    pip install ".[mic]" pymicro-wakeword
    python examples/wake_word.py                       say "hey Jarvis", then a request
    python examples/wake_word.py --wake okay_nabu --recogniser "whisper-cli -nt -f -"

The detector is microWakeWord, which Home Assistant's satellites run. Any other will do: turnkeeper
needs only the time at which the wake word ended.
"""

import argparse
import shlex
import subprocess
from collections.abc import Iterator

from pymicro_wakeword import MicroWakeWord, MicroWakeWordFeatures, Model

from turnkeeper import Keeper
from turnkeeper.audio.files import read_blocks
from turnkeeper.audio.microphone import Microphone
from turnkeeper.audio.pcm import to_pcm16
from turnkeeper.events import TurnEnd
from turnkeeper.units import FRAME

LATE_SECONDS = 0.15  # the detector fires about this long after the wake word's end
DEAF_SECONDS = 1.0  # and goes on firing for a while


def chunks(file: str | None) -> Iterator[bytes]:
    if file:
        for block in read_blocks(file):
            yield from (to_pcm16(block[at : at + FRAME]) for at in range(0, len(block), FRAME))
    else:
        with Microphone(None) as microphone:
            yield from (to_pcm16(block.samples) for block in microphone)


def words(turn: TurnEnd, recogniser: str | None) -> str:
    if turn.end == turn.start or turn.reason == "not_speech":
        return "(nothing)"
    if not recogniser:
        return turn.text
    done = subprocess.run(shlex.split(recogniser), input=turn.audio.wav(), stdout=subprocess.PIPE)
    return done.stdout.decode().strip()


parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("file", nargs="?", help="a recording, in place of the microphone")
parser.add_argument("--wake", default="hey_jarvis", choices=[model.value for model in Model])
parser.add_argument("--recogniser", help="a command that reads a WAV file and prints its words")
args = parser.parse_args()

detector, features = MicroWakeWord.from_builtin(Model(args.wake)), MicroWakeWordFeatures()
woken_at = -DEAF_SECONDS

with Keeper(mode="on_listen", live=args.file is None) as keeper:
    for chunk in chunks(args.file):
        for event in keeper.feed(chunk):
            if isinstance(event, TurnEnd):
                print(words(event, args.recogniser), flush=True)
        for window in features.process_streaming(chunk):
            if detector.process_streaming(window) and keeper.t - woken_at > DEAF_SECONDS:
                woken_at = keeper.t
                keeper.listen(at=max(keeper.t - LATE_SECONDS, 0))
                print("(listening)", flush=True)
    for event in keeper.finish():
        if isinstance(event, TurnEnd):
            print(words(event, args.recogniser))
