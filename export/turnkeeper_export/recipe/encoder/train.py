"""Fine-tunes Whisper's encoder to tell holds from ends, and speech from other sounds.

Its heads are thrown away: the SVMs take their place, and users can refit those. A network that
moves far from its pretrained weights learns our corpora and loses on other speech, so the training
is short, the lowest layer is frozen, and the result is drawn back towards where it began.
"""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, dropout
from tqdm import tqdm

from turnkeeper.errors import TurnkeeperError
from turnkeeper.models.encoder import HOP, Encoder
from turnkeeper.models.model import ENCODER
from turnkeeper.units import Samples
from turnkeeper_export.recipe.build import Build, Made
from turnkeeper_export.recipe.encoder.heard import is_heard
from turnkeeper_export.recipe.encoder.material import Material, bands_of, gather
from turnkeeper_export.recipe.encoder.network import Whisper
from turnkeeper_export.recipe.encoder.whisper import SPANS, Weights, encoder_model, pretrained
from turnkeeper_export.recipe.encoder.windows import HOPS, cut
from turnkeeper_export.training.pause.fit import balance
from turnkeeper_export.training.pause.rows import Rows

_WHISPER, _MERGES = "openai/whisper-tiny.en", {0: 16, 1: 28}
_FROZEN = ("conv", "embed", "layers.0.")
_STEPS, _PAUSES, _SOUNDS = 2000, 23, 9  # and of each in a step
_RATE, _HEAD_RATE = 1.2e-4, 4e-4
_MOVED = 0.7  # the share of its change that each weight keeps
_SHORTENED, _LEAST_HOPS = 0.2, 60  # so that a window's length says little of the turn's
_SOUND_WEIGHT = 0.6  # in the loss, against the pauses
_SMOOTHING = 0.01  # some labels are wrong
_LEAST_AGREEMENT = 0.98


def make(build: Build) -> Made:
    start = pretrained(_WHISPER)
    tuned = build.kept("encoder-weights", lambda: fit(start, build))
    weights = {name: start[name] + _MOVED * (tuned[name] - start[name]) for name in start}
    _check(model := encoder_model(weights, _MERGES), weights, build.turns[0].samples())
    return Made({ENCODER: model})


def _check(model: bytes, weights: Weights, audio: Samples) -> None:
    """The board's graph, in int8, must describe a window as the trained network does."""
    bands = torch.as_tensor(bands_of(window := audio[: HOPS * HOP]))
    batch = cut(bands, torch.tensor([0]), torch.tensor([len(bands)]), varied=False)
    trained = Whisper(weights, _MERGES)(batch)[0].detach().numpy()
    if not np.corrcoef(trained, Encoder(model)(window).features)[0, 1] > _LEAST_AGREEMENT:
        raise TurnkeeperError("the encoder's ONNX graph differs from the trained network")


def fit(start: Weights, build: Build) -> Weights:
    """The heads give the log odds of an end, of speech, and of an acknowledgement."""
    material, steps = build.kept("encoder-material", lambda: gather(build)), build.scaled(_STEPS)
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    network = Whisper(start, _MERGES, _FROZEN)
    heads = torch.nn.Linear((len(SPANS) + 1) * network.width, 3)
    torch.nn.init.zeros_(heads.weight)
    learning = [each for each in network.parameters() if each.requires_grad]
    groups = [{"params": learning}, {"params": list(heads.parameters())}]
    optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.02, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, [_RATE, _HEAD_RATE], steps, pct_start=0.1, anneal_strategy="linear"
    )
    bands = torch.as_tensor(material.bands)
    for chosen in tqdm(_draw(material, build, steps), desc="encoder", disable=None):
        windows = material.windows[chosen]
        first, stop = (torch.tensor(windows[name].tolist()) for name in ("first", "stop"))
        later = stop - torch.randint(_LEAST_HOPS, HOPS, stop.shape)
        shortened = (torch.rand(len(stop)) < _SHORTENED) & (torch.arange(len(stop)) < _PAUSES)
        batch = cut(bands, first.maximum(later * shortened), stop, varied=True)
        optimiser.zero_grad()
        _loss(heads(dropout(network(batch), 0.1)), windows).backward()
        torch.nn.utils.clip_grad_norm_([*learning, *heads.parameters()], 1.0)
        optimiser.step()
        schedule.step()
    return network.weights()


def _draw(material: Material, build: Build, steps: int) -> np.ndarray:
    """Each step's windows: pauses, as the SVM weighs them, and then sounds."""
    windows, rng = material.windows, np.random.default_rng(0)
    is_sound = np.isnan(windows["gap"])
    pauses = np.flatnonzero(~is_sound & is_heard(windows["group"]))
    labels = (windows[pauses][name] for name in ("gap", "kind", "group"))
    weights = balance(Rows((), np.zeros((len(pauses), 0)), *labels), build.made.manifest["shares"])
    return np.hstack(
        [
            rng.choice(pauses, (steps, _PAUSES), p=weights / weights.sum()),
            rng.choice(np.flatnonzero(is_sound), (steps, _SOUNDS)),
        ]
    )


def _loss(odds: Tensor, windows: np.ndarray) -> Tensor:
    kinds = windows["kind"]
    labels = torch.tensor(np.c_[np.isinf(windows["gap"]), kinds != "sound", kinds == "agreement"])
    targets = labels.float().clamp(_SMOOTHING, 1 - _SMOOTHING)
    losses = binary_cross_entropy_with_logits(odds, targets, reduction="none")
    (ends, spoken, _), (_, speech, agreed) = (part.T for part in losses.split([_PAUSES, _SOUNDS]))
    loss: Tensor = (ends + 0.1 * spoken).mean()
    return loss + _SOUND_WEIGHT * (speech + agreed * labels[_PAUSES:, 1]).mean()
