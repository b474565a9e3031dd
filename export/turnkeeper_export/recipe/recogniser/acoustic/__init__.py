"""Shrink PocketSphinx's acoustic model, and adapt it to homes, telephones and our front end."""
