"""Trains the small recurrent head that turns Silero's state into "the person is talking".

Silero alone takes a television, the device itself and some dogs for the person. The head also sees
levels, the voice's timbre, and whether the device is playing. It has two more outputs: a breath
says that the person is about to go on, and a hum is an "mm-hm".
"""

from collections.abc import Iterator, Sequence
from functools import partial
from importlib.resources import files
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch.nn.functional import binary_cross_entropy_with_logits, max_pool1d, pad
from torch.nn.utils.rnn import pad_sequence
from tqdm import tqdm

from turnkeeper.features.ring import FrameRing
from turnkeeper.models.model import VOICE
from turnkeeper.runtime import session
from turnkeeper.units import FRAME, frames
from turnkeeper.voice.activity import CUES, VoiceActivity, VoiceModel, VoiceThresholds
from turnkeeper_export.recipe.build import Build, Made
from turnkeeper_export.recipe.voice.network import (
    INPUTS,
    LEAST_WEIGHT,
    OUTPUTS,
    PRINT,
    RECALLS,
    UNITS,
    voice_model,
)
from turnkeeper_export.recipe.voice.scenes import KINDS, Scene, Stage
from turnkeeper_export.recipe.voice.silero import HIDDEN, Weights, load_weights
from turnkeeper_export.synthetic.cast import Cast
from turnkeeper_export.synthetic.tracks import UNKNOWN

_SCENES, _EPOCHS, _BATCH = 16_000, 18, 48
_WEIGHTS = (1.0, 0.7, 0.3)  # of each output's loss
_HANDOVER = frames(1.0)  # after the device has played: these frames are few, and count threefold
_BLOCK = 64  # frames
Example = tuple[np.ndarray, np.ndarray]  # the head's inputs and labels, at the frames that it sees


class Head(torch.nn.Module):
    def __init__(self, sample: np.ndarray) -> None:
        """Its inputs are standardised by `sample`."""
        super().__init__()
        self.mean, self.scale = (
            torch.tensor(sample.mean(0)),
            torch.tensor(1 / (sample.std(0) + 0.3)),
        )
        self.mix = torch.nn.Linear(INPUTS, UNITS)
        self.marks, self.heed = torch.nn.Linear(UNITS, PRINT), torch.nn.Linear(UNITS, len(RECALLS))
        self.memory = torch.nn.LSTM(UNITS + PRINT, UNITS, batch_first=True)
        self.out = torch.nn.Linear(UNITS + 1, OUTPUTS)
        with torch.no_grad():
            self.out.weight[:2, -1] = 0.5  # start from Silero's own answer
            self.memory.get_parameter("bias_hh_l0")[UNITS : 2 * UNITS] = torch.linspace(
                0, 5, UNITS
            )  # forget slowly

    def forward(self, seen: torch.Tensor) -> torch.Tensor:
        inputs = (seen - self.mean) * self.scale
        if self.training:  # for a whole scene, so that it cannot know a recording by its state
            inputs[..., :HIDDEN] *= (torch.rand(len(seen), 1, HIDDEN) > 0.15) / 0.85
        mixed = self.mix(inputs).relu()
        marks, weights = pad(self.marks(mixed), (0, 1), value=1), self.heed(mixed).sigmoid()
        sums = (_fading_sums(marks * weights[..., at, None], r) for at, r in enumerate(RECALLS))
        lasting, recent = (each[..., :-1] / (each[..., -1:] + LEAST_WEIGHT) for each in sums)
        remembered, _ = self.memory(torch.cat([mixed, (lasting - recent).abs()], -1))
        return self.out(torch.cat([remembered, seen[..., HIDDEN, None]], -1))

    def weights(self) -> Weights:
        own = {name: value.numpy().copy() for name, value in self.state_dict().items()}
        own["mix.weight"] *= self.scale.numpy()
        own["mix.bias"] -= own["mix.weight"] @ self.mean.numpy()
        return own


def _fading_sums(values: torch.Tensor, recall: float) -> torch.Tensor:
    """`total = recall * total + value` along each sequence, a block at a time."""
    ages = torch.arange(_BLOCK)[:, None] - torch.arange(-1, _BLOCK)
    shares, sums = recall ** ages.clamp(min=0) * (ages >= 0), [torch.zeros_like(values[:, :1])]
    for block in values.split(_BLOCK, 1):
        length = block.shape[1]
        sums.append(shares[:length, : length + 1] @ torch.cat([sums[-1][:, -1:], block], 1))
    return torch.cat(sums[1:], 1)


def make(build: Build) -> Made:
    silero = load_weights(Path(str(files("pipecat.audio.vad.data") / "silero_vad.onnx")))
    data = build.kept("voice-examples", lambda: build.staged(partial(examples, silero), _SCENES, 0))
    return Made({VOICE: voice_model(silero, fit(data).weights())})


def examples(silero: Weights, cast: Cast, count: int, rng: Generator) -> Iterator[Example]:
    stage = Stage(cast, rng)
    model = VoiceModel(session(voice_model(silero, None)), VoiceThresholds())
    for kind in rng.choice(list(KINDS), count, p=list(KINDS.values())):
        yield from _examples(model, stage.scene(kind))


def _examples(model: VoiceModel, scene: Scene) -> Iterator[Example]:
    """Runs the board's own code, so that the head trains on just the frames that pass the gate."""
    ring, voice = FrameRing(4), VoiceActivity(model)
    seen, indexes, rows, starts = voice.tensors["seen"], [], list[np.ndarray](), []
    for index, output in enumerate(scene.outputs):
        seen[0], afresh = np.nan, not voice.tensors["state"].any()
        voice(*ring.push(scene.audio[index * FRAME : (index + 1) * FRAME]), output)
        if not np.isnan(seen[0]):
            starts += [len(rows)] * afresh
            indexes.append(index)
            rows.append(seen.astype(np.float16))
    inputs, labels = np.array(rows), scene.labels[indexes].astype(np.float16)
    yield from zip(np.split(inputs, starts[1:]), np.split(labels, starts[1:]), strict=True)


def fit(data: Sequence[Example], epochs: int = _EPOCHS) -> Head:
    torch.manual_seed(0)
    torch.set_flush_denormal(True)  # what a memory cell has forgotten would slow every step
    head = Head(np.concatenate([inputs for inputs, _ in data[::20]], dtype=np.float32))
    order = np.argsort([len(inputs) for inputs, _ in data])
    batches = np.array_split(order, len(order) // _BATCH)
    optimiser = torch.optim.AdamW(head.parameters(), weight_decay=0.05)
    steps = np.random.default_rng(0).permutation(epochs * len(batches))
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 8e-3, len(steps), pct_start=0.1)
    for step in tqdm(steps, desc="voice head", disable=None):
        batch = [data[index] for index in batches[step % len(batches)]]
        inputs, labels = (
            pad_sequence(list(map(torch.from_numpy, part)), True, UNKNOWN).float()
            for part in zip(*batch, strict=True)
        )
        weights = (labels != UNKNOWN) * torch.tensor(_WEIGHTS)
        audible = pad(inputs[:, None, :, HIDDEN + CUES - 1], (_HANDOVER - 1, 0))
        weights[..., 0] *= (
            1 + 2 * max_pool1d(audible, _HANDOVER, 1)[:, 0] - 2 * audible[:, 0, _HANDOVER - 1 :]
        )
        losses = binary_cross_entropy_with_logits(
            head(inputs), labels.clamp(min=0), weights, reduction="sum"
        )
        optimiser.zero_grad()
        (losses / (_BATCH * 300)).backward()
        torch.nn.utils.clip_grad_norm_(head.parameters(), 1.0)
        optimiser.step()
        schedule.step()
    return head.eval()
