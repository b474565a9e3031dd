"""From a corpus to fitted pause models: `collect` -> `rows` -> `fit` -> `refit`."""
