"""The pause SVM, and the check that its export must pass."""

import numpy as np
import pytest
from sklearn.datasets import make_circles
from sklearn.svm import SVC

from turnkeeper.errors import TurnkeeperError
from turnkeeper_export.training.onnx_export import check_parity, to_onnx
from turnkeeper_export.training.pause.svm import ReducedSvm


@pytest.fixture(scope="module")
def fitted():
    features, labels = make_circles(1200, noise=0.15, factor=0.5, random_state=0)
    features = features.astype(np.float32)
    svm = ReducedSvm(np.float32([0.4, 0.4]), 60, 50).fit(features[:600], labels[:600])
    return svm, features, labels


def test_it_separates_rings_as_well_as_an_exact_svm(fitted):
    svm, features, labels = fitted
    exact = SVC().fit(features[:600], labels[:600]).score(features[600:], labels[600:])
    assert np.mean((svm.decision_function(features[600:]) > 0) == labels[600:]) > exact - 0.02


def test_an_export_that_disagrees_with_scikit_learn_fails(fitted):
    svm, features, _ = fitted
    model = to_onnx(svm, 2, final_types=[("decision", None)])
    check_parity(model, "decision", features, svm.decision_function(features))
    with pytest.raises(TurnkeeperError):
        check_parity(model, "decision", features, -svm.decision_function(features))
