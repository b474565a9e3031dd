"""The encoder, and the rows that the shipped pause models are fitted to."""
