"""One conversation, as a framework's event loop sees it. Nothing here blocks."""

import asyncio
import logging
import math
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial

from turnkeeper.commands import MAX_TEXT, Asked, Command, Expect, Transcript
from turnkeeper.engine.options import check_expectation
from turnkeeper.integrations.call.ear import Ear, Stage, Verdict
from turnkeeper.integrations.call.setup import Setup
from turnkeeper.units import FRAME_SECONDS

_UNHEARD_SECONDS = 0.6  # of silence end speech that the framework heard and the engine did not
_LATER_SECONDS = 0.8  # a framework's VAD that runs on for so long after ours heard something else
_BACKLOG_SECONDS = 60.0  # audio that the engine is further behind with is left out

_OPEN = (Stage.GOING_ON, Stage.LIKELY_OVER)

log = logging.getLogger(__name__)


class Call:
    """The framework has turns of its own. One lasts from `note_voice` to `end_turn`.

    `on_verdict` is called in the engine's thread.
    """

    def __init__(self, setup: Setup, on_verdict: Callable[[], object] = lambda: None) -> None:
        self.setup = setup
        self.now = 0.0  # seconds of audio so far
        self.finals: list[str] = []  # the framework's transcripts of its turn
        self.interim = ""  # and the words after them
        self._ear, self._on_verdict = Ear(setup), on_verdict
        self._thread = ThreadPoolExecutor(1, "turnkeeper")
        self._work: Future[None] | None = None  # the newest
        self._failed = False
        self._bytes_a_second = 0
        self._pcm = bytearray()  # this and the commands have yet to go to the thread
        self._commands: list[Command] = []
        self._frames = 0  # whole ones in the audio that has gone
        self._told: Future[None] | None = None  # the work that has the newest transcript
        self._voice_until: float | None = None  # by the framework's VAD, in its open turn
        self._answered = -math.inf  # the end of the speech in its last turn

    def start(self, rate: int, channels: int = 1, transcribed: bool = False) -> None:
        """With a new engine, for 16-bit audio. `transcribed` if the framework has a recogniser."""
        self._bytes_a_second, self._pcm = 2 * rate * channels, bytearray()
        self._submit(partial(self._ear.open, rate, channels, transcribed))

    async def stop(self) -> None:
        """It may be started again."""
        self.end_turn()
        self._submit(self._ear.close)
        await self.caught_up()

    def hear(self, pcm: bytes) -> None:
        """The thread is woken only when a frame is whole, and the engine has a use for it."""
        if self.now - self.verdict.until < _BACKLOG_SECONDS:
            self._pcm += pcm
        self.now += len(pcm) / self._bytes_a_second
        verdict, frames = self.verdict, _whole_frames(self.now)
        needed = self._commands or frames >= _whole_frames(verdict.until) + verdict.calm
        if needed and frames > self._frames:
            self.flush()

    def flush(self) -> None:
        """Give the engine all that waits. If that is nothing, it can still notice a stall."""
        pcm, commands, until = bytes(self._pcm), self._commands, self.now
        self._pcm, self._commands, self._frames = bytearray(), [], _whole_frames(until)
        held = self.in_turn and not self.is_overdue
        self._submit(partial(self._ear.hear, pcm, commands, until, held))

    async def caught_up(self) -> None:
        """Wait for the verdict on all the frames so far that could change it."""
        if self._work and not self._work.done():
            await asyncio.shield(asyncio.wrap_future(self._work))

    def send(self, command: Command) -> None:
        """It goes with the next frame."""
        self._commands.append(command)

    def expect(self, kind: str | None) -> None:
        check_expectation(kind, self.setup.model.slot_names)
        self.send(Expect(kind))

    def asked(self, text: str) -> None:
        self.send(Asked(text[-MAX_TEXT:]))

    def transcribed(self, text: str, final: bool) -> None:
        """A final transcript follows the earlier ones. An interim one replaces the last."""
        text = text.strip()
        self.finals += [text] if final and text else []
        self.interim = "" if final else text
        self.send(Transcript(self.text[-MAX_TEXT:]))
        self.flush()
        self._told = self._work

    def forget_words(self) -> None:
        self.finals, self.interim = [], ""

    def note_voice(self) -> None:
        """The framework hears the person now."""
        self._voice_until = self.now

    def end_turn(self) -> None:
        """The engine listens on: if the person resumes, it knows how they have spoken so far."""
        self._voice_until, self._answered = None, self.verdict.speech_until
        self.forget_words()

    @property
    def text(self) -> str:
        return " ".join([*self.finals, self.interim]).strip()

    @property
    def verdict(self) -> Verdict:
        return self._ear.verdict

    @property
    def in_turn(self) -> bool:
        return self._voice_until is not None

    @property
    def silence(self) -> float:
        """Seconds since the framework last heard the person, in its open turn."""
        return 0.0 if self._voice_until is None else self.now - self._voice_until

    @property
    def has_new_speech(self) -> bool:
        """The engine has heard speech since the framework's last turn."""
        return self.verdict.speech_until > self._answered

    @property
    def is_overdue(self) -> bool:
        return self.in_turn and self.silence >= self.setup.stop_secs

    @property
    def is_over(self) -> bool:
        """Whether the framework should end its turn, once its VAD is quiet."""
        if self._voice_until is None:
            return False
        verdict, patience = self.verdict, self.setup.stop_secs
        current = verdict.until + FRAME_SECONDS >= self._voice_until
        if current and (not self._told or self._told.done()) and verdict.stage not in _OPEN:
            same = self._voice_until - verdict.speech_until <= _LATER_SECONDS
            heard = verdict.stage is Stage.OVER and self.has_new_speech and same
            patience = 0.0 if heard else min(_UNHEARD_SECONDS, patience)
        return self.silence >= patience or verdict.stalled

    def _submit(self, job: Callable[[], None]) -> None:
        def work() -> None:
            try:
                job()
                self._on_verdict()
            except Exception:
                if not self._failed:  # it may do so at every frame
                    log.exception("turnkeeper failed: while it does, silence alone ends turns")
                self._failed = True

        self._work = self._thread.submit(work)


def _whole_frames(seconds: float) -> int:
    return int(seconds / FRAME_SECONDS + 1e-6)
