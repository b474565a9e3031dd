"""ONNX Runtime, set up for a small board."""

from pathlib import Path
from typing import TypeAlias

import onnxruntime

from turnkeeper import memory
from turnkeeper.errors import TurnkeeperError

Session: TypeAlias = onnxruntime.InferenceSession


def session(model: bytes | Path, arena: bool = True) -> Session:
    """Load a model onto one thread: the default pool spins, and burns CPU in a quiet room.

    An `arena` keeps the model's working memory, and grows far past it if inputs vary in length.
    """
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    options.enable_mem_pattern = False  # it would plan a block for every length of input
    options.enable_cpu_mem_arena = options.enable_mem_reuse = arena
    try:
        with memory.blocks_off_the_heap():
            loaded = Session(model, options, providers=["CPUExecutionProvider"], enable_fallback=0)
    except Exception as error:  # its error classes share no other base
        raise TurnkeeperError(f"a model does not load: {error}") from error
    loaded._model_bytes = None  # a second copy of the weights, kept only for changing provider
    return loaded
