"""Cuts batches of windows from the material, as the board would, and varies them."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import interpolate

from turnkeeper.models.encoder import GROUP, HOP, SHORTEST, WINDOW_FRAMES
from turnkeeper.units import FRAME

HOPS = WINDOW_FRAMES * FRAME // HOP
_POWER = 300.0  # a hop's, at the level to which the board scales a window
_PACE, _WARP = 0.15, 0.06  # the most that time and the mel scale are stretched by
_COLOUR = 0.35  # the spread of a microphone's response, in bels


class Batch(NamedTuple):
    mel: Tensor  # as Whisper takes it. Every window ends at the last hop
    present: Tensor  # which hops belong to it


def cut(bands: Tensor, first: Tensor, stop: Tensor, varied: bool) -> Batch:
    """The windows that end at the hops `stop`, and reach back no further than `first`."""

    def draw(*shape: int) -> Tensor:
        return (2 * torch.rand(len(stop), *shape) - 1) * varied

    ages = torch.arange(HOPS - 1, -1, -1)
    back = ages * (1 + _PACE * draw(1)) + (1.5 * draw(1)).clamp(min=0)
    later = stop[:, None] - 1 - back.long()
    heard = later >= first[:, None]
    earlier = torch.maximum(later - 1, first[:, None])
    logs = torch.lerp(
        bands[later.clamp(min=0)].float(), bands[earlier].float(), back.frac()[..., None]
    )
    count = heard.sum(1, keepdim=True).clamp(min=1)
    level = ((10 ** logs[..., -1] * heard).sum(1, keepdim=True) / count / _POWER).log10()
    mel = logs[..., :-1] - level[..., None]
    if varied:
        top = mel.shape[-1] - 1
        bins = torch.arange(top + 1)
        at = (bins * (1 + _WARP * draw(1, 1))).clamp(max=top).expand_as(mel)
        mel = torch.lerp(mel.gather(2, at.long()), mel.gather(2, at.ceil().long()), at.frac())
        mel = mel + _COLOUR * interpolate(draw(1, 6), top + 1, mode="linear", align_corners=True)
    mel = torch.where(heard[..., None], mel, -10).clamp(min=-10)
    mel = torch.maximum(mel, mel.amax((1, 2), keepdim=True) - 8)
    present = ages < count.clamp(min=SHORTEST // HOP) // GROUP * GROUP
    return Batch((mel + 4) / 4 * present[..., None], present)
