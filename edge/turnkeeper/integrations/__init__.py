"""turnkeeper inside what people already run: Home Assistant, Pipecat and LiveKit."""
