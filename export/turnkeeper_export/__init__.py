"""The laptop side of turnkeeper: corpora, training, evaluation, export and push."""

import warnings

# skl2onnx imports it, and users could do nothing about that.
warnings.filterwarnings("ignore", module="sklearn.experimental.enable_iterative_imputer")
