"""Fits the network of `turnkeeper.models.overlap`.

A sound interrupts when any frame's log odds pass zero, so the loss is on its highest frame: any
frame of an acknowledgement, and a prompt frame of an interruption.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import interpolate, softplus

from turnkeeper.engine.interrupts import EARLIEST_FRAMES, LEAD_FRAMES, LEAST_FRAMES
from turnkeeper.features.overlap import BANDS, WIDTH
from turnkeeper.models.model import OVERLAP
from turnkeeper.units import Vector
from turnkeeper_export.recipe.build import Build, Made
from turnkeeper_export.recipe.graph import Graph, Shape
from turnkeeper_export.recipe.overlap.examples import ECHO, Example, collect
from turnkeeper_export.synthetic.overlaps import INTERRUPTING

HIDDEN, EPOCHS, BATCH = 64, 56, 256
HELD_OUT = 0.08  # of the examples, on which the threshold is set
PROMPT_SHARE = 0.975  # of their speech; the aim is 95% with other people in other rooms
_WEIGHTS = {ECHO: 4.0, "speech": 1.5, "yes, yeah, okay": 0.5}  # any other kind weighs 1
_COLOUR = 0.25  # 4 dB: another microphone's and room's colour, drawn afresh for each batch
_DUCKED, _DUCK = 0.3, 0.25  # of the sounds swing by 4 dB, as under the echo canceller
_WHOLE, _OPENING = 0.25, 26  # of the batches are heard out; the rest stop after so many rows
_JITTER = 0.1  # 1.5 dB on every value, so that no recording is learnt by heart


def make(build: Build) -> Made:
    return Made({OVERLAP: overlap_model(fit(collect(build)))})


def overlap_model(weights: dict[str, Vector]) -> bytes:
    graph = Graph()
    state = graph.gru(graph("Unsqueeze", "rows", [1]), "state", weights)
    odds = graph("Add", graph("MatMul", state, weights["verdict"]), weights["offset"])
    size = [1, HIDDEN]
    outputs: dict[str, tuple[str, Shape]] = {"odds": (odds, [1]), "next_state": (state, size)}
    return graph.model({"rows": ["frames", WIDTH], "state": size}, outputs)


def fit(examples: Sequence[Example]) -> dict[str, Vector]:
    torch.manual_seed(0)
    examples = [each for each in examples if _teaches(each)]
    kinds = np.array([each.kind for each in examples])
    rows = torch.from_numpy(np.array([each.rows for each in examples]))
    wanted = torch.from_numpy(np.isin(kinds, INTERRUPTING))
    weight = torch.tensor([_WEIGHTS.get(kind, 1.0) for kind in kinds])
    limits = torch.tensor([(min(each.prompt, each.frames), each.frames) for each in examples])
    ages = torch.arange(rows.shape[1]) + 1 - LEAD_FRAMES
    outside = (ages < EARLIEST_FRAMES) | (ages > limits.clamp(min=EARLIEST_FRAMES)[..., None])
    gru, verdict = nn.GRU(WIDTH, HIDDEN, batch_first=True), nn.Linear(HIDDEN, 1)

    def highest(rows: Tensor, chosen: Tensor) -> Tensor:
        """The log odds in time, and at any time."""
        odds = verdict(nn.functional.dropout(gru(rows)[0], 0.15, gru.training)).mT
        return odds.masked_fill(outside[chosen, :, : rows.shape[1]], -torch.inf).amax(dim=2).T

    count = round(len(examples) * (1 - HELD_OUT))
    optimiser = torch.optim.AdamW([*gru.parameters(), *verdict.parameters()], weight_decay=0.05)
    steps = EPOCHS * -(-count // BATCH)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.01, total_steps=steps)
    for _ in range(EPOCHS):
        for batch in torch.randperm(count).split(BATCH):
            length = None if torch.rand(()) < _WHOLE else _OPENING
            soon, ever = highest(_coloured(rows[batch, :length]), batch)
            missed = (
                softplus(-soon) * (limits[batch, 0] >= EARLIEST_FRAMES) + softplus(2 - ever) / 3
            )
            loss = weight[batch] * torch.where(wanted[batch], missed, softplus(ever))
            optimiser.zero_grad()
            loss.mean().backward()
            nn.utils.clip_grad_norm_(gru.parameters(), 1.0)
            optimiser.step()
            schedule.step()

    gru.eval()
    held = torch.arange(count, len(examples))
    soon, ever = highest(rows[held], held).detach().numpy()
    kinds, timely = kinds[count:], limits[count:, 0].numpy() >= LEAST_FRAMES
    threshold = np.quantile(soon[timely & (kinds == "speech")], 1 - PROMPT_SHARE)
    for kind in np.unique(kinds):
        odds = soon[timely & (kinds == kind)] if kind in INTERRUPTING else ever[kinds == kind]
        print(f"{kind:<20} {np.mean(odds > threshold):6.1%} of {len(odds)} interrupt")
    weights = {name.removesuffix("_l0"): each for name, each in gru.state_dict().items()}
    weights |= {"verdict": verdict.weight[0], "offset": verdict.bias[0] - threshold}
    return {name: each.detach().numpy() for name, each in weights.items()}


def _teaches(example: Example) -> bool:
    """Not a sound too short to be judged, nor the last scrap of an interruption."""
    scrap = example.kind in INTERRUPTING and example.prompt < LEAST_FRAMES and example.frames < 25
    return example.frames >= LEAST_FRAMES and not scrap


def _coloured(rows: Tensor) -> Tensor:
    colour = _COLOUR * torch.randn(len(rows), 1, BANDS)
    swings = _DUCK * torch.randn(len(rows), 1, rows.shape[1] // 3, 3)
    swings *= torch.rand(len(rows), 1, 1, 1) < _DUCKED
    colour = colour + interpolate(swings, (rows.shape[1], BANDS), mode="bilinear")[:, 0]
    shift = nn.functional.pad(colour.repeat(1, 1, 2), (0, WIDTH - 2 * BANDS))
    return rows + shift + _JITTER * torch.randn_like(rows)
