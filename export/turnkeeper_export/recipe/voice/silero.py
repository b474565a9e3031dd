"""Silero VAD's 16 kHz network, rewritten for exactly one frame.

The weights are Silero's own. With the frame count fixed, its branches and convolutions become a
few matrix products, which give the same probabilities in under half the time.
"""

from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper

from turnkeeper.units import FRAME
from turnkeeper.voice.activity import CONTEXT
from turnkeeper_export.recipe.graph import Graph

HIDDEN = 128
_WINDOW, _HOP, _WINDOWS = 256, 128, 4
Weights = dict[str, np.ndarray]


def load_weights(path: Path) -> Weights:
    """From `silero_vad.onnx`, whose first branch is the 16 kHz one."""
    choice = next(node for node in onnx.load(path).graph.node if node.op_type == "If")
    branch = next(part.g for part in choice.attribute if part.name == "then_branch")
    return {
        node.output[0].split("__")[-1]: numpy_helper.to_array(node.attribute[0].t)
        for node in branch.node
        if node.op_type == "Constant"
    }


def add_silero(graph: Graph, weights: Weights, hidden: str, cell: str) -> tuple[str, ...]:
    """Reads the graph's "audio". Gives the log odds of speech, the next hidden and cell, and the
    power spectrum of each of its windows."""
    length = CONTEXT + FRAME
    reflected = np.concatenate([np.arange(length), length - 2 - np.arange(CONTEXT)])
    windows = np.stack([reflected[index * _HOP :][:_WINDOW] for index in range(_WINDOWS)])
    basis = weights["stft.forward_basis_buffer"][:, 0].T
    spectrum = graph("MatMul", graph("Gather", "audio", windows), basis)
    squares = graph.many(2, "Split", graph("Mul", spectrum, spectrum), axis=1, num_outputs=2)
    power = graph("Add", *squares)
    padded = graph("Pad", graph("Sqrt", power), [1, 0, 1, 0])
    neighbours = graph("Gather", padded, np.arange(_WINDOWS)[:, None] + np.arange(3))
    kernel, bias = _convolution(weights, 0)
    first = graph("Flatten", neighbours), kernel.transpose(2, 1, 0).reshape(-1, len(bias)), bias
    x = graph("Flatten", graph("Relu", graph("Gemm", *first)), axis=0)
    for layer, steps, stride in ((1, 4, 2), (2, 2, 2), (3, 1, 1)):
        x = graph("Relu", graph("Gemm", x, *_dense(*_convolution(weights, layer), steps, stride)))
    hidden, cell = graph.lstm(x, hidden, cell, weights, "decoder.rnn.{}")
    last = weights["decoder.decoder.2.weight"][:, :, 0].T, weights["decoder.decoder.2.bias"]
    return graph("Gemm", graph("Relu", hidden), *last), hidden, cell, power


def _convolution(weights: Weights, layer: int) -> tuple[np.ndarray, np.ndarray]:
    name = f"encoder.{layer}.reparam_conv"
    return weights[f"{name}.weight"], weights[f"{name}.bias"]


def _dense(
    kernel: np.ndarray, bias: np.ndarray, steps: int, stride: int
) -> tuple[np.ndarray, np.ndarray]:
    """A padded convolution of width 3 over `steps` steps, as one matrix and its bias."""
    centres = range(0, steps, stride)
    matrix = np.zeros((steps + 2, kernel.shape[1], len(centres), len(bias)), np.float32)
    for column, centre in enumerate(centres):
        matrix[centre : centre + 3, :, column] = kernel.transpose(2, 1, 0)
    return matrix[1:-1].reshape(steps * kernel.shape[1], -1), np.tile(bias, len(centres))
