"""Turns as words, each with the odds that a turn could end after it."""

import gzip
import json
import random
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from turnkeeper.features.lexical import LEADS_ON, category
from turnkeeper.words.domain.spoken import spoken
from turnkeeper_export.synthetic import dictated

Text = tuple[list[str], list[float]]
# A whole sentence, after which this speaker went on. Another might have stopped there.
_SENTENCE = 0.6
_SHORT, _OFTEN = 10, 0.03  # words of a beginning, and the share of turns that end with it
_REPEATS = {"assistant-requests": 4, "primock57": 2}  # these are the most like talk to a device
_MEETINGS = 0.6  # of their turns are used: they are most of the text, and the least like it
_MADE_UP = 2500  # of each kind


def texts(folder: Path, rng: random.Random) -> list[Text]:
    """A beginning that is often a whole turn counts as a whole sentence wherever it stands. The
    question is whether a turn could end there, and "what time is it" can, though most go on."""
    turns = [turn for turn in _turns(folder, rng) if turn[0]]
    begun = Counter(tuple(w[:stop]) for w, _ in turns for stop in range(1, min(len(w), _SHORT) + 1))
    ended = Counter(tuple(words) for words, labels in turns if labels[-1])
    for words, labels in turns:
        for stop in range(1, min(len(words), _SHORT + 1)):
            if ended[start := tuple(words[:stop])] >= _OFTEN * begun[start]:
                labels[stop - 1] = _SENTENCE
    return turns


def _turns(folder: Path, rng: random.Random) -> Iterator[Text]:
    for path in sorted(folder.glob("*.txt")):
        for line in dict.fromkeys(path.read_text(encoding="utf-8-sig").splitlines()):
            yield from [_labelled(f"{line}.")] * _REPEATS.get(path.stem, 1)
    with gzip.open(folder / "dialogues.jsonl.gz", "rt", encoding="utf-8-sig") as file:
        for dialogue in map(json.loads, file):
            for turn in dialogue["turns"]:
                if dialogue["source"] != "meetings" or rng.random() < _MEETINGS:
                    written = dialogue["source"] == "taskmaster4"  # with or without a full stop
                    text = _labelled(" ".join(turn) + "." * written)
                    yield from [text] * _REPEATS.get(dialogue["source"], 1)
    for kind in (dictated.dictated, dictated.numbers, dictated.orders, dictated.lists):
        yield from (_labelled(f"{line}.") for line in kind(_MADE_UP, rng))


def _labelled(text: str) -> Text:
    """Transcribers put a full stop after a turn that was broken off, too."""
    text = re.sub(r"<.*?>|\{.*?\}", " ", text).replace(" '", "'").replace("_", " ")
    words: list[str] = []
    labels: list[float] = []
    whole = False
    for sentence, mark in re.findall(r"([^.?!]+)([.?!]*)", re.sub(r"\bOK\b", "okay", text)):
        if said := spoken(sentence):
            whole = bool(mark) and (
                mark == "?" or category(said[-1]) not in LEADS_ON - {"preposition"}
            )
            words += said
            labels += [0.0] * (len(said) - 1) + [_SENTENCE * whole]
    return words, labels[:-1] + [float(whole)] * bool(words)
