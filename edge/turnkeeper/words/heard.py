"""What the engine asks the recogniser, and what it gets back."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum

UNKNOWN = "[unk]"  # stands for a word or so of speech outside a domain


class Parse(IntEnum):
    """How far the words get in the domain. It means the same in every domain."""

    NONE = 0  # no domain, no words yet, or speech outside the domain
    UNFINISHED = 1  # only the start of a sentence, or a required slot is still empty
    EXTENDABLE = 2  # a whole sentence, to which more could be added
    FINISHED = 3  # a whole sentence that nothing can follow


@dataclass(frozen=True, slots=True)
class Speech:
    """The next stretch of a turn's audio."""

    pcm: bytes  # 16 kHz mono, 16-bit
    first: bool = False  # it opens a turn: forget the words so far
    pause: bool = False  # the speaker is silent at its end
    expected: str | None = None  # the slot that the app has asked for


@dataclass(frozen=True, slots=True)
class Heard:
    """The words of the whole turn so far. The numbers are the recogniser's alone."""

    words: tuple[str, ...] = ()
    slots: Mapping[str, str] = field(default_factory=dict)
    parse: Parse = Parse.NONE
    unparsed: int = 0  # words that the domain does not account for
    acoustic: float = 0.0  # log acoustic score per frame; higher is a better match
    language: float = 0.0  # log10 language model probability per word
    ending: float = 0.0  # log10 probability that the sentence ends after these words
    last_acoustic: float = 0.0  # as `acoustic`, of the last word alone
    after: int = 0  # words since the last one that the domain accounts for
    missing: tuple[str, ...] = ()  # required slots that are still empty
    telling: bool = True  # the parse is a sign of whether the turn is over
    opening: Mapping[str, str] = field(
        default_factory=dict
    )  # of a sentence that other talk followed

    @property
    def slots_if_cut(self) -> Mapping[str, str]:
        """What the turn would give if we took the floor now."""
        return self.slots or self.opening

    @property
    def text(self) -> str:
        return " ".join(word for word in self.words if word != UNKNOWN)
