"""Silero and the head as one ONNX graph, which takes one frame."""

import numpy as np

from turnkeeper.units import FRAME, RATE
from turnkeeper.voice.activity import CONTEXT, CUES
from turnkeeper_export.recipe.graph import Graph, Shape
from turnkeeper_export.recipe.voice.silero import HIDDEN, Weights, add_silero

UNITS, OUTPUTS = 96, 3  # the outputs are the log odds of speaking, about to speak, and humming
BANDS = 20
# A voiceprint is a running mean of what the head makes of each frame, weighted as it likes. It
# keeps two: of the last seconds and of this syllable. Their difference tells of another voice.
PRINT, RECALLS = 32, (0.99, 0.75)  # its size, and how much of each is left after a frame
LEAST_WEIGHT = 0.05
_HARMONICS = np.arange(80, 1000, 26)  # Hz: finely enough spaced to show the pitch
_DECIMATION = 4
INPUTS = HIDDEN + 1 + CUES + 2 * BANDS + len(_HARMONICS)


def voice_model(silero: Weights, head: Weights | None) -> bytes:
    """The head's outputs are followed by Silero's own log odds, that anybody is speaking.

    Without a head every output is Silero's, and what a head would see is given too.
    """
    graph = Graph()
    sizes = [HIDDEN, HIDDEN, UNITS, UNITS, len(RECALLS) * (PRINT + 1)]
    hidden, cell, *memory, sums = graph.many(5, "Split", "state", sizes, axis=1)
    odds, hidden, cell, power = add_silero(graph, silero, hidden, cell)
    seen = graph("Concat", hidden, odds, "cues", *_timbre(graph, power), axis=1)
    outputs: dict[str, tuple[str, Shape]] = {}
    if head is None:
        voices, outputs["seen"] = [odds] * OUTPUTS, (seen, [1, INPUTS])
    else:
        mixed = graph("Relu", graph.dense(seen, head["mix.weight"], head["mix.bias"]))
        change, sums = _voiceprints(graph, head, mixed, sums)
        memory = graph.lstm(
            graph("Concat", mixed, change, axis=1), memory[0], memory[1], head, "memory.{}_l0"
        )
        both = graph("Concat", memory[0], odds, axis=1)
        voices = [graph("Gemm", both, head["out.weight"].T, head["out.bias"])]
    voice, size = graph("Concat", *voices, odds, axis=1), [1, sum(sizes)]
    state = graph("Concat", hidden, cell, *memory, sums, axis=1)
    return graph.model(
        {"audio": [CONTEXT + FRAME], "cues": [1, CUES], "state": size},
        {"voice": (voice, [1, OUTPUTS + 1]), "next_state": (state, size), **outputs},
    )


def _voiceprints(graph: Graph, head: Weights, mixed: str, sums: str) -> tuple[str, str]:
    """How far apart they are, and their next weighted sums. A sum's last value is its weight."""
    marks = graph.dense(mixed, head["marks.weight"], head["marks.bias"])
    weights = graph("Sigmoid", graph.dense(mixed, head["heed.weight"], head["heed.bias"]))
    added = graph("Mul", graph("Transpose", weights), graph("Concat", marks, [[1.0]], axis=1))
    left = graph("Mul", graph("Reshape", sums, [len(RECALLS), -1]), np.array(RECALLS)[:, None])
    sums = graph("Add", left, added)
    totals, weights = graph.many(2, "Split", sums, [PRINT, 1], axis=1)
    prints = graph("Div", totals, graph("Add", weights, LEAST_WEIGHT))
    return graph("Abs", graph("MatMul", [[1.0, -1.0]], prints)), graph("Flatten", sums, axis=0)


def _timbre(graph: Graph, power: str) -> list[str]:
    """Who is speaking, and how near, which Silero has learnt to ignore: the spectrum's shape in
    each half of the frame, and the lowest harmonics. Both are against their own peak."""
    edges = np.expm1(np.linspace(np.log1p(60 / 700), np.log1p(7600 / 700), BANDS + 2)) * 700
    hertz = np.linspace(0, RATE / 2, 129)
    bands = np.array([np.interp(hertz, edges[at : at + 3], [0, 1, 0]) for at in range(BANDS)])
    halves = graph("MatMul", np.kron(np.eye(2), np.ones(2)), graph("MatMul", power, bands.T))
    length = (CONTEXT + FRAME) // _DECIMATION
    phases = 2 * np.pi * np.outer(np.arange(length), _HARMONICS) * _DECIMATION / RATE
    waves = np.hstack([np.cos(phases), np.sin(phases)]) * np.hanning(length)[:, None]
    low = graph("MatMul", graph("Reshape", "audio", [1, length, -1]), np.ones(_DECIMATION))
    spectrum = graph("MatMul", low, waves)
    parts = graph.many(2, "Split", graph("Mul", spectrum, spectrum), axis=1, num_outputs=2)

    def against_peak(powers: str) -> str:
        powers = graph("Add", powers, 1e-10)
        shares = graph("Add", graph("Div", powers, graph("ReduceMax", powers)), 1e-5)
        return graph("Log", shares)

    return [against_peak(graph("Flatten", halves, axis=0)), against_peak(graph("Add", *parts))]
