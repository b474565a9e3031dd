"""Read a domain file: Home Assistant's sentence format, with a short form and a few more keys."""

import re
from collections import ChainMap
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from turnkeeper.words.dictionary import coded
from turnkeeper.words.domain.answers import WORDS as ANSWER_WORDS
from turnkeeper.words.domain.answers import add_answers
from turnkeeper.words.domain.grammar import ANY_WORD, Grammar, Sentence
from turnkeeper.words.domain.limits import MAX_SKIP_WORDS, MAX_SLOTS
from turnkeeper.words.domain.pronounce import pronounce
from turnkeeper.words.domain.source import Item, read_yaml, suggest
from turnkeeper.words.domain.spoken import spoken
from turnkeeper.words.domain.templates import Compiler, Scope

BLOCK_KEYS = ("sentences", "slots", "required", "lists", "expansion_rules")
FILE_KEYS = (
    *BLOCK_KEYS,
    *("intents", "data", "version", "language", "skip_words", "pronunciations"),
    *("strictness", "take_floor"),
)
# What Home Assistant does with a match is no concern of ours.
IGNORED_KEYS = (
    *("response", "responses", "requires_context", "excludes_context", "required_keywords"),
    *("inferred_domain", "name_domains", "metadata", "settings", "example", "speech_to_phrase"),
)
BUILT_IN = Path(__file__).with_name("home_assistant.yaml")
FORMAT = "1"
DEFAULT_STRICTNESS = 0.5


@dataclass(frozen=True)
class Domain:
    grammar: Grammar
    pronunciations: dict[str, list[str]]
    strictness: float
    take_floor: bool


def read_domain(data: bytes, file: str) -> Domain:
    root = read_yaml(data, file)
    try:
        return _domain(root, data)
    except RecursionError:
        raise root.error("a value or a merge has an alias of itself inside it") from None


def _domain(root: Item, data: bytes) -> Domain:
    theirs = "intents" in root.fields()  # Home Assistant passes over keys that it does not know
    top = root.fields((*FILE_KEYS, *IGNORED_KEYS), theirs)
    if "version" in top and top["version"].text() != FORMAT:
        raise top["version"].error(f"this release reads version {FORMAT} of the domain format")
    if "language" in top and not re.match(r"en\b", top["language"].text(), re.IGNORECASE):
        raise top["language"].error("the recogniser knows only English; use --no-words instead")

    compiler = Compiler()
    built_in = read_yaml(BUILT_IN.read_bytes(), BUILT_IN.name).fields()
    lists, rules = (
        _fields(built_in, key) | _fields(top, key) for key in ("lists", "expansion_rules")
    )
    required, always = [], _names(top)
    for block in _blocks(top, theirs):
        required += _items(block, "required")
        fixed = tuple((name, value.flat()) for name, value in _fields(block, "slots").items())
        sentence = Sentence(fixed, _names(block) if "required" in block else always)
        scope = Scope(
            ChainMap(_fields(block, "lists"), lists),
            ChainMap(_fields(block, "expansion_rules"), rules),
        )
        for template in _items(block, "sentences"):
            compiler.add_sentence(template, scope, sentence)
    if not compiler.origins and not compiler.grammar.slot_names():
        raise root.error("there is nothing to say: a domain needs 'sentences' or 'intents'")

    grammar = compiler.grammar
    names = grammar.slot_names()
    for slot in required:
        if slot.text() not in names:
            raise slot.error(f"no sentence fills '{slot.text()}'{suggest(slot.text(), names)}")
    skips = (_items(built_in, "skip_words") if theirs else []) + _items(top, "skip_words")
    skipped = {word: item for item in skips for word in spoken(item.text())}
    grammar.skip_phrases = tuple(sorted({spoken(item.text()) for item in skips} - {()}))
    if len(names) > MAX_SLOTS or sum(map(len, grammar.skip_phrases)) > MAX_SKIP_WORDS:
        raise root.error(f"a domain may have {MAX_SLOTS} slots and {MAX_SKIP_WORDS} skip words")
    add_answers(grammar)
    grammar.spread_required()

    # A short word in capitals that the dictionary lacks is said letter by letter.
    initials = {word.lower() for word in re.findall(r"\b[A-Z]{2,5}\b", data.decode("utf-8-sig"))}
    origins = dict.fromkeys(ANSWER_WORDS, root) | skipped | compiler.origins
    origins.pop(ANY_WORD, None)
    pronunciations = pronounce(origins, _fields(top, "pronunciations"), initials)
    grammar.sounds = {word: coded(ways[0]) for word, ways in pronunciations.items()}
    strictness = top["strictness"].share() if "strictness" in top else DEFAULT_STRICTNESS
    take_floor = "take_floor" in top and top["take_floor"].flag()
    return Domain(grammar, pronunciations, strictness, take_floor)


def _blocks(top: dict[str, Item], theirs: bool) -> Iterator[dict[str, Item]]:
    """Each group of sentences that share their fixed and required slots."""
    yield top
    blocks = _items(top, "data")  # a file for one intent has no name for it
    for intent in _fields(top, "intents").values():
        blocks += intent.field("data").items()
    for block in blocks:
        fields = block.fields((*BLOCK_KEYS, *IGNORED_KEYS), theirs)
        block.field("sentences")
        yield fields


def _names(block: dict[str, Item]) -> frozenset[str]:
    return frozenset(slot.text() for slot in _items(block, "required"))


def _items(fields: dict[str, Item], name: str) -> list[Item]:
    return fields[name].items() if name in fields else []


def _fields(fields: dict[str, Item], name: str) -> dict[str, Item]:
    return fields[name].fields() if name in fields else {}
