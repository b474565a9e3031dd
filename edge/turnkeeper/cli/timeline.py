"""Events as people read them: a timeline, and a live level meter under it."""

import shutil
import threading
from collections import deque
from typing import TYPE_CHECKING, Self, TextIO

from turnkeeper import events
from turnkeeper.events import Event

if TYPE_CHECKING:
    from turnkeeper.engine.engine import Engine
    from turnkeeper.engine.pause import Pause

TIMER_SECONDS = 0.7  # the silence timeout of Home Assistant and OVOS
_NOTES = {
    "cancel": "drop that answer",
    "backchannel": 'an "mm-hm" fits here',
    "interrupt": "stop playback",
}


class Timeline:
    """Gives each event's line, after any remark on a pause that a timer would have cut."""

    def __init__(self, title: str) -> None:
        self.turns = 0
        self._lines = [title]
        self._pauses: deque[Pause] = deque()  # appended to by the microphone's thread

    def heading(self) -> str:
        return self._lines.pop()

    def note(self, pause: "Pause") -> None:
        self._pauses.append(pause)

    def __call__(self, event: Event) -> str:
        self.turns = event.turn
        while self._pauses and (self._pauses[0].resumed or self._pauses[0].turn < event.turn):
            pause = self._pauses.popleft()
            if pause.resumed and (length := pause.resumed - pause.began) > TIMER_SECONDS:
                remark = f"a {TIMER_SECONDS} s timer cuts in here; they go on after {length:.2f} s"
                self._lines.append(_line(pause.began + TIMER_SECONDS, "   --", remark))
        lines, self._lines = [*self._lines, _line(event.t, event.event, _detail(event))], []
        return "\n".join(lines)


def _line(t: float, name: str, detail: str) -> str:
    return f"{t:7.2f} s  {name:<13} {detail}".rstrip()


def _detail(event: Event) -> str:
    match event:
        case events.SpeechStart():
            return f"turn {event.turn}"
        case events.Partial():
            return _said(event.text, event.slots)
        case events.Respond():
            return f"start on the answer ({event.confidence:.0%} sure)"
        case events.TurnEnd():
            why = event.reason if event.complete else f"{event.reason}, not complete"
            late = f"{event.t - event.end:.2f} s after the speech"
            return f"{why}, {late}  {_said(event.text, event.slots)}"
    return _NOTES.get(event.event, "")


def _said(text: str, slots: dict[str, str]) -> str:
    filled = ", ".join(f"{name}={value}" for name, value in slots.items())
    return (f'"{text}"' if text else "") + (f"  [{filled}]" if slots else "")


class LevelBar:
    """On a terminal, keeps one line below the timeline: the level, the state and the words."""

    _WIDTH, _RANGE_DB, _REDRAW_SECONDS = 20, 60, 0.08
    _CLEAR = "\r\x1b[K"

    def __init__(self, engine: "Engine", out: TextIO) -> None:
        self._engine, self._out = engine, out
        self._words = ""
        self._lock, self._stop = threading.Lock(), threading.Event()
        self._thread = threading.Thread(target=self._redraw, daemon=True)

    def __enter__(self) -> Self:
        if self._out.isatty():
            self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        if self._out.isatty():
            self._thread.join()
            self._write(self._CLEAR)

    def show(self, event: Event, lines: str) -> None:
        if not self._out.isatty():
            self._write(lines + "\n")
            return
        if isinstance(event, events.Partial):  # its own line would flood the screen
            self._words, lines = event.text, lines.rpartition("\n")[0]
        elif isinstance(event, events.TurnEnd):
            self._words = ""
        if lines:
            self._write(self._CLEAR + lines + "\n")

    def _redraw(self) -> None:
        while not self._stop.wait(self._REDRAW_SECONDS):
            filled = round(self._WIDTH * max(0, 1 + self._engine.level / self._RANGE_DB))
            head = f"[{'#' * filled:<{self._WIDTH}}] {self._engine.state.name.lower():<10} "
            room = max(shutil.get_terminal_size().columns - len(head) - 1, 1)
            self._write(self._CLEAR + head + self._words[-room:])

    def _write(self, text: str) -> None:
        with self._lock:
            self._out.write(text)
            self._out.flush()
