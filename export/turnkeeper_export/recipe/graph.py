"""A few lines for writing ONNX graphs by hand, so that no framework has to trace a model."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

Shape = Sequence[int | str]
_LSTM_WEIGHTS = ("weight_ih", "weight_hh", "bias_ih", "bias_hh")


class Graph:
    """`graph("Relu", x)` adds a node and gives its output's name. Arrays become constants."""

    def __init__(self) -> None:
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def __call__(self, op: str, *inputs: Any, **attributes: Any) -> str:
        return self.many(1, op, *inputs, **attributes)[0]

    def many(self, count: int, op: str, *inputs: Any, **attributes: Any) -> list[str]:
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        outputs = [f"n{len(self._nodes)}_{index}" for index in range(count)]
        self._nodes.append(helper.make_node(op, names, outputs, **attributes))
        return outputs

    def product(self, x: str, matrix: np.ndarray) -> str:
        """`x @ matrix` in int8."""
        return self.whole_product(x, *self.whole(matrix))

    def whole(self, matrix: np.ndarray) -> tuple[str, np.ndarray]:
        """A constant of whole numbers, and the size of each column's step.

        They take 7 bits: with 8, x86 without VNNI saturates and differs from ARM.
        """
        steps = np.abs(matrix).max(axis=0).astype("f") / 63 + 1e-12
        return self._constant(np.ascontiguousarray(np.round(matrix / steps), np.int8)), steps

    def whole_product(self, x: str, weights: str, steps: np.ndarray) -> str:
        quantised, step, zero = self.many(3, "DynamicQuantizeLinear", x)
        sums = self("Cast", self("MatMulInteger", quantised, weights, zero), to=TensorProto.FLOAT)
        return self("Mul", sums, self("Mul", step, steps))

    def dense(self, x: str, weight: np.ndarray, bias: np.ndarray) -> str:
        return self("Gemm", x, weight.T, bias)

    def lstm(
        self, x: str, hidden: str, cell: str, weights: Mapping[str, np.ndarray], names: str
    ) -> list[str]:
        """The next hidden and cell. The weights are PyTorch's, named by the pattern `names`."""
        own = {part: weights[names.format(part)] for part in _LSTM_WEIGHTS}
        matrix, units = np.hstack([own["weight_ih"], own["weight_hh"]]), own["weight_hh"].shape[1]
        gates = self.dense(
            self("Concat", x, hidden, axis=1), matrix, own["bias_ih"] + own["bias_hh"]
        )
        keep, forget, _, show = self.many(4, "Split", self("Sigmoid", gates), axis=1, num_outputs=4)
        fresh = self("Tanh", self("Slice", gates, [2 * units], [3 * units], [1]))
        cell = self("Add", self("Mul", forget, cell), self("Mul", keep, fresh))
        return [self("Mul", show, self("Tanh", cell)), cell]

    def model(self, inputs: dict[str, Shape], outputs: dict[str, tuple[str, Shape]]) -> bytes:
        for name, (value, _) in outputs.items():
            self._nodes.append(helper.make_node("Identity", [value], [name]))
        shapes = inputs, {name: shape for name, (_, shape) in outputs.items()}
        ins, outs = (
            [
                helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)
                for name, shape in ports.items()
            ]
            for ports in shapes
        )
        graph = helper.make_graph(self._nodes, "turnkeeper", ins, outs, self._constants)
        opsets = [helper.make_opsetid("", 20)]
        return bytes(
            helper.make_model(graph, opset_imports=opsets, ir_version=9).SerializeToString()
        )

    def _constant(self, value: Any) -> str:
        array = np.asarray(value)
        if array.dtype == np.float64:
            array = array.astype(np.float32)
        self._constants.append(numpy_helper.from_array(array, f"c{len(self._constants)}"))
        return str(self._constants[-1].name)
