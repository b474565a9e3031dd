"""Fits the network of `turnkeeper.models.sentence`.

It also learns to guess the next word, which teaches it grammar that the ends alone would not.
"""

import random
import zlib
from collections import Counter
from collections.abc import Sequence

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, dropout
from torch.nn.utils.rnn import pad_sequence
from tqdm import tqdm

from turnkeeper.models.model import SENTENCE, SENTENCE_WORDS
from turnkeeper.models.sentence import RECENT, UNKNOWN, number, tokens
from turnkeeper_export.recipe.build import Build, Made
from turnkeeper_export.recipe.graph import Graph
from turnkeeper_export.recipe.sentence.texts import Text, texts

_WORDS, _ENDINGS, _GUESSED = 7000, 60, 256  # known, of unknown words, and guessed by name
_WIDTH, _UNITS = 64, 160
_EPOCHS, _BATCH = 6, 128
_MISHEARD = 0.04  # of the words become others, as under a recogniser
_HELD_OUT = 20  # one in so many turns, by its words, is left for the benchmark


class Network(torch.nn.Module):
    def __init__(self, size: int) -> None:
        super().__init__()
        self.words = torch.nn.Embedding(size, _WIDTH)
        self.memory = torch.nn.LSTM(_WIDTH, _UNITS, batch_first=True)
        self.out = torch.nn.Linear(_UNITS, 1 + _GUESSED)
        torch.nn.init.normal_(self.words.weight, std=0.2)

    def forward(self, words: torch.Tensor) -> torch.Tensor:
        remembered, _ = self.memory(dropout(self.words(words), 0.15))
        return self.out(dropout(remembered, 0.15))


def held_out(words: Sequence[str]) -> bool:
    """Short answers are too few and too common to spare."""
    return len(words) > 3 and zlib.crc32(" ".join(words).encode()) % _HELD_OUT == 0


def make(build: Build) -> Made:
    turns = [t for t in texts(build.corpora / "text", random.Random(0)) if not held_out(t[0])]
    turns = turns[:: round(1 / build.effort)]
    counts = Counter(token for words, _ in turns for token in tokens(words))
    known = [token for token, _ in counts.most_common(_WORDS)]
    rare = counts.keys() - set(known)
    endings = Counter(f"-{word[-length:]}" for word in sorted(rare) for length in (1, 2, 3))
    vocabulary = [*known, UNKNOWN, *(ending for ending, _ in endings.most_common(_ENDINGS))]
    network = _fit(turns, {word: at for at, word in enumerate(vocabulary)})
    weights = {name: value.numpy() for name, value in network.state_dict().items()}
    return Made({SENTENCE: _onnx(weights), SENTENCE_WORDS: "\n".join(vocabulary).encode()})


def _fit(turns: Sequence[Text], vocabulary: dict[str, int]) -> Network:
    torch.manual_seed(0)
    pieces = []  # of at most twice what it reads at once, each with the labels of its words
    for words, labels in turns:
        numbers = torch.tensor([number(token, vocabulary) for token in tokens(words)])
        ends = torch.tensor([0.0, *labels])
        for stop in range(len(numbers), 1, -2 * RECENT):
            piece = slice(max(stop - 2 * RECENT - 3, 0), stop)
            pieces.append((numbers[piece], ends[piece]))
    rng = np.random.default_rng(0)
    order = np.argsort([len(numbers) + rng.random() for numbers, _ in pieces])
    batches = np.array_split(order, len(order) // _BATCH)
    network, steps = Network(len(vocabulary)), rng.permutation(_EPOCHS * len(batches))
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 6e-3, len(steps), pct_start=0.1)
    for step in tqdm(steps, desc="sentences", disable=None):
        batch = [pieces[index] for index in batches[step % len(batches)]]
        numbers, ends = (pad_sequence(list(part), True, -1) for part in zip(*batch, strict=True))
        misheard = (torch.rand(numbers.shape) < _MISHEARD) & (numbers > 0)
        heard = torch.where(misheard, torch.randint_like(numbers, len(vocabulary)), numbers)
        out, real = network(heard.clamp(min=0)), ends >= 0
        ending = binary_cross_entropy_with_logits(out[..., 0][real], ends[real], reduction="sum")
        following = numbers[:, 1:].clamp(max=_GUESSED - 1).flatten()
        guess = cross_entropy(
            out[:, :-1, 1:].flatten(0, 1), following, ignore_index=-1, reduction="sum"
        )
        optimiser.zero_grad()
        ((ending + 0.2 * guess) / (_BATCH * 10)).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimiser.step()
        schedule.step()
    return network


def _onnx(weights: dict[str, np.ndarray]) -> bytes:
    def gates(name: str) -> np.ndarray:  # from torch's order to ONNX's
        keep, forget, fresh, show = np.split(weights[f"memory.{name}_l0"], 4)
        return np.concatenate([keep, show, forget, fresh])[None]

    graph = Graph()
    words = graph(
        "Gather", weights["words.weight"].astype(np.float16), graph("Cast", "words", to=7)
    )
    steps = graph("Unsqueeze", graph("Cast", words, to=1), [1])
    operands = (
        gates("weight_ih"),
        gates("weight_hh"),
        np.hstack([gates("bias_ih"), gates("bias_hh")]),
    )
    _, last = graph.many(2, "LSTM", steps, *operands, hidden_size=_UNITS)
    odds = graph.dense(graph("Flatten", last), weights["out.weight"][:1], weights["out.bias"][:1])
    return graph.model({"words": ["count"]}, {"finished": (odds, [1, 1])})
