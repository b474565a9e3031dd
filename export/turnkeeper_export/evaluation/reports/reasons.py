"""Why the engine did what it did at each pause of a recording."""

import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from turnkeeper.engine.pause import Decision, Pause
from turnkeeper.events import Event, Partial, TurnEnd
from turnkeeper.features.row import LEVELS, level_names
from turnkeeper.keeper import Keeper
from turnkeeper.units import Samples
from turnkeeper_export.evaluation.measure import without_audio
from turnkeeper_export.evaluation.reports.rules import Tree

_AT_PAUSES = ("respond", "cancel", "backchannel", "turn_end")
_SLACK_SECONDS = 0.1  # by which frames and the slow stages' lag can put an answer off


@dataclass(frozen=True)
class Reason:
    began: float  # seconds
    resumed: float | None
    decision: Decision
    words: str
    events: list[Event]  # that it led to
    path: list[str]  # through the tree

    @property
    def belief(self) -> float:
        """That the turn is finished."""
        return float(1 / (1 + np.exp(-self.decision.evidence)))

    @property
    def scores(self) -> str:
        score = self.decision.score
        if score is None:
            return f"{self.belief:.0%} finished (no model answered, so a timer decides)"
        parts = [f"SVM {score.svm:+.2f}", f"tree {score.tree:.0%}"]
        if abs(context := self.decision.evidence - score.evidence) > 0.005:
            parts.append(f"context {context:+.1f} in log odds")
        return f"{self.belief:.0%} finished ({', '.join(parts)})"

    @property
    def plan(self) -> str:
        waits = self.decision.waits
        plan = f"respond after {waits.action:.2f} s, end after {waits.listening:.2f} s"
        times = [event.t for event in self.events if event.event == "respond"]
        quiet = min(times or [self.resumed or 0]) - self.began
        if quiet > waits.action + _SLACK_SECONDS:
            plan += f" (respond after {self.decision.stirred.action:.2f} s during a breath)"
        return plan

    @property
    def outcome(self) -> str:
        steps = [(event.t, f"{_named(event)} at {event.t:.2f} s") for event in self.events]
        if self.resumed is not None:
            steps.append((self.resumed, f"they went on after {self.resumed - self.began:.2f} s"))
        return ", ".join(text for _, text in sorted(steps))

    def as_text(self) -> str:
        said = f' after "{self.words}"' if self.words else ""
        lines = [f"{self.began:7.2f} s  pause{said}", self.scores]
        if self.path:
            lines += textwrap.wrap(
                f"the tree saw: {'; '.join(self.path)}", 88, subsequent_indent="  "
            )
        return f"\n{'':11}".join([*lines, f"so: {self.plan}", f"then: {self.outcome}"])


@dataclass(frozen=True)
class Trace:
    events: list[Event]
    reasons: list[Reason]


def follow(keeper: Keeper, blocks: Iterable[Samples]) -> Trace:
    pauses: list[Pause] = []
    keeper.engine.observe(pauses.append)
    events = [without_audio(event) for block in blocks for event in keeper.feed(block)]
    events += keeper.finish()
    trees = {s.level: Tree(keeper.model.bundle, s.level) for s in keeper.model.scorers}
    return Trace(events, list(_reasons(pauses, events, trees)))


def _reasons(pauses: list[Pause], events: list[Event], trees: dict[str, Tree]) -> Iterator[Reason]:
    by_turn: dict[int, list[Event]] = {}
    for event in events:
        by_turn.setdefault(event.turn, []).append(event)
    for pause, following in zip(pauses, [*pauses[1:], None], strict=False):
        if not (decision := pause.decision):
            continue
        until = following.began if following and following.turn == pause.turn else np.inf
        so_far = [event for event in by_turn[pause.turn] if event.t <= until]
        quiet = pause.resumed + 0.1 if pause.resumed else np.inf  # words lag by that much
        texts = [e.text for e in so_far if isinstance(e, Partial) and e.t <= quiet]
        caused = [e for e in so_far if e.t > pause.began and e.event in _AT_PAUSES]
        path = trees[decision.score.level].path_of(_values(decision)) if decision.score else []
        yield Reason(pause.began, pause.resumed, decision, "".join(texts[-1:]), caused, path)


def _values(decision: Decision) -> dict[str, float]:
    assert decision.score
    level, row = decision.score.level, decision.row
    values = np.concatenate([getattr(row, part) for part in LEVELS[level]])
    names = level_names(level, 0 if row.encoder is None else len(row.encoder))
    return dict(zip(names, values.tolist(), strict=True))


def _named(event: Event) -> str:
    return f"turn_end ({event.reason})" if isinstance(event, TurnEnd) else event.event
