"""What the benchmarks inside Pipecat and LiveKit share: the caller, the words and the table."""

import argparse
import asyncio
import random
import re
from functools import cache

import numpy as np
import virtual_time

from turnkeeper import Model
from turnkeeper.audio.pcm import to_pcm16
from turnkeeper.units import RATE
from turnkeeper.words.reading import Passage
from turnkeeper_export.corpus.turns import by_corpus, read_corpora, select
from turnkeeper_export.evaluation.metric import outcome

RECOGNISER_SECONDS = 0.15  # from the end of a segment to its transcript: a quick cloud service


class Caller:
    """Speaks `audio` in real time. `words` are what a recogniser would hear, each at its time."""

    def __init__(self, audio, words=(), rate=RATE):
        self.audio, self.rate, self._words = audio, rate, list(words)
        self._began = None

    @property
    def now(self):
        return 0.0 if self._began is None else asyncio.get_running_loop().time() - self._began

    async def chunks(self, seconds):
        self._began, size = asyncio.get_running_loop().time(), round(seconds * self.rate)
        for end in range(size, len(self.audio) + 1, size):
            await asyncio.sleep(end / self.rate - self.now)
            yield to_pcm16(self.audio[end - size : end])

    async def transcribe(self):
        """The words since the last call."""
        said = [word for at, word in self._words if at <= self.now]
        del self._words[: len(said)]
        await asyncio.sleep(RECOGNISER_SECONDS)
        return " ".join(said)


@cache
def timed_words(turn):
    """A corpus has no times for its words, so they are spread over the speech by their lengths.
    Where it has no words either, Moonshine reads each stretch."""
    if not turn.text:
        audio = turn.samples()
        spans = (audio[int((a - 0.15) * RATE) : int((b + 0.15) * RATE)] for a, b in turn.speech)
        texts = [_reader()(Passage(span)).written for span in spans]
    elif " | " in turn.text:
        texts = turn.text.split(" | ")
    else:
        words = turn.text.split()
        letters = np.array([len(word) + 1 for word in words])
        lengths = np.cumsum([end - start for start, end in turn.speech])
        middles = (letters.cumsum() - letters / 2) / letters.sum() * lengths[-1]
        stretches = [*np.searchsorted(lengths, middles[:-1]), len(lengths) - 1]
        pairs = list(zip(words, stretches, strict=True))
        texts = [" ".join(w for w, at in pairs if at == each) for each in range(len(lengths))]
    timed = []
    for (start, end), text in zip(turn.speech, texts, strict=True):
        words = text.split()
        timed += [(start + (end - start) * at / len(words), w) for at, w in enumerate(words)]
    return timed


@cache
def _reader():
    return Model().reader


def sample(turns, count):
    """Up to half with holds, which are rare in some corpora and are where cut-ins happen."""
    turns = random.Random(0).sample(turns, len(turns))
    held = [turn for turn in turns if turn.holds][: count // 2]
    return (held + [turn for turn in turns if turn not in held])[:count]


def parser(description):
    made = argparse.ArgumentParser(description=description.splitlines()[0])
    made.add_argument("corpora", nargs="+")
    made.add_argument("--turns", type=int, default=120, help="of each corpus")
    made.add_argument("--split", default="dev")
    made.add_argument("--model", default="default")
    made.add_argument("--eagerness", type=float, default=0.5)
    made.add_argument("--only", default="", help="a pattern for the rows")
    return made


def compare(systems, args):
    """Each system is a coroutine function, from a caller to the times at which turns end."""
    corpora = {
        name: sample(turns, args.turns)
        for name, turns in by_corpus(select(read_corpora(args.corpora), args.split)).items()
    }
    holds = {name: sum(len(turn.holds) for turn in turns) for name, turns in corpora.items()}
    for name, turns in corpora.items():
        print(f"{name}: {len(turns)} turns, {holds[name]} holds")
    print(f"{'cut-ins at mean delay':42}", *(f"{name:>14}" for name in corpora))
    for label in (label for label in systems if re.search(args.only, label)):
        print(f"{label:42}", end="")
        for name, turns in corpora.items():
            cut_ins, delays = np.transpose([_outcome(systems[label], turn) for turn in turns])
            share = cut_ins.sum() / max(holds[name], 1)
            print(f" {share:4.0%} at {np.nanmean(delays):.2f} s", end="", flush=True)
        print()


def _outcome(system, turn):
    ends = virtual_time.run(system(Caller(turn.samples(), timed_words(turn))))
    return outcome([(t, True) for t in ends], turn)
