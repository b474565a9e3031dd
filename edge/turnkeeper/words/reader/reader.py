"""A passage of speech in, the turn's words and slots so far out."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from turnkeeper.units import FRAME, RATE, Samples, Vector
from turnkeeper.words.domain.parser import Parser
from turnkeeper.words.heard import Heard, Parse
from turnkeeper.words.language import Language
from turnkeeper.words.reader.network import Network
from turnkeeper.words.reader.search import free_text
from turnkeeper.words.reader.tokens import END, Vocabulary, words_of
from turnkeeper.words.reading import Ending, Passage, Reading

_LEVEL = 0.05  # RMS
_SILENCE = 4 * FRAME  # added at the end, without which the last word is often wrong
_TOKENS_A_SECOND = 8  # more than anyone says
_GIBBERISH = -2.0  # mean log probability, below which the words were made up to fit a noise
_FOR_SILENCE = ("you",)  # what it writes when it must write something
_MARKS = (".", "!"), ("?",), (",", "-", ":", "...")  # as in `Ending`
_SURE = 1e-6  # no probability is nearer than this to 0 or 1


def levelled(audio: Samples) -> Samples:
    level = math.sqrt(audio.dot(audio) / max(len(audio), 1))
    return np.concatenate((audio * (_LEVEL / (level + 1e-7)), np.zeros(_SILENCE)), dtype=np.float32)


class Reader:
    """It keeps nothing from one passage to the next, so streams and threads share one."""

    def __init__(
        self, encoder: bytes | Path, decoder: bytes | Path, tokens: bytes, language: Language
    ) -> None:
        self._network = Network(encoder, decoder)
        self._vocabulary = vocabulary = Vocabulary(tokens.decode().split("\n"))
        if len(vocabulary.texts) != self._network.tokens:
            raise ValueError("the reader's tokens are not those of its decoder")
        self._kinds = [[vocabulary.numbers[mark] for mark in marks] for marks in _MARKS] + [[END]]
        self._grammar = language.grammar

    def __call__(self, passage: Passage) -> Reading:
        audio, vocabulary = levelled(passage.audio), self._vocabulary
        tree = self._network.listen(audio)
        most = math.ceil(len(audio) / RATE * _TOKENS_A_SECOND) + 2
        draft = vocabulary.tokens(passage.draft.rstrip(".?!,"))
        free = free_text(tree, draft, vocabulary.numbers["."], most)
        confidence = free.score / (len(free.tokens) + 1)
        wordless = _log_odds(math.exp(tree.scores[()][END]))
        written = vocabulary.text(free.tokens).strip()
        if confidence < _GIBBERISH or (wordless > 0 and words_of(written) == _FOR_SILENCE):
            written = ""
        worded = free.tokens
        while worded and not words_of(vocabulary.texts[worded[-1]]):
            worded = worded[:-1]
        tree.grow([worded])
        return Reading(
            self._understood((*passage.before.words, *words_of(written)), passage.guess),
            self._ending(tree.scores[worded]),
            confidence,
            wordless,
            written,
        )

    def _understood(self, words: Sequence[str], guess: Heard) -> Heard:
        if not self._grammar:
            return Heard(tuple(words))
        match = Parser(self._grammar).read(words)
        if match.parse is Parse.NONE or match.unparsed:
            return Heard(tuple(words), guess.slots, guess.parse)
        return Heard(tuple(words), match.slots, match.parse)

    def _ending(self, scores: Vector) -> Ending:
        shares = [float(np.exp(scores[tokens]).sum()) for tokens in self._kinds]
        return Ending(*map(_log_odds, (*shares, 1 - sum(shares))))


def _log_odds(probability: float) -> float:
    share = min(max(probability, _SURE), 1 - _SURE)
    return math.log(share / (1 - share))
