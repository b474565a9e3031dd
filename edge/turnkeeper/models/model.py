"""A bundle, loaded. It is read-only, so any number of streams share one."""

import copy
import math
import re
from pathlib import Path

import numpy as np

from turnkeeper import memory
from turnkeeper.errors import TurnkeeperError
from turnkeeper.features.row import LEVELS, Row
from turnkeeper.models.bundle import Bundle
from turnkeeper.models.encoder import Encoder
from turnkeeper.models.floor import FloorJudge, load_floor
from turnkeeper.models.scorers import Score, Scorer, best_score
from turnkeeper.models.sentence import Sentences
from turnkeeper.models.thresholds import Thresholds
from turnkeeper.runtime import Session, session
from turnkeeper.tuning import tuned
from turnkeeper.units import FRAME
from turnkeeper.voice.activity import VoiceActivity, VoiceModel, VoiceThresholds
from turnkeeper.words.domain.parser import Parser
from turnkeeper.words.domain.spoken import spoken
from turnkeeper.words.heard import Heard
from turnkeeper.words.language import Language
from turnkeeper.words.reader.reader import Reader
from turnkeeper.words.reading import Passage

VOICE, ENCODER, PROJECTION = "models/voice.onnx", "models/encoder.onnx", "models/projection.onnx"
FLOOR, POLICY = "models/floor.onnx", "models/policy.onnx"
JUDGE = "models/judge.onnx"
READER = "models/reader-encoder.onnx", "models/reader-decoder.onnx", "models/reader-tokens.txt"
SENTENCE, SENTENCE_WORDS = "models/sentence.onnx", "models/sentence-words.txt"
_GROUPS = re.compile(r"\d{3,}(\)?[ -]\d+)+|\d{6,}")  # of a phone number, said digit by digit
_TOLERANCE = 1e-2  # log odds; processors round differently, by far less than this


def scorer_files(level: str) -> tuple[str, str]:
    return f"models/svm-{level}.onnx", f"models/tree-{level}.onnx"


def load_voice(bundle: Bundle) -> VoiceModel:
    thresholds = tuned(VoiceThresholds, bundle.manifest["voice"])
    return VoiceModel(session(bundle.read(VOICE), one_shape=True), thresholds)


class Model:
    """`source` is a shipped bundle's name, a bundle file or an open `Bundle`."""

    @memory.blocks_off_the_heap()
    def __init__(
        self,
        source: str | Path | Bundle = "default",
        *,
        domain: str | Path | None = None,
        words: bool = True,
    ) -> None:
        if domain is not None and not words:
            raise TurnkeeperError("a domain needs the recogniser, which is switched off")
        self.bundle = bundle = source if isinstance(source, Bundle) else Bundle.open(source)
        self.language = Language.load(bundle.contents("recogniser/"), domain) if words else None
        try:
            self.voice = load_voice(bundle)
            self.sentence = Sentences(bundle.read(SENTENCE), bundle.read(SENTENCE_WORDS))
            self.thresholds = Thresholds(bundle.manifest["thresholds"])
            self.encoder = self._load_encoder()
            self.reader = self._load_reader()
            self.scorers = [
                self._load_scorer(level)
                for level, parts in LEVELS.items()
                if level in bundle.manifest["levels"] and (words or "words" not in parts)
            ]
            self._floor = self._load_floor()
            self._try_networks()
        except TurnkeeperError:
            raise
        except Exception as error:  # ONNX Runtime's errors share no other base
            raise bundle.damaged(f"{type(error).__name__} {error}") from error
        grammar = self.language.grammar if self.language else None
        self._parser = Parser(grammar) if grammar else None
        self.slot_names = self.language.slot_names if self.language else ()

    def without_words(self) -> "Model":
        """The same model for another language. A copy shares the networks; a load would not."""
        wordless = copy.copy(self)
        wordless.language, wordless.reader, wordless.slot_names = None, None, ()
        wordless._parser = None
        return wordless

    @property
    def has_domain(self) -> bool:
        return bool(self.language and self.language.grammar)

    def understand(self, text: str, expected: str | None) -> Heard:
        """Somebody else's transcript, as our recogniser would give it."""
        words = spoken(_GROUPS.sub(lambda found: " ".join(re.findall(r"\d", found[0])), text))
        return self._parser.read(words, expected) if self._parser else Heard(words)

    def floor_judge(self) -> FloorJudge | None:
        """A new stream's judge of when to take the floor, if the domain or bundle asks for one."""
        return FloorJudge(self._floor) if self._floor and self.language else None

    def _load_floor(self) -> Session | None:
        asked = self.language and (
            self.language.take_floor or self.bundle.manifest.get("take_floor")
        )
        if not asked:
            return None
        if FLOOR not in self.bundle.files:
            raise TurnkeeperError(f"{self.bundle.label}: take_floor is on, but it has no {FLOOR}")
        return load_floor(self.bundle.read(FLOOR))

    def score(self, row: Row) -> Score | None:
        return best_score(self.scorers, row)

    def _try_networks(self) -> None:
        """The wrong network fails here, and not at somebody's first words."""
        silence = np.zeros(FRAME, np.float32)
        VoiceActivity(self.voice)(silence, 0.0)
        self.sentence(["yes"])
        if self.encoder:
            self.encoder(silence)
        if self.reader:
            self.reader(Passage(silence))

    def _load_reader(self) -> Reader | None:
        encoder, decoder, tokens = READER
        if not self.language or encoder not in self.bundle.files:
            return None
        networks = self.bundle.source(encoder), self.bundle.source(decoder)
        return Reader(*networks, self.bundle.read(tokens), self.language)

    def _load_encoder(self) -> Encoder | None:
        if ENCODER not in self.bundle.files:
            return None
        more = (
            self.bundle.read(name) if name in self.bundle.files else None
            for name in (PROJECTION, JUDGE)
        )
        return Encoder(self.bundle.source(ENCODER), *more)

    def _load_scorer(self, level: str) -> Scorer:
        """Each level carries a few feature rows, and must score them as the laptop did."""
        spec = self.bundle.manifest["levels"][level]
        svm, tree = map(self.bundle.read, scorer_files(level))
        try:
            scorer = Scorer(level, spec, svm, tree, self.encoder.width if self.encoder else 0)
        except TurnkeeperError as error:
            raise TurnkeeperError(f"{self.bundle.label}: {error}") from None
        if {len(check["features"]) for check in spec["checks"]} != {len(spec["features"])}:
            raise ValueError(f"its {level} models lack sample rows that fit them")
        for check in spec["checks"]:
            evidence = scorer.score(np.array([check["features"]], np.float32)).evidence
            if not math.isclose(evidence, check["evidence"], abs_tol=_TOLERANCE):
                raise TurnkeeperError(
                    f"{self.bundle.label}: its {level} models score {evidence:.3f} here "
                    f"where they scored {check['evidence']:.3f} at export"
                )
        return scorer
