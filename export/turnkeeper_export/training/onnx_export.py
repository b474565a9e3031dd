"""scikit-learn to ONNX, with the check that both give the same answers."""

from typing import Any

import numpy as np
from skl2onnx import convert_sklearn
from skl2onnx.common.data_types import FloatTensorType

from turnkeeper.errors import TurnkeeperError
from turnkeeper.runtime import session

_OPSETS = {"": 15, "ai.onnx.ml": 2}
_TOLERANCE = 2e-3


def to_onnx(estimator: Any, width: int, **options: Any) -> bytes:
    """The model's input is called "features"."""
    inputs = [("features", FloatTensorType([None, width]))]
    model = convert_sklearn(estimator, "turnkeeper", inputs, target_opset=_OPSETS, **options)
    return bytes(model.SerializeToString())


def check_parity(model: bytes, output: str, features: np.ndarray, expected: np.ndarray) -> None:
    """Converters have flipped signs and moved split points without a word, so never skip this."""
    got = session(model).run([output], {"features": features.astype(np.float32)})[0]
    error = np.abs(got.reshape(expected.shape) - expected).max()
    if not error <= _TOLERANCE:
        raise TurnkeeperError(
            f"the ONNX model's {output} differs from scikit-learn's by {error:.3g}: not exported"
        )
