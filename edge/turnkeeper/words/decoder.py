"""PocketSphinx's first pass, made cheap, level-proof and repeatable."""

import math
import random
import tempfile
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import NamedTuple

import pocketsphinx

from turnkeeper.units import RATE
from turnkeeper.words.dictionary import LOOSE_PHONES
from turnkeeper.words.heard import UNKNOWN
from turnkeeper.words.language import ASKED

FRAME_RATE = 64  # a second: a third cheaper than the usual 100; our acoustic model is adapted to it
SEARCH = {
    "frate": FRAME_RATE,
    "fwdflat": False,  # the later passes need the end of the utterance
    "bestpath": False,
    "pl_window": 0,  # looking ahead would hold back the last word before a pause
    "ds": 2,  # rank the Gaussians on every second frame
    "maxhmmpf": 600,
    "maxwpf": 6,
    "beam": 1e-34,
    "pbeam": 1e-30,
    "lpbeam": 1e-24,
    "wbeam": 1e-18,
    "lponlybeam": 1e-18,
    "lw": 5.5,
    "wip": 0.02,
    "loglevel": "FATAL",
}
# With no domain, its words only time the turn. This is a fifth cheaper, and gets the kind of the
# last word right as often.
GENERAL_SEARCH = {
    "beam": 1e-24,
    "pbeam": 1e-22,
    "lpbeam": 1e-18,
    "wbeam": 1e-12,
    "lponlybeam": 1e-12,
}
NETWORK_SEARCH = {
    "fsgusefiller": False,  # the network has its own arcs for pauses
    "ds": 1,  # a third fewer errors on unfamiliar voices, for 6% more work
    "beam": 1e-40,
    "pbeam": 1e-40,
    "wbeam": 1e-26,
    "wip": 1.0,
}
PHONES_A_WORD = 4  # of speech outside a network
# Midway between telephone and wide-band speech at an ordinary level.
FIRST_MEAN = (45.0, 10.0, -8.0, 12.0, -6.0, -4.0, -2.0, -6.0, 0.0, -1.0, -1.0, 0.0, 0.0)
FIRST_MEAN_FRAMES = 10  # its weight: so little that a stream's first word already corrects it
MEAN_FRAMES = 5 * FRAME_RATE  # the cepstral mean forgets over five seconds of speech
SET_CMN_FRAMES = 500  # the weight that PocketSphinx gives to a mean that it is handed
SCORE_SHIFT = 1024  # PocketSphinx divides its log scores by this
RINSE = random.Random(0).randbytes(RATE * 3 // 4)  # 0.375 s of noise: time to try every phone


class Word(NamedTuple):
    text: str
    frames: int
    score: float  # acoustic, natural log, against the best match of each frame


class Decoder:
    """Always inside an utterance, because PocketSphinx crashes on audio outside one."""

    def __init__(self, files: Mapping[str, bytes], general: bool = False) -> None:
        """`files` has the contents of each file that PocketSphinx takes as an option."""
        with tempfile.TemporaryDirectory() as folder:
            paths = {option: str(Path(folder, option)) for option in files}
            for option, path in paths.items():
                Path(path).write_bytes(files[option])
            if networks := {name: paths.pop(name) for name in ("fsg", ASKED) if name in paths}:
                sphinx = pocketsphinx.Decoder(**SEARCH | NETWORK_SEARCH | paths, lm=None)
                self._searches = {
                    name: partial(sphinx.add_fsg, "words", sphinx.read_fsg(path))
                    for name, path in networks.items()
                }
            else:
                search = SEARCH | GENERAL_SEARCH if general else SEARCH
                sphinx = pocketsphinx.Decoder(**search | paths | {"lm": None})
                model = pocketsphinx.NGramModel(sphinx.config, sphinx.logmath, paths["lm"])
                self._searches = {"lm": partial(sphinx.add_lm, "words", model)}
        self._sphinx = sphinx
        sphinx.add_allphone_file("phones")
        sphinx.activate_search("phones")
        sphinx.start_utt()
        self.reset()

    def reset(self) -> None:
        """Forget the stream: its words, noise estimate and cepstral mean."""
        sphinx = self._sphinx
        sphinx.end_utt()
        # Each phone remembers its best Gaussians. A phone loop over fixed noise overwrites them.
        sphinx.reinit_feat()
        sphinx.activate_search("phones")
        sphinx.start_utt()
        sphinx.process_raw(RINSE)
        sphinx.end_utt()
        sphinx.reinit_feat()
        self._search = ""  # a used search remembers its words' left contexts
        self._choose(asked=False)
        sphinx.start_utt()
        self._mean: tuple[float, ...] = FIRST_MEAN
        self._mean_frames: float = FIRST_MEAN_FRAMES

    def restart(self, asked: bool) -> None:
        """Forget the words only. If the app has `asked` for a slot, a bare answer may come."""
        self._sphinx.end_utt()
        self._choose(asked)
        self._sphinx.start_utt()

    def _choose(self, asked: bool) -> None:
        name = ASKED if asked and ASKED in self._searches else next(iter(self._searches))
        if name != self._search:
            self._searches[name]()
            self._sphinx.activate_search("words")
            self._search = name

    @property
    def seconds(self) -> float:
        """Audio since the last restart."""
        return self._sphinx.n_frames() / FRAME_RATE

    def feed(self, pcm: bytes) -> None:
        """Decode more audio. Left alone, the mean would need seconds to find the channel."""
        frames = len(pcm) / 2 / RATE * FRAME_RATE
        if not frames:
            return
        self._sphinx.set_cmn(",".join(map(str, self._mean)))
        self._sphinx.process_raw(pcm)
        nudged = map(float, self._sphinx.get_cmn(True).split(","))
        self._mean_frames = min(self._mean_frames, MEAN_FRAMES) + frames
        gain = (SET_CMN_FRAMES + frames) / self._mean_frames
        self._mean = tuple(
            old + (new - old) * gain for old, new in zip(self._mean, nudged, strict=True)
        )

    def words(self) -> list[Word]:
        """The best path so far, without its silences and noises."""
        words, loose = [], 0
        for segment in self._sphinx.seg() or ():
            text = segment.word.partition("(")[0]
            if text in LOOSE_PHONES:
                loose += 1
                if loose % PHONES_A_WORD != 2:  # a phone alone is a noise
                    continue
                text = UNKNOWN
            elif not text or text[0] in "<[":
                continue
            else:
                loose = 0
            frames = segment.end_frame - segment.start_frame + 1
            words.append(Word(text, frames, math.log(segment.ascore) * SCORE_SHIFT))
        return words
