"""`Live`: one model's threads and recognisers, and the streams that share them."""

import os
import time
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, Future
from concurrent.futures import wait as wait_for
from functools import partial
from typing import Any, TypeVar

import numpy as np

from turnkeeper import memory
from turnkeeper.engine.stages import Answer, FloorStage, Pending, Stages, Wait
from turnkeeper.features.row import Row
from turnkeeper.models.encoder import WINDOW_FRAMES, Encoded
from turnkeeper.models.model import Model
from turnkeeper.models.scorers import Score
from turnkeeper.runners.clock import GRACE, Clock
from turnkeeper.runners.meter import BUDGETS, SHEDDABLE, Meter
from turnkeeper.runners.pool import Lease, RecogniserPool
from turnkeeper.runners.shedding import Ladder
from turnkeeper.runners.threads import Threads
from turnkeeper.units import FRAME, FRAME_SECONDS, LAG_FRAMES, SPARE_FRAMES, Samples, seconds
from turnkeeper.voice.activity import VoiceActivity
from turnkeeper.voice.verdict import Output, Voice
from turnkeeper.words.heard import Heard, Speech
from turnkeeper.words.reading import Passage, Reading

Result = TypeVar("Result")

_START_SECONDS = 20.0  # for the first recogniser; streams then start without it
_MARGIN = 1.5  # a late question leaves its stage so many times what that has lately needed
_GATHERED_SECONDS = 0.008  # of work on the frames before it may hold up an event


def _missing() -> None:
    return None


class Live:
    """Supplies streams with stages that share one model.

    At most `streams` of them have a recogniser at once, and the others run without words.
    It returns when every stage is ready. Pass on `meter` to keep counting across a change of model.
    """

    def __init__(self, model: Model, streams: int = 1, meter: Meter | None = None) -> None:
        self.model = model
        self.meter = meter = meter or Meter()
        self.recognisers = RecogniserPool(model.language, streams) if model.language else None
        threads = max(min(streams, os.cpu_count() or 1), 1)
        self.scoring = Threads("models", threads, meter.timings["models"])
        self.encoding = Threads("encoder", threads, meter.timings["encoder"])
        self.reading = Threads("reader", threads, meter.timings["transcript"])
        if model.encoder:  # a network's first run is its slowest
            started = time.monotonic()
            model.encoder(np.zeros(WINDOW_FRAMES * FRAME, np.float32))
            meter.timings["encoder"].lately = time.monotonic() - started
        if self.recognisers and (lease := self.recognisers.lease()):
            lease.ready.wait(_START_SECONDS)
            lease.release()

    def open(self) -> "LiveStream":
        return LiveStream(self)

    def report(self) -> dict[str, Any]:
        """For JSON: each stage's timings and what was shed, and the recognisers' health."""
        recognisers = self.recognisers.counters() if self.recognisers else None
        return {"stages": self.meter.summary(), "recognisers": recognisers}

    def close(self) -> None:
        self.scoring.close()
        self.encoding.close()
        self.reading.close()
        if self.recognisers:
            self.recognisers.close()


class LiveStream:
    """One stream's stages. None of them keeps the engine past the present frame's deadline."""

    def __init__(self, live: Live) -> None:
        self._live, self._meter, model = live, live.meter, live.model
        parts = {"transcript": model.reader, "words": model.language, "encoder": model.encoder}
        self._ladder = Ladder([stage for stage in SHEDDABLE if parts.get(stage, True)], live.meter)
        self._clock = Clock()
        self._voice = VoiceActivity(model.voice)
        self._lease = live.recognisers.lease() if live.recognisers else None
        self._transcribing: Lease | None = None  # the lease, while it has all of the open turn
        self._encoding: Future[Encoded] = Future()
        judge = model.floor_judge()
        self.stages = Stages(
            voice=self._frame,
            forget_voice=self._voice.forget,
            score=self._score,
            words=self._ask_words if model.language else None,
            encoder=self._ask_encoder if model.encoder else None,
            sentence=model.sentence,
            # Not the model's own method: the engine's last turn would keep it all past a reload.
            understand=lambda text, slot: live.model.understand(text, slot),
            floor=_Floor(judge, self._run_model) if judge else None,
            reader=self._ask_reader if model.reader else None,
            has_domain=model.has_domain,
        )

    @property
    def shed(self) -> tuple[str, ...]:
        """The stages that this stream now goes without."""
        return self._ladder.shed

    def arrived(self, captured: float | None, gathered: int) -> None:
        """The next frames left the device at this `time.monotonic()`; `None` for a pipe."""
        self._clock.arrived(captured, gathered)

    def spare(self, in_turn: bool) -> int:
        """How many frames late a question may be, and still be answered by its deadline.

        So a slow or busy board hears a turn frame by frame. A turn's first question is for words.
        """
        timings = self._meter.timings
        needed = timings["words"].lately if self.stages.words else 0.0
        if in_turn and self.stages.encoder:
            needed = max(needed, timings["encoder"].lately)
        left = LAG_FRAMES + (GRACE - _MARGIN * needed) / FRAME_SECONDS
        if in_turn and (frame := timings["frame"].lately):
            left = min(left, _GATHERED_SECONDS / frame)
        return min(max(int(left), 0), SPARE_FRAMES)

    def close(self) -> None:
        lease, self._lease, self._transcribing = self._lease, None, None
        if lease:
            lease.release()

    def _frame(self, frame: Samples, level: float, output: Output) -> Voice:
        self._meter.frames += 1
        self._clock.tick()
        if self._ladder.shed:
            self._ladder.tick()
        return self._voice(frame, level, output)

    def _ask_words(self, speech: Speech) -> Answer[Heard]:
        if speech.first and self._live.recognisers:
            self._transcribing = self._lease = self._lease or self._live.recognisers.lease()
        if "words" in self._ladder.shed:
            self._transcribing = None  # words come back with a new turn, never with half of one
        if not self._transcribing:
            self._meter.skipped["words"] += 1
            return _missing
        answer = self._transcribing.ask(speech)

        def collect() -> Heard | None:
            heard = self._collect("words", answer.wait, self._clock.deadline)
            if heard and answer.seconds:
                self._meter.timings["words"].add(answer.seconds)
            return heard

        return collect

    def _ask_reader(self, passage: Passage) -> Pending | None:
        reader = self._live.model.reader
        if not (reader and self._lease and self._ladder.allows("transcript")):
            return None
        future = self._live.reading.submit(partial(_read, reader, passage))
        spent_at = time.monotonic() + max(BUDGETS["transcript"], seconds(passage.lag))

        def collect(wait: Wait) -> Reading | None:
            deadline = max(self._clock.deadline, spent_at if wait is Wait.FULLY else 0)
            if wait is Wait.BRIEFLY and not self._waited(partial(_done, future), deadline):
                return None
            return self._collect("transcript", partial(_result, future), deadline)

        return collect

    def _ask_encoder(self, audio: Samples) -> Answer[Encoded]:
        self._encoding.cancel()  # of a pause that is over
        encoder = self._live.model.encoder
        if not (encoder and self._ladder.allows("encoder")):
            return _missing
        self._encoding = future = self._live.encoding.submit(partial(encoder, audio))
        return lambda: self._collect("encoder", partial(_result, future), self._clock.deadline)

    def _score(self, row: Row) -> Score | None:
        return self._run_model(partial(self._live.model.score, row))

    def _run_model(self, job: Callable[[], Result]) -> Result | None:
        if not self._ladder.allows("models"):
            return None
        future = self._live.scoring.submit(lambda: [job()])  # boxed: `None` is a fair answer
        deadline = max(self._clock.deadline, time.monotonic() + BUDGETS["models"])
        boxed = self._collect("models", partial(_result, future), deadline)
        return boxed[0] if boxed else None

    def _collect(
        self, stage: str, wait: Callable[[float], Result | None], deadline: float
    ) -> Result | None:
        if (result := self._waited(wait, deadline)) is None:
            self._ladder.missed(stage)
            self._meter.timings[stage].lately = BUDGETS[stage]
        else:
            self._ladder.answered(stage)
        return result

    def _waited(self, wait: Callable[[float], Result], deadline: float) -> Result:
        started = time.monotonic()
        result = wait(deadline)
        self._meter.waited += time.monotonic() - started
        return result


class _Floor:
    """The floor SVM under the models' deadline. When it is late, the person keeps the floor."""

    def __init__(self, judge: FloorStage, run: Callable[[Callable[[], bool]], bool | None]) -> None:
        self._judge, self._run = judge, run

    def start(self) -> None:
        self._judge.start()

    def hear(self, heard: Heard, seconds: float, pause: float, pauses: Sequence[float]) -> bool:
        return bool(self._run(partial(self._judge.hear, heard, seconds, pause, tuple(pauses))))


def _read(reader: Callable[[Passage], Reading], passage: Passage) -> Reading:
    reading = reader(passage)
    memory.trim()
    return reading


def _done(future: Future[Result], deadline: float) -> bool:
    return bool(wait_for([future], max(deadline - time.monotonic(), 0)).done)


def _result(future: Future[Result], deadline: float) -> Result | None:
    try:
        return future.result(max(deadline - time.monotonic(), 0))
    except (TimeoutError, CancelledError):
        future.cancel()
        return None
