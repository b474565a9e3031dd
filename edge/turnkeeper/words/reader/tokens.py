"""The pieces of text in which the reader writes."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence

START, END = 0, 1  # the first two tokens
SPACE = "▁"  # begins a word
# It learned from old books, which have "to-day" and "good-bye".
_OLD_SPELLINGS = re.compile(r"(?<=\bto)-(?=day|morrow|night)|(?<=good)-(?=bye)|(?<=\be)-(?=mail)")
_SHORT = {"ok": "okay", "oz": "ounce"}

Tokens = tuple[int, ...]


def words_of(text: str) -> tuple[str, ...]:
    """In lower case and without punctuation, as events have them."""
    plain = _OLD_SPELLINGS.sub("", text.lower().replace("\u2019", "'"))
    return tuple(_SHORT.get(word, word) for word in re.findall("[a-z]+(?:'[a-z]+)*", plain))


def sentence_of(words: Sequence[str]) -> str:
    """With the capitals that the reader would give it."""
    return re.sub(r"^.|(?<= )i\b", lambda letter: letter[0].upper(), " ".join(words))


def pieces(text: str, ranks: Mapping[str, int]) -> list[str]:
    """Byte-pair encoding: the two neighbours that make the commonest token are joined first."""
    parts = list(text)
    while len(parts) > 1:
        pairs = range(len(parts) - 1)
        rank, at = min((ranks.get(parts[at] + parts[at + 1], math.inf), at) for at in pairs)
        if rank == math.inf:
            break
        parts[at : at + 2] = [parts[at] + parts[at + 1]]
    return parts


class Vocabulary:
    def __init__(self, texts: Sequence[str]) -> None:
        self.texts = texts
        self.numbers = {text: token for token, text in enumerate(texts)}

    def text(self, tokens: Iterable[int]) -> str:
        return "".join(self.texts[token] for token in tokens if token > END).replace(SPACE, " ")

    def tokens(self, text: str) -> Tokens:
        """As the reader would most likely write it, less any letters that it does not have."""
        parts = (part for word in text.split() for part in pieces(SPACE + word, self.numbers))
        return tuple(self.numbers[part] for part in parts if part in self.numbers)
