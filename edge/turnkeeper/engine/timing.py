"""Gives each pause its thresholds, and says whether a backchannel fits in it."""

from collections.abc import Callable

from turnkeeper.engine.context import Context
from turnkeeper.engine.options import Options
from turnkeeper.engine.pause import Decision, Pause
from turnkeeper.engine.stages import Stages
from turnkeeper.engine.turn import Turn
from turnkeeper.engine.wording import by_wording
from turnkeeper.features.ring import FrameRing
from turnkeeper.features.row import Row
from turnkeeper.models.scorers import Score
from turnkeeper.models.thresholds import Lean, Thresholds, Waits
from turnkeeper.units import frames

BACKCHANNEL_AFTER = 0.4  # seconds into a pause: most holds are over before this
_BACKCHANNEL_SPACING = frames(6.0)
_BACKCHANNEL_SPEECH, _BACKCHANNEL_WORDS = 1.2, 3  # the least seconds and words before one


class Timing:
    def __init__(
        self, ring: FrameRing, stages: Stages, thresholds: Thresholds, options: Options
    ) -> None:
        self.context = Context()
        self.observer: Callable[[Pause], None] | None = None
        self._ring = ring
        self._backchannel_at = -_BACKCHANNEL_SPACING
        self.configure(stages, thresholds, options)

    def configure(self, stages: Stages, thresholds: Thresholds, options: Options) -> None:
        self._stages, self._thresholds, self._options = stages, thresholds, options

    @property
    def expected(self) -> str | None:
        return self.context.expected or self.context.asked or self._options.expect

    def score(self, turn: Turn, pause: Pause) -> None:
        """Score the pause once the slow stages' lag has passed."""
        if pause.question and not pause.decision and self._ring.count >= pause.question.due:
            encoded = pause.question.encoder() if pause.question.encoder else None
            if encoded and encoded.speech is not None:
                rules = self._thresholds.rules
                pause.noise = encoded.speech <= rules.least_speech
                turn.proven |= encoded.speech > rules.surely_speech
            row = turn.row(pause.question, self.context, encoded.features if encoded else None)
            self._decide(turn, pause, row, self._stages.score(row))
            if self.observer:
                self.observer(pause)

    def reconsider(self, turn: Turn) -> None:
        """The words or the context changed during a pause: set its thresholds again."""
        if (pause := turn.pause) and pause.decision:
            self._decide(turn, pause, pause.decision.row, pause.decision.score)

    def note_cut_in(self) -> None:
        self.context.note_cut_in(self._ring.count)

    def take_backchannel(self, turn: Turn, decision: Decision, silence: float) -> bool:
        """The tree takes the pause for a hold (Sato §3.2), and we will stay quiet a while yet."""
        most = self._thresholds.rules.backchannel
        fits = (
            silence >= BACKCHANNEL_AFTER
            and decision.score is not None
            and decision.score.tree < 0.5
            and decision.evidence < most
            and decision.score.evidence < most / 2  # not on the parse alone
            and self._ring.count - self._backchannel_at >= _BACKCHANNEL_SPACING
            and turn.prosody.speech_seconds >= _BACKCHANNEL_SPEECH
            and (decision.row.words is None or len(turn.words.heard.words) >= _BACKCHANNEL_WORDS)
        )
        if fits:
            self._backchannel_at = self._ring.count
        return fits

    def _decide(self, turn: Turn, pause: Pause, row: Row, score: Score | None) -> None:
        rules, kind = self._thresholds.rules, self.expected
        sound = score.evidence if score else self._thresholds.timer_evidence
        wording = by_wording(turn, sound, self._stages.sentence, rules)
        lean = self.context.lean(rules, kind, turn.heard, wording, turn.prosody, self._ring.count)
        evidence = sound + lean.evidence
        waits, stirred = self._waits(evidence, lean), self._waits(evidence + rules.stirring, lean)
        pause.decision, pause.reading = Decision(row, score, evidence, waits, stirred), turn.reading

    def _waits(self, evidence: float, lean: Lean) -> Waits:
        waits = self._thresholds.waits(evidence, self._options.eagerness)
        return Waits(waits.action, max(waits.listening, lean.listening))
