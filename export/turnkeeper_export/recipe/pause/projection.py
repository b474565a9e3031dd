"""Shrinks the encoder's thousands of features to the few that the scorers take."""

from dataclasses import replace

import numpy as np
from sklearn.decomposition import PCA

from turnkeeper.features.row import encoder_names
from turnkeeper_export.recipe.graph import Graph
from turnkeeper_export.training.onnx_export import check_parity
from turnkeeper_export.training.pause.rows import Rows

COMPONENTS = 256
_SAMPLE = 10_000


def project(rows: Rows, weights: np.ndarray) -> tuple[bytes, Rows]:
    """Standardise, then PCA. Gives the ONNX model, and `rows` as they look after it."""
    own = len(rows.names) - rows.encoder_width
    raw = rows.features[:, own:]
    sample = raw[np.random.default_rng(0).choice(len(raw), _SAMPLE, p=weights / weights.sum())]
    mean, deviation = sample.mean(0), sample.std(0) + 1e-6
    components = PCA(COMPONENTS, random_state=0).fit((sample - mean) / deviation).components_
    matrix = (components.T / np.sqrt(len(mean))).astype(np.float16)  # half the size on disk
    graph = Graph()
    standard = graph("Div", graph("Sub", "features", mean), deviation)
    projected = graph("MatMul", standard, graph("Cast", matrix, to=1))
    model = graph.model(
        {"features": ["rows", len(mean)]}, {"components": (projected, ["rows", COMPONENTS])}
    )
    table = (raw - mean) / deviation @ matrix.astype(np.float32)
    check_parity(model, "components", raw[:100], table[:100])
    names = (*rows.names[:own], *encoder_names(COMPONENTS))
    return model, replace(rows, names=names, features=np.hstack([rows.features[:, :own], table]))
