"""Whisper's encoder in PyTorch, over the same short windows as the ONNX graph."""

import torch
from torch import Tensor
from torch.nn import functional

from turnkeeper_export.recipe.encoder.whisper import HEAD, SPANS, Merges, Weights, depth
from turnkeeper_export.recipe.encoder.windows import Batch

_GROUPS = 3  # windows of about one length go through together, which spares most of the padding


class Whisper(torch.nn.Module):
    def __init__(self, weights: Weights, merges: Merges, frozen: tuple[str, ...] = ()) -> None:
        """The weights whose names start as one of `frozen` learn nothing."""
        super().__init__()
        self.width, self._merges, self._depth = len(weights["conv1.bias"]), merges, depth(weights)
        self._index = {name: index for index, name in enumerate(weights)}
        self.values = torch.nn.ParameterList(
            torch.nn.Parameter(torch.tensor(value), not name.startswith(frozen))
            for name, value in weights.items()
        )

    def weights(self) -> Weights:
        return {name: self.values[at].detach().numpy() for name, at in self._index.items()}

    def forward(self, batch: Batch) -> Tensor:
        lengths, order = batch.present.sum(1).sort()
        features = [
            self._features(*(each[chosen, -hops.max() :] for each in batch))
            for hops, chosen in zip(lengths.chunk(_GROUPS), order.chunk(_GROUPS), strict=True)
        ]
        return torch.cat(features)[order.argsort()]

    def _features(self, mel: Tensor, present: Tensor) -> Tensor:
        x = self._convolve(self._convolve(mel.mT, "conv1", 1) * present[:, None], "conv2", 2).mT
        x = x + self._of("embed_positions")[0][-x.shape[1] :]
        sizes = present[:, 1::2].float()  # how many each position stands for
        for layer in range(self._depth):
            if recent := self._merges.get(layer):
                x, sizes = _merged(x, recent, 0.5), _merged(sizes, recent, 1)
            x = self._block(x, f"layers.{layer}", sizes)
        x = self._normalise(x, "layer_norm")
        whole = (x * sizes[..., None]).sum(1) / sizes.sum(1, keepdim=True)
        return torch.cat([*(x[:, start:stop].mean(1) for start, stop in SPANS), whole], 1)

    def _block(self, x: Tensor, name: str, sizes: Tensor) -> Tensor:
        normal = self._normalise(x, f"{name}.self_attn_layer_norm")
        query, key, value = (
            self._linear(normal, f"{name}.self_attn.{part}_proj")
            .unflatten(2, (-1, HEAD))
            .transpose(1, 2)
            for part in "qkv"
        )
        heed = sizes.log().clamp(min=-1e4)[:, None, None]
        attended = functional.scaled_dot_product_attention(query, key, value, heed)
        x = x + self._linear(attended.transpose(1, 2).flatten(2), f"{name}.self_attn.out_proj")
        wide = self._linear(self._normalise(x, f"{name}.final_layer_norm"), f"{name}.fc1")
        return x + self._linear(functional.gelu(wide), f"{name}.fc2")

    def _convolve(self, x: Tensor, name: str, stride: int) -> Tensor:
        weight, bias = self._of(name)
        return functional.gelu(functional.conv1d(x, weight, bias, stride, padding=1))

    def _normalise(self, x: Tensor, name: str) -> Tensor:
        gain, bias = self._of(name)
        return functional.layer_norm(x, [self.width], gain, bias)

    def _linear(self, x: Tensor, name: str) -> Tensor:
        return functional.linear(x, *self._of(name))

    def _of(self, name: str) -> list[Tensor]:
        names = (f"{name}.weight", f"{name}.bias")
        return [self.values[self._index[each]] for each in names if each in self._index]


def _merged(x: Tensor, recent: int, share: float) -> Tensor:
    return torch.cat([(x[:, :-recent:2] + x[:, 1:-recent:2]) * share, x[:, -recent:]], 1)
