"""One recording, replayed through the real engine as often as needed for the price of once."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from turnkeeper.engine.engine import Engine
from turnkeeper.engine.options import Options
from turnkeeper.engine.pause import Pause
from turnkeeper.engine.stages import Answer, Stages, Wait, waited
from turnkeeper.events import Event
from turnkeeper.features.row import Row
from turnkeeper.models.encoder import Encoded
from turnkeeper.models.scorers import Score
from turnkeeper.models.thresholds import Thresholds
from turnkeeper.runners.replay import Replay
from turnkeeper.units import FRAME, Samples
from turnkeeper.voice.verdict import Output, Voice
from turnkeeper.words.heard import Heard, Speech
from turnkeeper.words.reading import Passage, Reading

_Known = dict[Speech, tuple[Heard, "_Known"]]  # a tree of the questions asked so far


@dataclass(frozen=True)
class Played:
    events: list[Event]
    pauses: list[Pause]


class Playthrough:
    """Remembers what each stage answered, so that only a new question costs anything."""

    def __init__(self, runner: Replay, audio: Samples) -> None:
        self._runner = runner
        self._frames = audio[: len(audio) - len(audio) % FRAME].reshape(-1, FRAME)
        self._voices: list[Voice] = []
        self._encoded: dict[bytes, Encoded | None] = {}
        self._scores: dict[bytes, Score | None] = {}
        self._heard: _Known = {}
        self._readings: dict[tuple[bytes, str], Reading | None] = {}

    @property
    def voiced(self) -> list[bool]:
        """Each frame's voice decision, once it has been played."""
        return [voice.voiced for voice in self._voices]

    def play(
        self,
        options: Options,
        thresholds: Thresholds | None = None,
        adapt: Callable[[Stages], Stages] = lambda stages: stages,
    ) -> Played:
        """`thresholds` replace the bundle's, and `adapt` may replace stages."""
        model, stream = self._runner.model, self._runner.open()
        stages = adapt(self._remembering(stream.stages))
        engine = Engine(stages, thresholds or model.thresholds, options, model.slot_names)
        pauses: list[Pause] = []
        engine.observe(pauses.append)
        for frame in self._frames:
            engine.frame(frame)
        engine.finish("end_of_input")
        stream.close()
        return Played(engine.take_events(), pauses)

    def _remembering(self, real: Stages) -> Stages:
        voices = iter(self._voices.copy())

        def voice(frame: Samples, level: float, output: Output) -> Voice:
            if (known := next(voices, None)) is None:
                self._voices.append(known := real.voice(frame, level, output))
            return known

        def encode(audio: Samples) -> Encoded | None:
            if (key := audio.tobytes()) not in self._encoded and real.encoder:
                self._encoded[key] = real.encoder(audio)()
            return self._encoded[key]

        def read(passage: Passage) -> Reading | None:
            if (key := (passage.audio.tobytes(), repr(passage))) not in self._readings:
                pending = real.reader and real.reader(passage)
                self._readings[key] = pending(Wait.FULLY) if pending else None
            return self._readings[key]

        def score(row: Row) -> Score | None:
            parts = (row.sound, row.words, row.encoder)
            key = b"|".join(b"" if part is None else part.tobytes() for part in parts)
            if key not in self._scores:
                self._scores[key] = real.score(row)
            return self._scores[key]

        return replace(
            real,
            voice=voice,
            score=score,
            encoder=real.encoder and waited(encode),
            words=real.words and waited(_Words(real.words, self._heard)),
            reader=real.reader and waited(read),
        )


class _Words:
    """A recogniser has state, so before a new question it must hear the ones that it skipped."""

    def __init__(self, real: Callable[[Speech], Answer[Heard]], known: _Known) -> None:
        self._real, self._known = real, known
        self._skipped: list[Speech] = []

    def __call__(self, speech: Speech) -> Heard:
        self._skipped.append(speech)
        if speech not in self._known:
            answers = [self._real(question)() for question in self._skipped]
            self._known[speech] = answers[-1] or Heard(), {}
            self._skipped.clear()
        heard, self._known = self._known[speech]
        return heard
