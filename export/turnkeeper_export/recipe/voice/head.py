"""Trains the small recurrent head that turns Silero's state into "the near speaker is talking".

Silero alone takes a television for the person and hears a room's echo as more speech. The head
also sees levels, and has a second output: a breath or a first faint sound says that the person
is about to go on.
"""

from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

import numpy as np
import torch
from tqdm import tqdm, trange

from turnkeeper.features.ring import FrameRing
from turnkeeper.models.model import VOICE
from turnkeeper.runtime import Session, session
from turnkeeper.units import FRAME
from turnkeeper.voice.activity import CONTEXT, VoiceActivity, VoiceModel, VoiceThresholds
from turnkeeper.voice.gate import LEVEL_FEATURES
from turnkeeper_export.corpus.turns import CorpusTurn, by_corpus
from turnkeeper_export.recipe.build import Build, Made
from turnkeeper_export.recipe.graph import Graph
from turnkeeper_export.recipe.voice.scenes import UNKNOWN, VOICES, Scene, make_scene
from turnkeeper_export.recipe.voice.silero import HIDDEN, Weights, add_silero, load_weights
from turnkeeper_export.synthetic.scenes import Scenery

_UNITS, _INPUTS = 48, HIDDEN + 1 + LEVEL_FEATURES
_TURNS_PER_CORPUS, _SCENES, _EPOCHS, _BATCH = 900, 4500, 12, 32
Example = tuple[np.ndarray, np.ndarray]  # the head's inputs and labels, at the frames that it sees


class Head(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.mix = torch.nn.Linear(_INPUTS, _UNITS)
        self.memory = torch.nn.GRU(_UNITS, _UNITS, batch_first=True)
        self.out = torch.nn.Linear(_UNITS + 1, 2)
        torch.nn.init.ones_(self.out.weight[:, -1])  # start from Silero's own answer

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        state, rest = inputs[..., :HIDDEN], inputs[..., HIDDEN:]
        state = torch.nn.functional.dropout(state, 0.25, self.training)
        remembered, _ = self.memory(self.mix(torch.cat([state, rest], -1)).relu())
        return self.out(torch.cat([remembered, rest[..., :1]], -1))


def make(build: Build) -> Made:
    weights = load_weights(Path(str(files("pipecat.audio.vad.data") / "silero_vad.onnx")))
    data = examples(weights, build.turns, Scenery(build.corpora, False), build.scaled(_SCENES))
    return Made({VOICE: voice_model(weights, fit(data))})


def examples(
    weights: Weights, turns: Sequence[CorpusTurn], scenery: Scenery, count: int
) -> list[Example]:
    rng = np.random.default_rng(0)
    spoken = [
        (corpus[index], corpus[index].samples())
        for corpus in by_corpus(turns).values()
        for index in _mostly_with_holds(corpus, rng)
    ]
    network, made = session(voice_model(weights, None)), []
    for _ in trange(count, desc="voice scenes", disable=None):
        picks = [spoken[index] for index in rng.integers(len(spoken), size=VOICES)]
        made.append(_example(network, make_scene(picks, scenery, rng)))
    return made


def _mostly_with_holds(corpus: Sequence[CorpusTurn], rng: np.random.Generator) -> np.ndarray:
    """Only a hold shows what it sounds like when someone is about to go on."""
    rank = rng.random(len(corpus)) / [1 + 4 * len(turn.holds) for turn in corpus]
    return np.argsort(rank)[:_TURNS_PER_CORPUS]


def _example(network: Session, scene: Scene) -> Example:
    """Runs the board's own code, so the head trains on just the frames that pass the gate."""
    ring, voice = FrameRing(4), VoiceActivity(VoiceModel(network, VoiceThresholds()))
    tensors, seen, rows = voice.tensors, [], []
    for index in range(len(scene.labels)):
        tensors["voice"][0] = np.nan
        voice(*ring.push(scene.audio[index * FRAME : (index + 1) * FRAME]))
        if not np.isnan(tensors["voice"][0]):
            seen.append(index)
            rows.append(
                np.concatenate([tensors["state"][:HIDDEN], tensors["voice"][:1], tensors["levels"]])
            )
    return np.array(rows, np.float16), scene.labels[seen]


def fit(data: Sequence[Example]) -> Head:
    torch.manual_seed(0)
    head, rng = Head(), np.random.default_rng(0)
    order = np.argsort([len(inputs) for inputs, _ in data])
    batches = np.array_split(order, len(order) // _BATCH)
    optimiser = torch.optim.AdamW(head.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 8e-3, _EPOCHS * len(batches))
    for batch in tqdm(rng.permutation(_EPOCHS * len(batches)), desc="voice head", disable=None):
        inputs, labels = (
            torch.nn.utils.rnn.pad_sequence(
                [
                    torch.from_numpy(data[index][part]).float()
                    for index in batches[batch % len(batches)]
                ],
                batch_first=True,
                padding_value=UNKNOWN,
            )
            for part in (0, 1)
        )
        known = labels != UNKNOWN
        losses = torch.nn.functional.binary_cross_entropy_with_logits(
            head(inputs)[known], labels[known], reduction="sum"
        )
        optimiser.zero_grad()
        (losses / (_BATCH * 300)).backward()
        torch.nn.utils.clip_grad_norm_(head.parameters(), 1.0)
        optimiser.step()
        schedule.step()
    return head.eval()


def voice_model(weights: Weights, head: Head | None) -> bytes:
    """Silero and the head as one graph. Without a head, both outputs are Silero's log odds."""
    graph = Graph()
    hidden, cell, memory = graph.many(3, "Split", "state", [HIDDEN, HIDDEN, _UNITS], axis=1)
    odds, hidden, cell = add_silero(graph, weights, hidden, cell)
    if head is None:
        voice = graph("Concat", odds, odds, axis=1)
    else:
        own = {name: value.numpy() for name, value in head.state_dict().items()}
        inputs = graph("Concat", hidden, odds, "levels", axis=1)
        mixed = graph("Relu", graph("Gemm", inputs, own["mix.weight"].T, own["mix.bias"]))
        gates = {name.removeprefix("memory.").removesuffix("_l0"): own[name] for name in own}
        memory = graph.gru(graph("Unsqueeze", mixed, [0]), memory, gates)
        both = graph("Concat", memory, odds, axis=1)
        voice = graph("Gemm", both, own["out.weight"].T, own["out.bias"])
    state = graph("Concat", hidden, cell, memory, axis=1)
    size = [1, 2 * HIDDEN + _UNITS]
    return graph.model(
        {"audio": [CONTEXT + FRAME], "levels": [1, LEVEL_FEATURES], "state": size},
        {"voice": (voice, [1, 2]), "next_state": (state, size)},
    )
