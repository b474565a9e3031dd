"""Training frames: the features that the decoder will see, each with the senone that made it."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pocketsphinx

from turnkeeper.words import decoder
from turnkeeper_export.recipe.recogniser.acoustic.files import CEPSTRA, STREAMS

STOCK_FRAME_RATE = 100
BATCH_SECONDS = 0.128  # the engine's batch of speech, after which the cepstral mean moves


class Aligner:
    """The stock model at its own frame rate, on clean audio."""

    def __init__(self, domain_model: str) -> None:
        """`domain_model` is the ARPA text that `transcribe` searches with."""
        self._sphinx = pocketsphinx.Decoder(lm=None, bestpath=False, loglevel="FATAL")
        with tempfile.NamedTemporaryFile() as file:
            Path(file.name).write_bytes(domain_model.encode())
            self._sphinx.add_lm_file("domain", file.name)

    def transcribe(self, pcm: bytes) -> list[str]:
        sphinx = self._sphinx
        sphinx.activate_search("domain")
        _decode(sphinx, pcm)
        return sphinx.hyp().hypstr.split() if sphinx.hyp() else []

    def senones(self, pcm: bytes, words: Sequence[str]) -> np.ndarray | None:
        """One for each frame, or None if the audio does not fit the words."""
        sphinx = self._sphinx
        if not all(map(sphinx.lookup_word, words)):
            return None
        try:
            sphinx.set_align_text(" ".join(words))
            _decode(sphinx, pcm)
            if not sphinx.hyp() or len(sphinx.hyp().hypstr.split()) != len(words):
                return None
            sphinx.set_alignment()
            _decode(sphinx, pcm)
        except RuntimeError:
            return None
        states = [(int(state.name), state.duration) for state in sphinx.get_alignment().states()]
        return np.repeat(*zip(*states, strict=True))


class FrontEnd:
    """PocketSphinx shows its cepstra only by logging them to a folder."""

    def __init__(self) -> None:
        self._folder = tempfile.TemporaryDirectory()
        idle = {"ds": 1000, "topn": 1, "dict": None, "lm": None}  # search as little as it allows
        self._sphinx = pocketsphinx.Decoder(mfclogdir=self._folder.name, **decoder.SEARCH | idle)
        self._sphinx.add_word("a", "AH")
        self._sphinx.set_align_text("a")

    def features(self, pcm: bytes) -> np.ndarray:
        """By frame, stream and cepstrum, as at the start of a stream."""
        _decode(self._sphinx, pcm)
        (log,) = Path(self._folder.name).iterdir()
        cepstra = np.fromfile(log, ">f4", offset=4).reshape(-1, CEPSTRA)
        log.unlink()
        batch = round(BATCH_SECONDS * decoder.FRAME_RATE)
        mean, weight = np.array(decoder.FIRST_MEAN), decoder.FIRST_MEAN_FRAMES
        for frames in np.split(cepstra, range(2 * batch, len(cepstra), batch)):
            frames -= mean
            weight = min(weight, decoder.MEAN_FRAMES) + len(frames)
            mean = mean + frames.sum(axis=0) / weight
        padded = np.pad(cepstra.astype(np.float32), ((3, 3), (0, 0)), "edge")
        delta = padded[4:] - padded[:-4]
        streams = padded[3:-3], delta[1:-1], delta[2:] - delta[:-2]
        return np.stack(streams, axis=1).reshape(-1, STREAMS, CEPSTRA)


def at_our_rate(senones: np.ndarray, count: int) -> np.ndarray:
    nearest = np.round(np.arange(count) * STOCK_FRAME_RATE / decoder.FRAME_RATE).astype(int)
    return senones[np.minimum(nearest, len(senones) - 1)]


def _decode(sphinx: pocketsphinx.Decoder, pcm: bytes) -> None:
    sphinx.reinit_feat()
    sphinx.start_utt()
    sphinx.process_raw(pcm, full_utt=True)
    sphinx.end_utt()
