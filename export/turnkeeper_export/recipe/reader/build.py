"""Fetches Moonshine tiny, and keeps the tokens that English speech needs."""

import gzip
import json
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path

from huggingface_hub import hf_hub_download

from turnkeeper.audio.files import read
from turnkeeper.models.bundle import DATA
from turnkeeper.models.model import READER
from turnkeeper.words.dictionary import entries
from turnkeeper.words.reader.reader import levelled
from turnkeeper.words.reader.tokens import SPACE, pieces
from turnkeeper_export.recipe.build import Build, Made
from turnkeeper_export.recipe.reader import moonshine

_SOURCE = "onnx-community/moonshine-tiny-ONNX"
_RARE_WORDS = 10  # of the dictionary must share a token that no everyday word has
# Short capitals, as in "TV", and punctuation. With no digits, it writes numbers as they were said.
_ALWAYS = re.compile(f"{SPACE}?([A-Z]{{1,2}}|[.,?!'\u2019:-]|\\.\\.\\.)")


def make(build: Build) -> Made:
    fetch = partial(hf_hub_download, _SOURCE)
    encoder = moonshine.published_weights(fetch("onnx/encoder_model.onnx"))
    decoder = moonshine.published_weights(fetch("onnx/decoder_model_merged.onnx"))
    numbers = json.loads(Path(fetch("tokenizer.json")).read_bytes())["model"]["vocab"]
    kept = ["<s>", "</s>", *sorted(_needed(numbers, build.corpora / "text"), key=numbers.get)]
    files = (
        moonshine.encoder_model(encoder, decoder, levelled(read(DATA / "sample.flac"))),
        moonshine.decoder_model(decoder, [numbers[token] for token in kept]),
        "\n".join(kept).encode(),
    )
    return Made(dict(zip(READER, files, strict=True)))


def _needed(numbers: Mapping[str, int], texts: Path) -> set[str]:
    """Under half of them. Any other word can still be written, in shorter tokens."""

    def uses(words: Iterable[str]) -> Counter[str]:
        forms = (form for word in words for form in (word, word.title()))
        return Counter(part for form in forms for part in pieces(SPACE + form, numbers))

    written = gzip.decompress((texts / "dialogues.jsonl.gz").read_bytes())
    written += (texts / "assistant-requests.txt").read_bytes()
    dictionary = {word for word, _ in entries() if word.replace("'", "").isalpha()}
    everyday = dictionary.intersection(re.findall("[a-z']+", written.decode().lower()))
    shared = (token for token, count in uses(dictionary).items() if count >= _RARE_WORDS)
    return {*uses(everyday), *shared, *filter(_ALWAYS.fullmatch, numbers)} - {
        SPACE
    }  # digits follow it
