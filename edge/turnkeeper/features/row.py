"""One pause as the scorers see it, and the names of its columns."""

from dataclasses import dataclass

from turnkeeper.features import lexical, prosody
from turnkeeper.units import Vector

# Sato's seven feature groups (§4.3), and the sentence model.
SOUND_GROUPS = {"duration": prosody.DURATION, "prosody": prosody.PROSODY}
WORD_GROUPS = {
    "categories": lexical.CATEGORIES,
    "final word category": lexical.FINAL_WORD,
    "number of words": lexical.WORD_COUNT,
    "understanding state": lexical.UNDERSTANDING,
    "understanding state change": lexical.UNDERSTANDING_CHANGE,
    "sentence model": lexical.SENTENCE,
}
SOUND = tuple(name for group in SOUND_GROUPS.values() for name in group)
WORDS = tuple(name for group in WORD_GROUPS.values() for name in group)

# From the best-informed down. Below the last there is only a timer.
LEVELS = {
    "full": ("sound", "words", "encoder"),
    "encoder": ("sound", "encoder"),
    "words": ("sound", "words"),
    "sound": ("sound",),
}


def encoder_names(count: int) -> tuple[str, ...]:
    return tuple(f"encoder_{index}" for index in range(count))


def level_names(level: str, encoder_count: int) -> tuple[str, ...]:
    """Every column that a row of this level has, in order."""
    parts = {"sound": SOUND, "words": WORDS, "encoder": encoder_names(encoder_count)}
    return tuple(name for part in LEVELS[level] for name in parts[part])


@dataclass(frozen=True, slots=True)
class Row:
    """A part is `None` when its stage is off or answered late."""

    sound: Vector
    words: Vector | None = None
    encoder: Vector | None = None
