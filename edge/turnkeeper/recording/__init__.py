"""Keeps turns for training, when the user has asked for that."""
