"""Measures cut-ins against delay, for a bundle or a timer, and reports on it."""
