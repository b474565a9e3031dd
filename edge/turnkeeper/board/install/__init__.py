"""Putting the service on a board, and taking it off."""
