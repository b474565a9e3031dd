"""Whether the person is speaking in a frame."""
