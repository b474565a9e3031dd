"""Where the microphone path ends turns, against a replay of the same calls.

    python benchmarks/microphone.py CORPORA

Needs what the tests' virtual sound card needs, and takes as long as the audio: about 90 s. On a
busy machine stages are shed, and the live decisions are then rightly other ones.
"""

import argparse
import os
import sys
from pathlib import Path

import numpy as np

from turnkeeper import Keeper, Live, Model
from turnkeeper.audio.microphone import Microphone
from turnkeeper.events import Event
from turnkeeper.units import FRAME, RATE, Samples
from turnkeeper_export.corpus.turns import read_corpora, select

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from support.soundcard import soundcard

CLIPS = 24


def ends(events: list[Event]) -> np.ndarray:
    return np.array([event.t for event in events if event.event == "turn_end"])


def through_the_card(audio: Samples) -> tuple[np.ndarray, Samples]:
    """The ends of turns, and what the card delivered."""
    live, events, heard, player = Live(Model()), [], [], None
    with soundcard() as card, Keeper(live) as keeper:
        os.environ.update(card.variables)
        with Microphone() as microphone:
            for block in microphone:
                player = player or card.say(np.pad(audio, (0, RATE)))
                heard.append(block.samples)
                events += keeper.feed(block.samples, block.captured)
                if player.poll() is not None:
                    break
    print("answers that came late:", live.meter.missed)
    live.close()
    return ends(events), np.concatenate(heard)


def replayed(audio: Samples) -> np.ndarray:
    with Keeper() as keeper:
        return ends(keeper.feed(audio))


def compare(title: str, live: np.ndarray, replay: np.ndarray) -> None:
    apart = abs(live[:, None] - replay).min(axis=0)
    print(
        f"{title}: {np.sum(apart <= 0.05)} of {len(replay)} turns within 50 ms; "
        f"median {np.median(apart) * 1000:.0f} ms, worst {apart.max() * 1000:.0f} ms"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpora", type=Path)
    calls = select(read_corpora([parser.parse_args().corpora / "calls"]), "dev")
    audio = np.concatenate([turn.samples() for turn in calls[:: len(calls) // CLIPS][:CLIPS]])
    live, heard = through_the_card(audio)
    replay = replayed(heard)
    compare("live, against a replay of what the card delivered", live, replay)
    for early in (FRAME // 16, FRAME // 2):  # a card starts at any sample
        compare(f"replay, {early} samples earlier", replayed(heard[early:]) + early / RATE, replay)


if __name__ == "__main__":
    main()
