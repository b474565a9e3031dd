"""A passage of speech in, the turn's words and slots so far out."""

import math
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from turnkeeper.units import FRAME, RATE, Samples, Vector
from turnkeeper.words.domain.grammar import Words
from turnkeeper.words.heard import UNKNOWN, Heard
from turnkeeper.words.language import Language
from turnkeeper.words.reader.judge import Judge
from turnkeeper.words.reader.network import Network, Tree
from turnkeeper.words.reader.search import free_text
from turnkeeper.words.reader.tokens import END, Vocabulary, sentence_of, words_of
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
        grammar, networked = language.grammar, language.networked
        self._judge = Judge(grammar, language.strictness, networked) if grammar else None

    def __call__(self, passage: Passage) -> Reading:
        audio, vocabulary = levelled(passage.audio), self._vocabulary
        tree = self._network.listen(audio)
        most = math.ceil(len(audio) / RATE * _TOKENS_A_SECOND) + 2
        draft = vocabulary.tokens(_draft(passage))
        if passage.draft:  # the last reading is mostly right, so one pass checks all of it
            tree.grow([draft[: len(vocabulary.tokens(passage.draft))]])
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
        words = words_of(written)
        heard = Heard((*passage.before.words, *words))
        if self._judge:
            heard = self._judge(
                words, passage, partial(self._losses, tree, free.score), -free.score
            )
        return Reading(
            heard,
            self._ending(tree.scores[worded]),
            confidence,
            wordless,
            written,
        )

    def _losses(self, tree: Tree, free: float, texts: Sequence[Words]) -> list[float]:
        """How far below the `free` score each text is, with whatever mark ends it."""
        spelled = [self._vocabulary.tokens(sentence_of(words)) for words in texts]
        tree.grow(spelled)
        endings = [token for kind in self._kinds for token in kind]
        return [
            free
            - sum(float(tree.scores[tokens[:at]][token]) for at, token in enumerate(tokens))
            - float(np.logaddexp.reduce(tree.scores[tokens][endings]))
            for tokens in spelled
        ]

    def _ending(self, scores: Vector) -> Ending:
        shares = [float(np.exp(scores[tokens]).sum()) for tokens in self._kinds]
        return Ending(*map(_log_odds, (*shares, 1 - sum(shares))))


def _draft(passage: Passage) -> str:
    """The last reading, and then what the recogniser has heard since."""
    read = len(passage.before.words) + len(words_of(passage.draft))
    since = (word for word in passage.guess.words[read:] if word != UNKNOWN)
    return sentence_of([*passage.draft.rstrip(".?!,").split(), *since])


def _log_odds(probability: float) -> float:
    share = min(max(probability, _SURE), 1 - _SURE)
    return math.log(share / (1 - share))
