"""An engine whose stages follow a script, so that a scenario's timing is exact."""

from types import SimpleNamespace

import numpy as np
import pytest

from turnkeeper.commands import Controls
from turnkeeper.engine.engine import Engine
from turnkeeper.engine.options import Options
from turnkeeper.engine.stages import Stages, waited
from turnkeeper.models.bundle import Bundle
from turnkeeper.models.encoder import Encoded
from turnkeeper.models.scorers import Score
from turnkeeper.models.thresholds import Thresholds
from turnkeeper.units import FRAME, frames
from turnkeeper.voice.verdict import Voice
from turnkeeper.words.heard import Heard
from turnkeeper.words.reading import Ending, Reading

TONE = (0.1 * np.sin(np.arange(FRAME) * np.pi / 32)).astype(np.float32)
THRESHOLDS = Thresholds(
    {
        "timer_evidence": 0,
        "action": [[-4, 1.6], [0, 0.32], [4, 0.128]],
        "listening": [[-4, 1.8], [0, 0.8], [4, 0.4]],
        "boost": [[0, -4], [1, 4]],
        "shortest": [[0, 0]],
        "longest": [[0, 2]],
        "rules": Bundle.open("default").manifest["thresholds"]["rules"],
    }
)


class Script(Controls):
    """Set `evidence` and `heard` to say what the models and the recogniser answer next.

    With a `reader`, set `read` likewise. `passages` are what it was asked.
    With a `judge`, set `speech`. `finished` is what the sentence model says.
    """

    def __init__(self, reader=False, judge=False, domain=True, **options):
        self.evidence, self.heard, self.events, self.rows, self.sent = 0.0, Heard(), [], [], []
        self.takes_floor, self.speech, self.finished = False, 1.0, None
        self.read, self.passages, self.confidence = Heard(), [], 0.0
        floor = SimpleNamespace(start=lambda: None, hear=lambda *_: self.takes_floor)
        stages = Stages(
            lambda frame, level, output: self._voice,
            self._score,
            self._words,
            floor=floor,
            encoder=waited(lambda audio: Encoded(audio[:1], self.speech)) if judge else None,
            sentence=lambda words: self.finished,
            reader=self._read if reader else None,
            has_domain=domain,
        )
        self.engine = Engine(stages, THRESHOLDS, Options(**options), ("drink",))

    def speak(self, seconds):
        return self._play(seconds, Voice.SPEAKING, TONE)

    def murmur(self, seconds):
        return self._play(seconds, Voice.DOUBTFUL, TONE)

    def bark(self, seconds):
        return self._play(seconds, Voice.LIKELY, TONE)

    def hum(self, seconds):
        return self._play(seconds, Voice.HUMMING, TONE)

    def shout(self, seconds):
        return self._play(seconds, Voice.SPEAKING, TONE * 4)

    def talk_afar(self, seconds):
        return self._play(seconds, Voice.DISTANT, TONE)

    def breathe(self, seconds):
        return self._play(seconds, Voice.STIRRING, TONE / 100)

    def pause(self, seconds):
        return self._play(seconds, Voice.SILENT, TONE * 0)

    def lose(self, seconds):
        self.engine.gap(frames(seconds))
        return self._collect()

    def finish(self, reason="end_of_input"):
        self.engine.finish(reason)
        return self._collect()

    def send(self, command):
        self.engine.command(command)
        self._collect()

    def _play(self, seconds, voice, frame):
        self._voice = voice
        for _ in range(frames(seconds)):
            self.engine.frame(frame)
        return self._collect()

    def _collect(self):
        self.events += self.engine.take_events()
        return self

    def _score(self, row):
        self.rows.append(row)
        if self.evidence is None:
            return None
        return Score("sound", self.evidence, float(self.evidence >= 0), self.evidence)

    def _read(self, passage):
        self.passages.append(passage)
        ending = Ending(full_stop=2, comma=-4, word=-4)
        return lambda wait: (
            self.read
            and Reading(self.read, ending, confidence=self.confidence, written=self.read.text)
        )

    def _words(self, speech):
        self.sent.append(speech)
        heard = self.heard
        return lambda: heard


@pytest.fixture(scope="session")
def script():
    return Script
