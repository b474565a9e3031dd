"""ONNX Runtime, set up for a small board."""

import os
import platform
from pathlib import Path
from typing import TypeAlias

import onnxruntime

from turnkeeper.errors import TurnkeeperError

Session: TypeAlias = onnxruntime.InferenceSession

_MOST_THREADS = 3  # of a board's four cores: the fourth is for the audio and the recogniser


def board_threads() -> int:
    """For a network that one of a board's cores cannot run in time. A Pi 4 has no instruction for
    8-bit dot products. On other machines, waking more threads would only cost CPU."""
    if platform.machine() != "aarch64":
        return 1
    return min(len(os.sched_getaffinity(0)), _MOST_THREADS)


def session(
    model: bytes | Path, arena: bool = True, one_shape: bool = False, threads: int = 1
) -> Session:
    """Load a model onto so many `threads`. None spins, which would burn CPU in a quiet room.

    An `arena` keeps the model's working memory, and grows far past it if inputs vary in length.
    If they have just `one_shape`, that memory is planned once, which makes a small model quicker.
    """
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.inter_op_num_threads = threads, 1
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.log_severity_level = 4
    options.enable_mem_pattern = one_shape  # or it would plan a block for every length of input
    options.enable_cpu_mem_arena = options.enable_mem_reuse = arena
    try:
        loaded = Session(model, options, providers=["CPUExecutionProvider"], enable_fallback=0)
    except Exception as error:  # its error classes share no other base
        raise TurnkeeperError(f"a model does not load: {error}") from error
    loaded._model_bytes = None  # a second copy of the weights, kept only for changing provider
    return loaded
