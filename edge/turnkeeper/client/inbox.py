"""What a client has received and the app has yet to take. It keeps the event laws by itself."""

from dataclasses import replace
from queue import SimpleQueue
from typing import TypeVar

from turnkeeper import events
from turnkeeper.client.protocol import OUTSIDE_TURNS, Message, decode_pcm
from turnkeeper.events import Clip, Event
from turnkeeper.stream import MOST_CLIPS

Item = TypeVar("Item")

# For an app that takes nothing, such as one that only sends commands, memory stays bounded.
_MOST_EVENTS = 1_000  # past this, new turns are left out whole


class Inbox:
    def __init__(self) -> None:
        self.t = 0.0
        self._events: SimpleQueue[Event | None] = SimpleQueue()
        self._clips: SimpleQueue[Clip | None] = SimpleQueue()
        self._cut_short: events.TurnEnd | None = None  # how the open turn would end if lost now
        self._responding = False
        self._skipped: int | None = None  # the turn that is being left out
        self._clip_start, self._pcm = 0.0, bytearray()  # of the open turn

    def next_event(self) -> Event | None:
        return _next(self._events)

    def next_clip(self) -> Clip | None:
        return _next(self._clips)

    def take(self, message: Message) -> None:
        """Kinds of line that this release does not know are left out."""
        self.t = message.get("t", self.t)
        if message["event"] == "audio":
            self._take_audio(message)
        elif message["event"] in events.EVENTS:
            self._take_event(events.event_from_dict(message))

    def open_turn(self, turn: int, start: float) -> None:
        if not self._cut_short:
            self._cut_short = events.TurnEnd(
                start, turn, "device_lost", False, start, start, "", {}
            )
            self._skipped = turn if self._events.qsize() >= _MOST_EVENTS else None

    def lose(self) -> None:
        """The service has gone: end the open turn."""
        if ending := self._cut_short:
            if self._responding:
                self._take_event(events.Cancel(self.t, ending.turn))
            self._take_event(replace(ending, t=self.t, end=self.t))
        self._skipped = None

    def end(self) -> None:
        self._events.put(None)
        self._clips.put(None)

    def _take_audio(self, message: Message) -> None:
        pcm = decode_pcm(message["pcm"])
        if message["turn"] is not None:
            self._clip_start = self._clip_start if self._pcm else message["start"]
            self._pcm += pcm
        elif self._clips.qsize() < MOST_CLIPS:
            self._clips.put(Clip(message["start"], pcm))

    def _take_event(self, event: Event) -> None:
        if isinstance(event, events.Respond | events.TurnEnd) and self._pcm:
            event = replace(event, audio=Clip(self._clip_start, bytes(self._pcm)))
        in_turn = not isinstance(event, OUTSIDE_TURNS)
        match event:
            case events.SpeechStart():
                self.open_turn(event.turn, event.start)
            case events.Partial() if self._cut_short:
                self._cut_short = replace(self._cut_short, text=event.text, slots=event.slots)
            case events.Respond() | events.Cancel():
                self._responding = isinstance(event, events.Respond)
            case events.TurnEnd():
                self.open_turn(event.turn, event.start)
                self._cut_short, self._responding, self._pcm = None, False, bytearray()
        if event.turn != self._skipped and (in_turn or self._events.qsize() < _MOST_EVENTS):
            self._events.put(event)


def _next(queue: SimpleQueue[Item | None]) -> Item | None:
    if (item := queue.get()) is None:
        queue.put(None)  # for the next to ask
    return item
