"""Corpora of turns: reading them, and making one from recordings."""
