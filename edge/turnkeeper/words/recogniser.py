"""A turn's speech in, its words and slots so far out."""

import math
import tempfile
from dataclasses import replace

from pocketsphinx import NGramModel

from turnkeeper.words.decoder import Decoder, Word
from turnkeeper.words.domain.parser import Parser
from turnkeeper.words.heard import Heard, Speech
from turnkeeper.words.language import Language
from turnkeeper.words.ngrams import END, ORDER, START
from turnkeeper.words.verifier import verified

__all__ = ["Language", "Recogniser"]

# The search's memory grows with an utterance, so a long turn is decoded in pieces.
PIECE_SECONDS = 12.0  # cut where speech next resumes after a pause
LONGEST_PIECE_SECONDS = 20.0  # cut even inside a word
LOG10_UNIT = math.log10(1.0001)  # PocketSphinx's probabilities are logarithms to this base
UNKNOWN_WORD = -5.0  # log10 probability of a domain's word that the general model lacks


class Recogniser:
    """Synchronous and deterministic. It holds the GIL, so live use goes through the pool."""

    def __init__(self, language: Language) -> None:
        self._decoder = Decoder(language.files, general=language.grammar is None)
        self._parser = Parser(language.grammar) if language.grammar else None
        self._strictness = language.strictness if language.networked else None
        with tempfile.NamedTemporaryFile() as file:
            file.write(language.general_model)
            file.flush()
            self._general = NGramModel.readfile(file.name)
        self._settled: list[Word] = []
        self._paused = False

    def reset(self) -> None:
        """Start a new stream, with the same results as a new recogniser would give."""
        self._decoder.reset()
        self._settled, self._paused = [], False

    def hear(self, speech: Speech) -> Heard:
        """Take in the next stretch of the turn, and read the whole turn so far."""
        resumed = self._paused and not speech.pause
        if speech.first:
            self._settled = []
            self._decoder.restart(asked=speech.expected is not None)
        elif self._decoder.seconds > (PIECE_SECONDS if resumed else LONGEST_PIECE_SECONDS):
            self._settled += self._decoder.words()
            self._decoder.restart(asked=speech.expected is not None)
        self._paused = speech.pause
        self._decoder.feed(speech.pcm)
        return self._read(self._settled + self._decoder.words(), speech.expected)

    def _read(self, path: list[Word], expected: str | None) -> Heard:
        if not path:
            return Heard()
        words = tuple(word.text for word in path)
        backwards = (END, *reversed(words), START)
        ending, *each = (
            max(self._general.prob(backwards[i : i + ORDER]) * LOG10_UNIT, UNKNOWN_WORD)
            for i in range(len(words) + 1)
        )
        heard = self._parser.read(words, expected) if self._parser else Heard(words)
        if self._strictness is not None:
            heard = verified(path, heard, self._strictness)
        return replace(
            heard,
            acoustic=sum(word.score for word in path) / sum(word.frames for word in path),
            language=sum(each) / len(words),
            ending=ending,
            last_acoustic=path[-1].score / path[-1].frames,
        )
