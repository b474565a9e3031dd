"""Pronunciations, in the phones of the CMU dictionary that comes with PocketSphinx."""

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from pocketsphinx import get_model_path

VOWELS = "AA AE AH AO AW AY EH ER EY IH IY OW OY UH UW"
CONSONANTS = "B CH D DH F G HH JH K L M N NG P R S SH T TH V W Y Z ZH"
PHONES = frozenset(f"{VOWELS} {CONSONANTS}".split())
CODES = {phone: code for code, phone in enumerate(sorted(PHONES), 1)}
# Each phone as a filler word, which PocketSphinx searches cheaply, without its neighbours.
LOOSE_PHONES = {f"[{phone}]": [phone] for phone in sorted(PHONES)}


def coded(phones: str) -> bytes:
    """A byte for each phone."""
    return bytes(CODES[phone] for phone in phones.split())


def entries(lines: Iterable[str] | None = None) -> Iterator[tuple[str, str]]:
    """Each word and pronunciation in a dictionary's lines, by default the CMU dictionary's."""
    if lines is None:
        path = Path(get_model_path("en-us/cmudict-en-us.dict"))
        with path.open(encoding="utf-8") as file:
            yield from entries(file)
        return
    for line in lines:
        entry, _, phones = line.partition(" ")
        yield entry.partition("(")[0], phones.strip()


def known_pronunciations(
    words: Container[str], lines: Iterable[str] | None = None
) -> dict[str, list[str]]:
    """Every pronunciation that the dictionary has for any of the words."""
    found: dict[str, list[str]] = {}
    for word, phones in entries(lines):
        if word in words:
            found.setdefault(word, []).append(phones)
    return found


def dictionary_text(pronunciations: Mapping[str, Sequence[str]]) -> str:
    """A PocketSphinx dictionary, in which a word's second pronunciation is `word(2)`."""
    return "".join(
        f"{word}({n}) {phones}\n" if n > 1 else f"{word} {phones}\n"
        for word in pronunciations
        for n, phones in enumerate(pronunciations[word], 1)
    )
