"""The sound judge: an SVM on the encoder's raw features that says whether a sound was speech,
and whether that speech was only an acknowledgement."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from numpy.random import Generator
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from turnkeeper.models.encoder import Encoder
from turnkeeper.models.model import ENCODER, JUDGE
from turnkeeper_export.recipe.build import Build, Made
from turnkeeper_export.recipe.encoder.sounds import judged_sounds
from turnkeeper_export.synthetic.cast import Cast
from turnkeeper_export.training.onnx_export import check_parity, to_onnx
from turnkeeper_export.training.pause.svm import ReducedSvm

_EXAMPLES, _COMPONENTS, _SUPPORT, _COST, _SPREAD = 16_000, 128, 1000, 1.0, 0.6
_SPEECH_WEIGHT = 3.0  # losing a person is worse than answering a dog


def make(build: Build) -> Made:
    encode = partial(_examples, build.made.files[ENCODER])
    examples = build.kept("judge-examples", lambda: build.staged(encode, _EXAMPLES, 1))
    features, kinds = map(np.array, zip(*examples, strict=True))
    return Made({JUDGE: fit(features, kinds)})


def _examples(
    network: bytes, cast: Cast, count: int, rng: Generator
) -> Iterator[tuple[np.ndarray, str]]:
    encoder = Encoder(network)
    return ((encoder(clip).features, kind) for kind, clip in judged_sounds(cast, count, rng))


def fit(features: np.ndarray, kinds: np.ndarray) -> bytes:
    shrink = make_pipeline(StandardScaler(), PCA(_COMPONENTS, random_state=0))
    components = shrink.fit(features).transform(features).astype(np.float32)
    scale = np.full(_COMPONENTS, np.sqrt(_SPREAD / components.var(0).sum()), np.float32)
    svm, speech = ReducedSvm(scale, _SUPPORT, _COST), kinds != "sound"
    basis = svm.prepare(
        components, np.ones(len(kinds)), np.random.default_rng(0).random(len(kinds))
    )
    questions = (
        (speech, np.where(speech, _SPEECH_WEIGHT, 1)),
        (kinds == "agreement", speech * np.where(kinds == "agreement", 3.0, 2.0)),
    )
    svm.adopt(np.stack([svm.solve(basis, *question) for question in questions], axis=1))
    judge = make_pipeline(*shrink.named_steps.values(), svm)
    model = to_onnx(judge, features.shape[1], final_types=[("decision", None)])
    check_parity(model, "decision", features[:100], svm.decision_function(components[:100]))
    return model
