"""Whisper's encoder as an int8 ONNX graph over a short window, pooled for the pause models.

The window may have any length, so a one-word turn costs half of a long one. Only its end needs fine
detail, so older positions are merged in pairs on the way up.
"""

from collections.abc import Mapping

import numpy as np
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file

from turnkeeper.models.encoder import HOP, WINDOW_FRAMES
from turnkeeper.units import FRAME, RATE
from turnkeeper_export.recipe.graph import Graph

_BINS, _MELS, HEAD = 201, 80, 64
POSITIONS = WINDOW_FRAMES * FRAME // (2 * HOP)  # one every 20 ms
_END = 2**31
SPANS = ((-4, _END), (-13, -4), (-26, -13))  # positions: the last 80 ms, the 180 before, and more
Weights = dict[str, np.ndarray]
Merges = Mapping[int, int]  # before each of these layers, all positions but so many newest


def pretrained(name: str) -> Weights:
    stored, prefix = load_file(hf_hub_download(name, "model.safetensors")), "model.encoder."
    own = {key.removeprefix(prefix): stored[key] for key in stored if key.startswith(prefix)}
    own["embed_positions.weight"] = own["embed_positions.weight"][:POSITIONS]
    return {key: value.astype(np.float32) for key, value in own.items()}


def depth(weights: Weights) -> int:
    return sum(name.endswith("fc1.bias") for name in weights)


def encoder_model(weights: Weights, merges: Merges) -> bytes:
    """The mean of the last layer over each span, and over the whole window."""
    encoder = _Encoder(weights)
    graph, x = encoder.graph, encoder.embed("power")
    sizes = np.ones(POSITIONS)  # how many each position stands for
    for layer in range(depth(weights)):
        if recent := merges.get(layer):
            x, sizes = encoder.merge(x, recent), np.r_[2 * sizes[:-recent:2], sizes[-recent:]]
        x = encoder.block(x, f"layers.{layer}", sizes)
    frames = encoder.normalise(x, "layer_norm")
    parts = [graph("Slice", frames, [start], [stop], [0]) for start, stop in SPANS]
    means = [graph("ReduceMean", part, [0]) for part in parts]
    shares = graph("Softmax", encoder.newest(np.log(sizes), x))
    means.append(graph("MatMul", graph("Unsqueeze", shares, [0]), frames))
    features = graph("Concat", *means, axis=1), [1, len(means) * encoder.width]
    return graph.model({"power": ["hops", _BINS]}, {"features": features})


class _Encoder:
    def __init__(self, weights: Weights) -> None:
        self.graph, self._weights = Graph(), weights
        self.width = len(weights["conv1.bias"])

    def embed(self, power: str) -> str:
        graph = self.graph
        mel = graph("Log", graph("Max", graph("MatMul", power, mel_filters()), 1e-10))
        mel = graph("Mul", mel, 1 / np.log(10))
        mel = graph("Max", mel, graph("Sub", graph("ReduceMax", mel), 8.0))
        x = graph("Div", graph("Add", mel, 4.0), 4.0)
        x = self._convolve(self._convolve(x, "conv1", 1), "conv2", 2)
        # Positions count back from the pause, so the last frame always has the same one.
        positions = self._weights["embed_positions.weight"].astype(np.float32)
        return graph("Add", x, self.newest(positions, x))

    def newest(self, table: np.ndarray, x: str) -> str:
        """The last rows of `table`, one for each of `x`."""
        first = self.graph("Neg", self.graph("Shape", x, end=1))
        return self.graph("Slice", table, first, [_END], [0])

    def merge(self, x: str, recent: int) -> str:
        graph = self.graph
        even, odd = (graph("Slice", x, [start], [-recent], [0], [2]) for start in (0, 1))
        older = graph("Mul", graph("Add", even, odd), 0.5)
        return graph("Concat", older, graph("Slice", x, [-recent], [_END], [0]), axis=0)

    def block(self, x: str, name: str, sizes: np.ndarray) -> str:
        graph = self.graph
        normal = self.normalise(x, f"{name}.self_attn_layer_norm")
        query, key, value = (
            graph(
                "Transpose",
                graph(
                    "Reshape",
                    self._linear(normal, f"{name}.self_attn.{part}_proj", scale),
                    [0, -1, HEAD],
                ),
                perm=order,
            )
            for part, scale, order in (
                ("q", HEAD**-0.5, [1, 0, 2]),
                ("k", 1, [1, 2, 0]),
                ("v", 1, [1, 0, 2]),
            )
        )
        logits = graph("MatMul", query, key)
        if sizes.max() > 1:  # a merged position draws the attention of all its frames
            logits = graph("Add", logits, self.newest(np.log(sizes), x))
        attended = graph("MatMul", graph("Softmax", logits), value)
        merged = graph("Flatten", graph("Transpose", attended, perm=[1, 0, 2]))
        x = graph("Add", x, self._linear(merged, f"{name}.self_attn.out_proj"))
        wide = self._linear(self.normalise(x, f"{name}.final_layer_norm"), f"{name}.fc1")
        return graph("Add", x, self._linear(graph("Gelu", wide), f"{name}.fc2"))

    def normalise(self, x: str, name: str) -> str:
        gain, bias = (self._weights[f"{name}.{part}"].astype("f") for part in ("weight", "bias"))
        return self.graph("LayerNormalization", x, gain, bias)

    def _convolve(self, x: str, name: str, stride: int) -> str:
        """As a matrix product, which has a fast int8 kernel where a convolution has none."""
        graph = self.graph
        padded = graph("Pad", x, [1, 0, 1, 0])
        shifts = ((0, -2), (1, -1), (2, _END))
        taps = [graph("Slice", padded, [start], [stop], [0], [stride]) for start, stop in shifts]
        kernel = self._weights[f"{name}.weight"].transpose(2, 1, 0).reshape(-1, self.width)
        product = graph.product(graph("Concat", *taps, axis=1), kernel)
        return graph("Gelu", graph("Add", product, self._weights[f"{name}.bias"].astype("f")))

    def _linear(self, x: str, name: str, scale: float = 1) -> str:
        product = self.graph.product(x, self._weights[f"{name}.weight"].T * scale)
        bias = self._weights.get(f"{name}.bias")
        return product if bias is None else self.graph("Add", product, bias.astype("f") * scale)


def mel_filters() -> np.ndarray:
    """Slaney's scale, which is linear up to 1 kHz (15 mel), with filters of equal area."""
    per_mel = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(RATE / 2000) / per_mel, _MELS + 2)
    edges = np.where(mels < 15, mels * 200 / 3, 1000 * np.exp((mels - 15) * per_mel))
    hertz = np.linspace(0, RATE / 2, _BINS)
    triangles = [np.interp(hertz, edges[index : index + 3], [0, 1, 0]) for index in range(_MELS)]
    return np.array(triangles).T * 2 / (edges[2:] - edges[:-2])
