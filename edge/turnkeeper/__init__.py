"""turnkeeper tells a voice device when to speak."""

import importlib
import os
from typing import TYPE_CHECKING, Any

# ONNX Runtime reads this when it is imported, and otherwise sends telemetry.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

__version__ = "0.2.0"

if TYPE_CHECKING:
    from turnkeeper.client.client import Client
    from turnkeeper.errors import TurnkeeperError
    from turnkeeper.keeper import Keeper
    from turnkeeper.listener import Listener
    from turnkeeper.models.model import Model
    from turnkeeper.runners.live import Live
    from turnkeeper.runners.replay import Replay

__all__ = ["Client", "Keeper", "Listener", "Live", "Model", "Replay", "TurnkeeperError"]

# Loaded on first use: `--help`, a socket client and the recogniser's process need no numpy.
_HOMES = {
    "Client": "client.client",
    "Keeper": "keeper",
    "Listener": "listener",
    "Live": "runners.live",
    "Model": "models.model",
    "Replay": "runners.replay",
    "TurnkeeperError": "errors",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'turnkeeper' has no attribute {name!r}")
    return getattr(importlib.import_module(f"turnkeeper.{_HOMES[name]}"), name)
