"""A small trigram model of assistant speech, and the dictionary that goes with it."""

import json
import random
import re
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from pocketsphinx import NGramModel, set_loglevel

from turnkeeper.words.dictionary import dictionary_text, known_pronunciations
from turnkeeper.words.language import GENERAL_DICTIONARY, GENERAL_MODEL
from turnkeeper.words.ngrams import END, ORDER, START, Gram, arpa
from turnkeeper_export.recipe.build import Build, Made
from turnkeeper_export.synthetic.dictated import dictated, hesitate

VOCABULARY = 1200  # words: the search's cost grows with them, and rarer ones are seldom heard right
DISCOUNT = 0.8  # of a count, left for n-grams that were never seen
DICTATED = 600  # sentences of each kind: together a tenth of the text
HESITANT = 0.06  # share of the sentences that get a hesitation
REPEATS = 800  # of one sentence at most, so that no stock phrase swamps the rest
# How often each corpus's transcripts count. Only the calls show how people answer a question.
# The learners' sentences are left out: speakers share them, so they would flatter the model.
TRANSCRIBED = {"calls": 4, "spelling": 1}


def sentences(corpora: Path) -> Iterator[list[str]]:
    """The text corpora, what the training speakers said, and dictation."""
    rng = random.Random(0)
    lines: list[str] = []
    for path in sorted((corpora / "text").glob("*.txt")):
        lines += dict.fromkeys(path.read_text(encoding="utf-8-sig").splitlines())
    for name, weight in TRANSCRIBED.items():
        listing = (corpora / name / "turns.jsonl").read_text(encoding="utf-8-sig")
        turns = map(json.loads, listing.splitlines())
        lines += [turn.get("text", "") for turn in turns if turn["split"] == "train"] * weight
    lines += dictated(DICTATED, rng)
    for line, count in Counter(lines).items():
        text = " ".join(re.findall(r"[a-z']+", re.sub("<.*?>", "", line.lower())))
        for _ in range(min(count, REPEATS) if text else 0):
            yield (hesitate(text, rng) if rng.random() < HESITANT else text).split()


def make(build: Build) -> Made:
    text = list(sentences(build.corpora))
    frequency = Counter(word for words in text for word in words)
    pronunciations = known_pronunciations(frequency)
    common = [word for word, _ in frequency.most_common() if word in pronunciations][:VOCABULARY]
    vocabulary = {*common, START, END}

    counts: Counter[Gram] = Counter()
    for words in text:
        padded = (START, *words, END)
        for n in range(1, ORDER + 1):
            grams = (padded[i : i + n] for i in range(len(padded) - n + 1))
            counts.update(gram for gram in grams if vocabulary.issuperset(gram))
    counts[(START,)] = 0
    totals: Counter[Gram] = Counter()
    for gram, count in counts.items():
        totals[gram[:-1]] += count
    kept = {
        gram: count - DISCOUNT if len(gram) > 1 else count
        for gram, count in counts.items()
        if count > 1 or len(gram) < ORDER
    }

    entries = {word: pronunciations[word] for word in common}  # commonest first
    set_loglevel("ERROR")
    with tempfile.TemporaryDirectory() as folder:
        source, binary = Path(folder, "text"), Path(folder, "binary")
        source.write_text(arpa(kept, totals), encoding="utf-8")
        NGramModel.readfile(str(source)).write(str(binary), NGramModel.str_to_type("bin"))
        files = {GENERAL_MODEL: binary.read_bytes()}
    files[GENERAL_DICTIONARY] = dictionary_text(entries).encode()
    return Made({f"recogniser/{name}": content for name, content in files.items()})
