"""Between the engine and the app: audio and commands go in, and events wait to be taken."""

import threading
from collections import deque
from dataclasses import replace

from turnkeeper.audio.pace import Pace
from turnkeeper.audio.pcm import to_pcm16
from turnkeeper.audio.playback import Playback
from turnkeeper.audio.speaker import Speaker
from turnkeeper.events import Clip, Event, Reason, Respond, TurnEnd
from turnkeeper.keeper import Keeper
from turnkeeper.stream import MOST_CLIPS, SUBSCRIPTIONS, Tally
from turnkeeper.units import Samples


class Hearing:
    """Whoever touches the keeper or the playback holds `news`, which also wakes those who wait."""

    def __init__(self, keeper: Keeper, speaker: Speaker) -> None:
        self.keeper = keeper
        self.playback = Playback(keeper.send, speaker)
        self.pace = Pace()
        self.news = threading.Condition()
        self.events: deque[Event] = deque()
        self.clips: deque[Clip] = deque()
        self.subscription: tuple[str, ...] = SUBSCRIPTIONS["turns"]
        self.tally = Tally()
        self.ended = False  # no more audio will be heard
        self.failure: Exception | None = None  # why, if the app must hear of it

    def hear(self, samples: Samples, captured: float | None) -> None:
        with self.news:
            if self.ended:
                return
            start = self.tally.heard(len(samples))
            if "all" in self.subscription and len(self.clips) < MOST_CLIPS:
                self.clips.append(Clip(start, to_pcm16(samples)))
                self.news.notify_all()
            self._pass_on(self.keeper.feed(samples, captured))
            if captured:
                self.set_pace()

    def set_pace(self) -> None:
        """After live audio. One who takes all of it gets each frame as it comes."""
        with self.news:
            self.pace.wanted = self.keeper.wanted(gather="all" not in self.subscription)

    def gap(self, seconds: float) -> None:
        with self.news:
            if not self.ended:
                self.tally.lost(seconds)
                self._pass_on(self.keeper.gap(seconds))

    def idle(self) -> None:
        """A pipe is open, and has been empty for a while."""
        with self.news:
            if self.keeper.stall.overdue:
                self.finish("device_lost")
            else:
                self._pass_on(self.keeper.poll())

    def finish(self, reason: Reason) -> None:
        with self.news:
            if not self.ended:
                self._pass_on(self.keeper.finish(reason))

    def end(self, failure: Exception | None = None) -> None:
        with self.news:
            self.ended, self.failure = True, failure
            self.news.notify_all()

    def _pass_on(self, events: list[Event]) -> None:
        was_playing = self.playback.playing
        self.playback.follow(events)
        for event in events:
            self.tally.count(event)
            if isinstance(event, Respond | TurnEnd) and "turns" not in self.subscription:
                event = replace(event, audio=None)
            self.events.append(event)
        if events or was_playing != self.playback.playing:
            self.news.notify_all()
