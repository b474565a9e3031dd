"""Adapt the model on the training speakers, each heard clean and in noise."""

import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from turnkeeper.audio.pcm import to_pcm16
from turnkeeper.units import RATE, Samples
from turnkeeper.words.dictionary import entries
from turnkeeper.words.domain.model import domain_model
from turnkeeper.words.domain.parser import Parser
from turnkeeper.words.domain.reader import read_domain
from turnkeeper.words.language import COMMON_WORDS, DOMAINS_FOLDER, GENERAL_DICTIONARY
from turnkeeper_export.corpus.turns import CorpusTurn
from turnkeeper_export.recipe.build import Build, Made
from turnkeeper_export.recipe.recogniser.acoustic.adapt import adapt, shrink
from turnkeeper_export.recipe.recogniser.acoustic.files import read_stock, write
from turnkeeper_export.recipe.recogniser.acoustic.frames import Aligner, FrontEnd, at_our_rate
from turnkeeper_export.synthetic.scenes import Scenery, below, speech_rms

GAUSSIANS = 32  # of the stock model's 128; ranking them is most of the decoder's work
# For each corpus: the most turns to take from one speaker, and how many noisy copies of each.
RECIPE = {"calls": (40, 1), "spelling": (8, 1), "learners": (4, 1), "coffee": (1, 4)}
MARGIN_SECONDS = 0.26  # of silence that the engine sends around speech
NOISE_DECIBELS = (6, 22)  # below the speech


def aligned_turns(build: Build) -> Iterator[tuple[CorpusTurn, np.ndarray]]:
    """Turns whose words are known, each with its senones."""
    files, domain = build.folder("recogniser/"), DOMAINS_FOLDER / "coffee.yaml"
    grammar = read_domain(domain.read_bytes(), domain.name).grammar
    common = list(dict(entries(files[GENERAL_DICTIONARY].decode().splitlines())))[:COMMON_WORDS]
    aligner, orders = Aligner(domain_model(grammar, common)), Parser(grammar)
    taken: Counter[str] = Counter()
    for turn in (turn for turn in build.turns if turn.corpus in RECIPE):
        if taken[turn.group] == RECIPE[turn.corpus][0] or not (turn.text or turn.slots):
            continue
        pcm = to_pcm16(_heard(turn, turn.samples()))
        words = turn.text.split() if turn.text else _order(turn, pcm, aligner, orders)
        if words and (senones := aligner.senones(pcm, words)) is not None:
            taken[turn.group] += 1
            yield turn, senones


def _order(turn: CorpusTurn, pcm: bytes, aligner: Aligner, orders: Parser) -> list[str]:
    """An order has no transcript, so take the recogniser's if it gives the right slots."""
    words = aligner.transcribe(pcm)
    return words if orders.read(words).slots == turn.slots else []


def copies(turn: CorpusTurn, scenery: Scenery, rng: np.random.Generator) -> Iterator[bytes]:
    clean = turn.samples()
    yield to_pcm16(_heard(turn, clean))
    for _ in range(RECIPE[turn.corpus][1]):
        audio = scenery.room(clean, rng) if rng.random() < 0.25 else clean
        noise = scenery.noise(len(audio), rng)
        audio = audio + below(noise, speech_rms(clean, turn.speech), rng.uniform(*NOISE_DECIBELS))
        yield to_pcm16(_heard(turn, audio) * 10 ** (rng.uniform(-12, 3) / 20))


def _heard(turn: CorpusTurn, audio: Samples) -> Samples:
    start, end = max(turn.speech[0][0] - MARGIN_SECONDS, 0), turn.end + MARGIN_SECONDS
    return audio[int(start * RATE) : int(end * RATE)]


def make(build: Build) -> Made:
    scenery, rng, front_end = Scenery(build.corpora, False), np.random.default_rng(0), FrontEnd()
    features, labels = [], []
    for turn, senones in aligned_turns(build):
        for pcm in copies(turn, scenery, rng):
            features.append(front_end.features(pcm))
            labels.append(at_our_rate(senones, len(features[-1])))
    prior = shrink(read_stock(), GAUSSIANS)
    with tempfile.TemporaryDirectory() as folder:
        write(adapt(prior, np.concatenate(features), np.concatenate(labels)), Path(folder))
        return Made(
            {f"recogniser/{path.name}": path.read_bytes() for path in Path(folder).iterdir()}
        )
