"""Guess a pronunciation from spelling, by rules learned from the CMU dictionary."""

import gzip
import json
import re
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path

RULES_FILE = Path(__file__).parent.parent / "data" / "letter-sounds.json.gz"
# Letters seen to the left and right. A wider window has a rule only where it changes the sound.
WINDOWS = ((0, 0), (0, 1), (1, 1), (1, 2), (2, 2), (2, 3), (3, 3), (3, 4))
EDGE = "#" * max(map(max, WINDOWS))
LETTER_NAMES = (
    "EY,B IY,S IY,D IY,IY,EH F,JH IY,EY CH,AY,JH EY,K EY,EH L,EH M,EH N,OW,P IY,K Y UW,AA R,EH S,"
    "T IY,Y UW,V IY,D AH B AH L Y UW,EH K S,W AY,Z IY"
)


def contexts(word: str, index: int) -> Iterator[str]:
    """A letter in ever wider windows. Each window has its own length, so they never collide."""
    padded, at = EDGE + word + EDGE, index + len(EDGE)
    return (padded[at - left : at + right + 1] for left, right in WINDOWS)


def sound_out(word: str, rules: Mapping[str, str]) -> str:
    sounds = []
    for index in range(len(word)):
        sound = ""
        for context in contexts(word, index):
            sound = rules.get(context, sound)
        sounds += sound.split()
    return " ".join(sounds)


def spell_out(word: str) -> str:
    names = LETTER_NAMES.split(",")
    return " ".join(names[ord(letter) - ord("a")] for letter in word if letter != "'")


def guessed(word: str) -> str:
    """A word without a vowel is spelled out."""
    sounded = sound_out(word, shipped_rules()) if re.search("[aeiouy]", word) else ""
    return sounded or spell_out(word)


@cache
def shipped_rules() -> dict[str, str]:
    by_sound = json.loads(gzip.decompress(RULES_FILE.read_bytes()))
    return {context: sound for sound, windows in by_sound.items() for context in windows.split()}
