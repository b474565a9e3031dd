"""`Listener`: the engine in the app's own process. `inputs` brings audio to its `hearing`."""

from turnkeeper.listener.listener import Listener

__all__ = ["Listener"]
