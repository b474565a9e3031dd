"""The reader: Moonshine tiny, cut down to English speech and written out as two int8 graphs."""
