"""The reader: an open-vocabulary recogniser (Moonshine tiny) that reads a turn at its pauses.

Read `tokens` -> `network` -> `search` -> `reader`.
"""
