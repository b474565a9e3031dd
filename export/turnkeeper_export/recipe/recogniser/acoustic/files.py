"""PocketSphinx's files for a model whose states share one set of Gaussians per phone."""

import math
import struct
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pocketsphinx import get_model_path

from turnkeeper.words.decoder import SCORE_SHIFT
from turnkeeper.words.language import ACOUSTIC_FILES

STOCK = Path(get_model_path("en-us/en-us"))
STREAMS, CEPSTRA, STATES = 3, 13, 3  # cepstra, deltas and double deltas; states of a phone
BYTE_ORDER_MARK = 0x11223344
WEIGHT_UNIT = SCORE_SHIFT * math.log(1.0001)  # nats in one step of a stored weight
LEAST_WEIGHT = 159  # steps


@dataclass
class AcousticModel:
    means: np.ndarray  # phone, stream, Gaussian, cepstrum
    variances: np.ndarray
    weights: np.ndarray  # senone (a phone's state in a context), stream, Gaussian
    transitions: np.ndarray  # phone, from state, to state or out
    phone_of: np.ndarray  # senone
    state_of: np.ndarray  # senone


def read_stock() -> AcousticModel:
    phone_of, state_of = _senones((STOCK / "mdef").read_bytes())
    phones = int(phone_of.max()) + 1
    means = _floats(STOCK / "means", 6).reshape(phones, STREAMS, -1, CEPSTRA)
    variances = _floats(STOCK / "variances", 6).reshape(means.shape)
    shape = STREAMS, means.shape[2], len(phone_of)
    stored = np.frombuffer((STOCK / "sendump").read_bytes()[-math.prod(shape) :], np.uint8)
    weights = normalised(np.exp(-WEIGHT_UNIT * stored.reshape(shape).transpose(2, 0, 1)))
    transitions = _floats(STOCK / "transition_matrices", 3).reshape(phones, STATES, STATES + 1)
    return AcousticModel(means, variances, weights, normalised(transitions), phone_of, state_of)


def write(model: AcousticModel, folder: Path) -> None:
    shape = (*model.means.shape[:3], *[CEPSTRA] * STREAMS)
    steps = np.minimum(np.round(-np.log(model.weights + 1e-30) / WEIGHT_UNIT), LEAST_WEIGHT)
    texts = [b"turnkeeper\0", b"mixture weights\0", b"feature_count %d\0" % STREAMS, b""]
    header = b"".join(struct.pack("<i", len(text)) + text for text in texts)
    sizes = struct.pack("<2i", steps.shape[2], steps.shape[0])
    contents = {
        "mean": _array_file(model.means, shape),
        "var": _array_file(model.variances, shape),
        "tmat": _array_file(model.transitions, model.transitions.shape),
        "sendump": header + sizes + steps.transpose(1, 2, 0).astype(np.uint8).tobytes(),
    }
    for option, name in ACOUSTIC_FILES.items():
        (folder / name).write_bytes(contents[option])


def normalised(shares: np.ndarray) -> np.ndarray:
    return shares / shares.sum(axis=-1, keepdims=True)


def _floats(path: Path, dimensions: int) -> np.ndarray:
    body = path.read_bytes().partition(b"endhdr\n")[2]
    *_, count = struct.unpack_from(f"<{dimensions + 2}i", body)
    return np.frombuffer(body, "<f4", count, 4 * (dimensions + 2)).astype(float)


def _array_file(values: np.ndarray, shape: tuple[int, ...]) -> bytes:
    sizes = np.array([BYTE_ORDER_MARK, *shape, values.size], "<i4")
    return b"s3\nversion 1.0\nendhdr\n" + sizes.tobytes() + values.astype("<f4").tobytes()


def _senones(mdef: bytes) -> tuple[np.ndarray, np.ndarray]:
    """Each senone's phone and state, from the two tables that end the model definition."""
    (description,) = struct.unpack_from("<i", mdef, 8)
    _, triphones, _, _, senones, _, sequences = struct.unpack_from("<7i", mdef, 12 + description)
    table_at = len(mdef) - 2 * STATES * sequences
    table = np.frombuffer(mdef, "<u2", offset=table_at).reshape(sequences, STATES)
    rows = np.frombuffer(mdef, "<i4", 3 * triphones, table_at - 4 - 12 * triphones).reshape(-1, 3)
    phone_of, state_of = np.zeros((2, senones), int)
    phone_of[table[rows[:, 0]]] = rows[:, 1:2]
    state_of[table] = np.arange(STATES)
    return phone_of, state_of
