"""A pronunciation for every word of a domain: the file's own, the dictionary's, or a guess."""

import re
from collections.abc import Container, Mapping

from turnkeeper.words.dictionary import PHONES, known_pronunciations
from turnkeeper.words.domain.limits import MAX_PHONES, MAX_WORD, MAX_WORDS
from turnkeeper.words.domain.source import Item
from turnkeeper.words.domain.spoken import spoken
from turnkeeper.words.letters import guessed, spell_out


def pronounce(
    words: Mapping[str, Item], overrides: Mapping[str, Item], initials: Container[str]
) -> dict[str, list[str]]:
    """`words` maps each word to its place in the file, for the error message."""
    ways = [way for item in overrides.values() for way in item.items()]
    known = known_pronunciations({*words, *(word for way in ways for word in spoken(way.text()))})

    def lookup(word: str, item: Item) -> list[str]:
        if word in known:
            return known[word]
        if not re.fullmatch("[a-z']+", word):
            raise item.error(f"'{word}' is not in the English alphabet; add it to pronunciations")
        return [spell_out(word) if word in initials else guessed(word)]

    def phones(way: Item) -> str:
        """Phones in capitals ("L AA T EY"), or words that sound the same ("lah tay")."""
        parts = [part.rstrip("012") for part in way.text().split()]  # without stress marks
        if way.text().isupper() and len(parts) > 1:
            if wrong := [part for part in parts if part not in PHONES]:
                raise way.error(f"'{wrong[0]}' is not a phone; they are {' '.join(sorted(PHONES))}")
        else:
            parts = " ".join(lookup(word, way)[0] for word in spoken(way.text())).split()
        if not 0 < len(parts) <= MAX_WORD:
            raise way.error(f"a pronunciation needs 1 to {MAX_WORD} phones")
        return " ".join(parts)

    given = {}
    for written, item in overrides.items():
        if len(spoken(written)) != 1 or not item.items():
            raise item.error(f"give '{written}' as single words, each with its pronunciation")
        given[spoken(written)[0]] = [phones(way) for way in item.items()]
    found, count, size = {}, 0, 0
    for word, item in words.items():
        found[word] = sounds = given.get(word) or lookup(word, item)
        count, size = count + len(sounds), size + sum(len(way.split()) for way in sounds)
        if count > MAX_WORDS or size > MAX_PHONES:
            raise item.error(
                f"the domain grows too large here: it may have {MAX_WORDS:,} different words, "
                f"with {MAX_PHONES:,} phones in all"
            )
    return dict(sorted(found.items()))
