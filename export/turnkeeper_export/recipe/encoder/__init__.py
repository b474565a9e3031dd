"""The speech encoder: what it learns from, its network, its training and its ONNX graph."""
