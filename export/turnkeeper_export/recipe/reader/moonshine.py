"""Moonshine tiny's weights as two graphs of our own. The weights are not trained further.

The encoder also works out what the decoder attends to. The decoder takes any tree of tokens in one
pass: each token has its own position, and a mask says which of the others came before it.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, numpy_helper

from turnkeeper.runtime import session
from turnkeeper.units import Samples
from turnkeeper_export.recipe.graph import Graph, Shape

_LAYERS, _HEADS, _HEAD = 6, 8, 36
_WIDTH = _HEADS * _HEAD
_TURNED = 32  # of a head's dimensions turn with the position, in pairs
_KEYS, _VALUES = [1, 2, 0], [1, 0, 2]  # from token, head, dimension to how attention wants them
_SAMPLES: dict[str, Shape] = {"samples": ["samples"]}

Weights = dict[str, np.ndarray]
_Outputs = dict[str, tuple[str, Shape]]


def published_weights(path: str | Path) -> Weights:
    """By module. The published graphs name a matrix only by the node that uses it."""
    graph = onnx.load(path).graph
    arrays = {each.name: numpy_helper.to_array(each) for each in graph.initializer}
    branches = [part.g for node in graph.node for part in node.attribute if part.HasField("g")]
    for branch in branches:
        arrays |= {each.name: numpy_helper.to_array(each) for each in branch.initializer}
    for node in (node for branch in (graph, *branches) for node in branch.node):
        if node.op_type == "MatMul" or node.name.startswith("/groupnorm"):
            for name in arrays.keys() & node.input:
                arrays[node.name.strip("/").removesuffix("/MatMul").replace("/", ".")] = arrays[
                    name
                ]
    return {
        name.removeprefix("model.decoder.").removesuffix("_merged_0"): array
        for name, array in arrays.items()
    }


def encoder_model(weights: Weights, decoders: Weights, speech: Samples) -> bytes:
    """A few channels of each normalised layer lie far from zero, and would use up the eight bits.
    A first pass over some `speech` finds their means, and the second takes them out."""
    trial = _Network(weights, {})
    _encode(trial, decoders)
    means: _Outputs = {
        name: (trial.graph("ReduceMean", x, [0]), [1, _WIDTH]) for name, x in trial.normals
    }
    found = session(trial.graph.model(_SAMPLES, means)).run(None, {"samples": speech})
    network = _Network(weights, {name: mean[0] for name, mean in zip(means, found, strict=True)})
    sound = _encode(network, decoders)
    return network.graph.model(_SAMPLES, _outputs(sound, _memory("sound", "frames")))


def _encode(network: "_Network", decoders: Weights) -> list[str]:
    graph, weights = network.graph, network.weights
    x = graph(
        "Conv", graph("Reshape", "samples", [1, 1, -1]), weights["conv1.weight"], strides=[64]
    )
    x = graph("Transpose", graph("Squeeze", graph("Tanh", x), [0]))
    x = graph("LayerNormalization", x, np.ones(1), axis=0)  # over the whole sound at once
    x = graph("Add", graph("Mul", x, weights["groupnorm.Mul"].T), weights["groupnorm.Add"].T)
    x = _shorten(graph, x, weights["conv2.weight"], weights["conv2.bias"], 3, whole=True)
    # In int8, this layer would nearly double the word errors.
    x = _shorten(graph, x, weights["conv3.weight"], weights["conv3.bias"], 2, whole=False)
    count = graph("Cast", graph("Squeeze", graph("Shape", x, end=1)), to=TensorProto.FLOAT)
    network.place(graph("Range", 0.0, count, 1.0))
    for layer in range(_LAYERS):
        name = f"layers.{layer}"
        x = network.attend(x, f"{name}.self_attn", *network.ask_and_offer(x, name))
        normal = network.normal(x, f"{name}.post_attention_layernorm")
        wide = graph("Gelu", network.linear(normal, f"{name}.mlp.fc1"))
        x = graph("Add", x, network.linear(wide, f"{name}.mlp.fc2"))
    x = network.normal(x, "layer_norm")
    return [
        network.by_head(network.product(x, decoders[f"layers.{n}.encoder_attn.{part}_proj"]), order)
        for n in range(_LAYERS)
        for part, order in (("k", _KEYS), ("v", _VALUES))
    ]


def _shorten(
    graph: Graph, x: str, kernel: np.ndarray, bias: np.ndarray, stride: int, whole: bool
) -> str:
    """A strided convolution as a sum of matrix products, which are faster and need less memory."""
    width = stride * kernel.shape[1]
    kept = graph("Mul", graph("Div", graph("Shape", x, end=1), stride), stride)
    rows = graph("Reshape", graph("Slice", x, [0], kept, [0]), [-1, width])
    if whole:  # eight bits cannot span loud and soft sounds, so each row gets its own scale
        size = graph("Add", graph("ReduceL2", rows, [1]), 1e-6)
        rows = graph("Div", rows, size)
    matrix = np.concatenate(kernel.transpose(2, 1, 0))
    parts = np.split(matrix, range(width, len(matrix), width))
    terms = []
    for shift, part in enumerate(parts):
        x = rows if len(part) == width else graph("Slice", rows, [0], [len(part)], [1])
        x = graph("Mul", graph.product(x, part), size) if whole else graph("MatMul", x, part)
        terms.append(graph("Slice", x, [shift], [shift + 1 - len(parts) or 2**31], [0]))
    return graph("Gelu", graph("Add", graph("Sum", *terms), bias))


def decoder_model(weights: Weights, kept: Sequence[int]) -> bytes:
    """Over the `kept` tokens, numbered from 0. It gives each next token's log probability."""
    network = _Network(weights, {})
    graph = network.graph
    embedding, steps = graph.whole(weights["embed_tokens.weight"][kept].T)  # also the last layer
    tokens = graph("Cast", "tokens", to=TensorProto.INT64)
    x = graph("Cast", graph("Gather", embedding, tokens, axis=1), to=TensorProto.FLOAT)
    x = graph("Transpose", graph("Mul", x, graph("Gather", steps, tokens)))
    network.place("positions")
    sound, past, present = _memory("sound", "frames"), _memory("past", "past"), []
    for layer in range(_LAYERS):
        name = f"layers.{layer}"
        query, keys, values = network.ask_and_offer(x, name)
        keys = graph("Concat", f"past_keys_{layer}", keys, axis=2)
        values = graph("Concat", f"past_values_{layer}", values, axis=1)
        present += [keys, values]
        x = network.attend(x, f"{name}.self_attn", query, keys, values, "mask")
        normal = network.normal(x, f"{name}.post_attention_layernorm")
        query = graph.product(normal, weights[f"{name}.encoder_attn.q_proj"] * _HEAD**-0.5)
        heard = f"sound_keys_{layer}", f"sound_values_{layer}"
        x = network.attend(x, f"{name}.encoder_attn", network.by_head(query, _VALUES), *heard)
        wide = network.linear(network.normal(x, f"{name}.final_layernorm"), f"{name}.mlp.up_proj")
        wide, gate = graph.many(2, "Split", wide, axis=1, num_outputs=2)
        wide = graph("Mul", wide, graph("Mul", gate, graph("Sigmoid", gate)))
        x = graph("Add", x, network.linear(wide, f"{name}.mlp.down_proj"))
    scores = graph("LogSoftmax", graph.whole_product(network.normal(x, "norm"), embedding, steps))
    inputs: dict[str, Shape] = {"tokens": ["new"], "positions": ["new"], "mask": ["new", "all"]}
    outputs: _Outputs = {"scores": (scores, ["new", len(kept)])}
    return graph.model(inputs | sound | past, outputs | _outputs(present, _memory("all", "all")))


def _memory(name: str, length: str) -> dict[str, Shape]:
    shapes: dict[str, Shape] = {"keys": [_HEADS, _HEAD, length], "values": [_HEADS, length, _HEAD]}
    return {f"{name}_{part}_{n}": shapes[part] for n in range(_LAYERS) for part in shapes}


def _outputs(values: Sequence[str], ports: dict[str, Shape]) -> _Outputs:
    return {name: (value, ports[name]) for name, value in zip(ports, values, strict=True)}


class _Network:
    def __init__(self, weights: Weights, means: Weights) -> None:
        self.graph, self.weights, self._means = Graph(), weights, means
        self.normals: list[tuple[str, str]] = []  # each normalising layer, and its output
        self._taken_out: Weights = {}  # of such an output: the next product puts it back

    def place(self, positions: str) -> None:
        """Work out how far each pair of dimensions turns at these positions."""
        speeds = np.zeros(_HEAD)
        speeds[:_TURNED] = np.repeat(10_000 ** -(np.arange(0, _TURNED, 2) / _TURNED), 2)
        angles = self.graph("Mul", self.graph("Reshape", positions, [-1, 1, 1]), speeds)
        self._cos, self._sin = self.graph("Cos", angles), self.graph("Sin", angles)

    def ask_and_offer(self, x: str, name: str) -> tuple[str, str, str]:
        """Self-attention's queries, keys and values."""
        graph, normal = self.graph, self.normal(x, f"{name}.input_layernorm")
        query, key, value = (self.weights[f"{name}.self_attn.{part}_proj"] for part in "qkv")
        both = self.product(normal, np.hstack([query * _HEAD**-0.5, key]))
        both = graph("Reshape", both, [0, -1, _HEAD])
        quarter_turn = np.kron(np.eye(_HEAD // 2), [[0, 1], [-1, 0]])
        across = graph("Mul", graph("MatMul", both, quarter_turn), self._sin)
        both = graph("Add", graph("Mul", both, self._cos), across)
        queries, keys = graph.many(2, "Split", both, axis=1, num_outputs=2)
        return (
            graph("Transpose", queries, perm=_VALUES),
            graph("Transpose", keys, perm=_KEYS),
            self.by_head(self.product(normal, value), _VALUES),
        )

    def attend(
        self, x: str, name: str, queries: str, keys: str, values: str, mask: str | None = None
    ) -> str:
        graph = self.graph
        logits = graph("MatMul", queries, keys)
        shares = graph("Softmax", graph("Add", logits, mask) if mask else logits)
        merged = graph("Flatten", graph("Transpose", graph("MatMul", shares, values), perm=_VALUES))
        return graph("Add", x, self.linear(merged, f"{name}.dense"))

    def by_head(self, x: str, order: list[int]) -> str:
        return self.graph("Transpose", self.graph("Reshape", x, [0, -1, _HEAD]), perm=order)

    def normal(self, x: str, name: str) -> str:
        mean = self._means.get(name, np.zeros(_WIDTH, np.float32))
        x = self.graph("LayerNormalization", x, self.weights[f"{name}.weight"], -mean)
        self.normals.append((name, x))
        self._taken_out[x] = mean
        return x

    def linear(self, x: str, name: str) -> str:
        return self.product(x, self.weights[name], self.weights.get(f"{name}.bias", 0))

    def product(self, x: str, matrix: np.ndarray, bias: np.ndarray | float = 0) -> str:
        bias = bias + self._taken_out.get(x, np.zeros(len(matrix))) @ matrix
        product = self.graph.product(x, matrix)
        return self.graph("Add", product, bias) if np.any(bias) else product
