"""Fits the models that a user can train: those of the pause, and that of the floor."""
