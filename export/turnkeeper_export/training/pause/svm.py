"""An RBF SVM with a fixed number of support vectors, and its ONNX converter.

An exact SVM keeps about a third of its training rows, so it grows with the corpus, and its
training time grows with the square. This one minimises the same kind of loss (the squared hinge)
over a sample of rows as basis (Nyström's method): training is linear, and the board's cost fixed.
"""

from typing import Any, Self

import numpy as np
from scipy import linalg
from skl2onnx import update_registered_converter
from skl2onnx.algebra import onnx_ops as ops
from skl2onnx.common.data_types import FloatTensorType
from sklearn.base import BaseEstimator
from sklearn.metrics.pairwise import rbf_kernel

_NEWTON_STEPS = 4  # the set of rows inside the margin has all but settled by then
_LIMIT = 0.5  # of a scaled column: one wild feature cannot carry a row away from all the others
_BLOCK = 8192  # rows at a time, which bounds memory


class ReducedSvm(BaseEstimator):
    """`scale` multiplies each centred column, so that the kernel is `exp(-|a - b|²)`."""

    def __init__(self, scale: np.ndarray, support: int, cost: float) -> None:
        self.scale, self.support, self.cost = scale, support, cost

    def prepare(
        self, features: np.ndarray, weights: np.ndarray, priority: np.ndarray
    ) -> np.ndarray:
        """Choose the support vectors, and give every row in their basis, for `solve`.

        `priority` is a number from 0 to 1 that belongs to each row, so that adding rows leaves
        most of the choice as it was.
        """
        self.mean_ = np.average(features, 0, weights).astype(np.float32)
        chosen = np.argsort(-np.log(priority) / weights, kind="stable")[: self.support]
        self.support_vectors_ = self._scaled(features[chosen])
        values, vectors = np.linalg.eigh(rbf_kernel(self.support_vectors_.astype(float), gamma=1))
        stable = values > 1e-3  # weaker directions would need more than float32
        self._whitening = (vectors[:, stable] / np.sqrt(values[stable])).astype(np.float32)
        basis = np.ones((len(features), stable.sum() + 1), np.float32)
        for start in range(0, len(features), _BLOCK):
            block = slice(start, start + _BLOCK)
            basis[block, :-1] = self._kernel(features[block]) @ self._whitening
        return basis

    def solve(self, basis: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The coefficients in that basis. A row of weight 0 is left out."""
        targets = np.where(labels, 1, -1).astype(np.float32)
        roots, inside = np.sqrt(weights, dtype=np.float32), np.ones(len(basis), bool)
        for _ in range(_NEWTON_STEPS):
            active = np.flatnonzero(inside & (weights > 0))
            hessian, gradient = np.eye(basis.shape[1]) / (2 * self.cost), np.zeros(basis.shape[1])
            for block in np.array_split(active, len(active) // _BLOCK + 1):
                rows = basis[block] * roots[block, None]
                hessian += rows.T @ rows
                gradient += rows.T @ (targets * roots)[block]
            solution = linalg.cho_solve(linalg.cho_factor(hessian), gradient).astype(np.float32)
            inside = targets * (basis @ solution) < 1
        return np.asarray(solution)

    def adopt(self, solution: np.ndarray) -> Self:
        """With a column for each of several solutions, it gives as many decisions."""
        self.dual_coef_, self.intercept_ = self._whitening @ solution[:-1], solution[-1]
        return self

    def fit(self, features: np.ndarray, labels: np.ndarray) -> Self:
        weights = np.ones(len(features))
        basis = self.prepare(features, weights, np.random.default_rng(0).random(len(features)))
        return self.adopt(self.solve(basis, labels, weights))

    def decision_function(self, features: np.ndarray) -> np.ndarray:
        return np.asarray(self._kernel(features) @ self.dual_coef_ + self.intercept_)

    def _scaled(self, features: np.ndarray) -> np.ndarray:
        return np.clip((features - self.mean_) * self.scale, -_LIMIT, _LIMIT).astype(np.float32)

    def _kernel(self, features: np.ndarray) -> np.ndarray:
        return np.asarray(rbf_kernel(self._scaled(features), self.support_vectors_, gamma=1))


def _output_shape(operator: Any) -> None:
    operator.outputs[0].type = FloatTensorType([None, operator.raw_operator.intercept_.size])


def _convert(scope: Any, operator: Any, container: Any) -> None:
    """-|x - s|² is 2 x·s - |s|² - |x|², which makes the kernel one matrix product."""
    svm, version = operator.raw_operator, {"op_version": container.target_opset}
    vectors, limits = svm.support_vectors_, [np.array(x, np.float32) for x in (-_LIMIT, _LIMIT)]
    centred = ops.OnnxAdd(operator.inputs[0], -svm.mean_, **version)
    x = ops.OnnxClip(ops.OnnxMul(centred, svm.scale.astype("f"), **version), *limits, **version)
    cross = ops.OnnxGemm(x, 2 * vectors.T, -np.square(vectors).sum(1), **version)
    own = ops.OnnxMul(
        ops.OnnxReduceSumSquare(x, axes=[1], **version), np.array([-1], "f"), **version
    )
    kernel = ops.OnnxExp(ops.OnnxAdd(cross, own, **version), **version)
    last = svm.dual_coef_.reshape(len(vectors), -1), svm.intercept_.reshape(-1)
    ops.OnnxGemm(kernel, *last, output_names=operator.outputs[:1], **version).add_to(
        scope, container
    )


update_registered_converter(ReducedSvm, "ReducedSvm", _output_shape, _convert)
