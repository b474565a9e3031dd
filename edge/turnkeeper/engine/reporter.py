"""Makes the events that tell the app of a turn, and keeps them until they are taken."""

import math
from typing import Any

from turnkeeper import events
from turnkeeper.engine.context import Context
from turnkeeper.engine.turn import Turn
from turnkeeper.events import Event, Reason
from turnkeeper.features.ring import FrameRing
from turnkeeper.units import seconds
from turnkeeper.words.heard import Parse

_PARSES: dict[Parse, events.ParseName] = {
    Parse.NONE: "outside",
    Parse.UNFINISHED: "unfinished",
    Parse.EXTENDABLE: "whole",
    Parse.FINISHED: "whole",
}


class Reporter:
    def __init__(self, ring: FrameRing) -> None:
        self._ring = ring
        self._events: list[Event] = []

    def emit(self, kind: type[Event], turn: int, *values: Any, **named: Any) -> None:
        self._events.append(kind(seconds(self._ring.count), turn, *values, **named))

    def take(self) -> list[Event]:
        taken, self._events = self._events, []
        return taken

    def partial(self, turn: Turn, context: Context) -> bool:
        """Emit one if the text or the slots have changed. Says whether the slots have."""
        before, now = turn.shown, (turn.text, dict(context.understanding(turn.heard)[0]))
        if now != before:
            turn.shown = now
            self.emit(events.Partial, turn.number, now[0], dict(now[1]))
        return now[1] != before[1]

    def respond(self, turn: Turn, context: Context) -> None:
        decision = turn.pause.decision if turn.pause else None
        odds = math.exp(min(decision.evidence, 20.0)) if decision else 1.0
        self._words(events.Respond, turn, context, confidence=round(odds / (1 + odds), 3))

    def end(self, turn: Turn, context: Context, reason: Reason, complete: bool) -> None:
        end = seconds(turn.end)
        self._words(events.TurnEnd, turn, context, reason=reason, complete=complete, end=end)

    def _words(self, kind: type[Event], turn: Turn, context: Context, **more: Any) -> None:
        text, slots = turn.shown
        parse = _PARSES[context.understanding(turn.heard)[1]] if turn.has_domain else None
        more |= {"text": text, "slots": dict(slots), "missing": context.missing(turn.heard)}
        self.emit(
            kind, turn.number, start=seconds(turn.start), audio=turn.clip(), parse=parse, **more
        )
