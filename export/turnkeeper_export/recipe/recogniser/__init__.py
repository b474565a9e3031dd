"""PocketSphinx's files: the language model, the acoustic model and the letter rules."""
