"""The reader's two networks, and what they have worked out about one stretch of speech."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from turnkeeper.runtime import Session, session
from turnkeeper.units import Samples, Vector
from turnkeeper.words.reader.tokens import START, Tokens

_HIDDEN = -1e4  # added to the attention that a token would pay to one on another branch


class Network:
    def __init__(self, encoder: bytes | Path, decoder: bytes | Path) -> None:
        self._encoder, self._decoder = session(encoder, arena=False), session(decoder, arena=False)
        self._names = [port.name for port in self._decoder.get_inputs()]
        scores, *memory = (port.shape for port in self._decoder.get_outputs())
        self.tokens: int = scores[-1]
        sizes = ([size if isinstance(size, int) else 0 for size in shape] for shape in memory)
        self._nothing = [np.zeros(size, np.float32) for size in sizes]

    def listen(self, audio: Samples) -> "Tree":
        sound = self._encoder.run(None, {"samples": audio})
        return Tree(self._decoder, self._names, sound, self._nothing)


class Tree:
    """Every beginning of a text that has been tried, with the odds of the token after it.

    A pass costs little more for ten tokens than for one, since most of it is fetching the weights.
    So guesses at what comes next ride along, and each one that proves right saves a pass.
    """

    def __init__(
        self, decoder: Session, names: list[str], sound: list[Vector], past: list[Vector]
    ) -> None:
        self._decoder, self._names, self._sound, self._past = decoder, names, sound, past
        self.scores: dict[Tokens, Vector] = {}  # log probabilities, by token
        self._rows: dict[Tokens, list[int]] = {}  # in the network's memory, of each of its tokens

    def grow(self, texts: Iterable[Tokens]) -> None:
        """Score these and all their beginnings, in one pass."""
        new: list[Tokens] = []
        for text in texts:
            known = next((n for n in range(len(text), -1, -1) if text[:n] in self._rows), -1)
            for length in range(known + 1, len(text) + 1):
                before = self._rows[text[: length - 1]] if length else []
                self._rows[text[:length]] = [*before, len(self._rows)]
                new.append(text[:length])
        if not new:
            return
        mask = np.full((len(new), len(self._rows)), _HIDDEN, np.float32)
        for row, text in zip(mask, new, strict=True):
            row[self._rows[text]] = 0
        tokens = np.array([text[-1] if text else START for text in new], np.float32)
        positions = np.array([len(text) for text in new], np.float32)
        inputs = zip(self._names, (tokens, positions, mask, *self._sound, *self._past), strict=True)
        scores, *self._past = self._decoder.run(None, dict(inputs))
        self.scores.update(zip(new, scores, strict=True))
