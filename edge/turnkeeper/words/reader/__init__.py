"""The reader: an open-vocabulary recogniser (Moonshine tiny) that reads a turn at its pauses.

Read `tokens` -> `network` -> `search` -> `reader`. With a domain, the reader goes on to `judge`,
which leans on `sounds` -> `spotter` -> `nearest` and on `belief`.
"""
