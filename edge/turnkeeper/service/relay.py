"""Between the engine and the clients: audio and commands go in, and events go out."""

import asyncio
import logging
import time
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from turnkeeper import commands
from turnkeeper.audio.pace import Pace
from turnkeeper.audio.playback import Playback
from turnkeeper.client.protocol import Message, Play, decode_pcm, encode
from turnkeeper.engine.machine import BETWEEN_TURNS, State
from turnkeeper.events import Event, Reason, SpeechStart, TurnEnd
from turnkeeper.keeper import Keeper
from turnkeeper.recording.recorder import Recorder
from turnkeeper.runners.live import LiveStream
from turnkeeper.service.connection import Connection
from turnkeeper.service.loading import Setup
from turnkeeper.service.loop import Baton
from turnkeeper.service.roster import Roster
from turnkeeper.stream import Tally
from turnkeeper.units import Samples, seconds

# What undoes each command that stands, when its client has gone.
_LAPSES: dict[type[commands.Command], commands.Command] = {
    commands.Expect: commands.Expect(None),
    commands.Asked: commands.Asked(""),
    commands.Understood: commands.Understood(None),
    commands.Bid: commands.Bid(None),
    commands.SpeakingStarted: commands.SpeakingDone(),
}

log = logging.getLogger(__name__)


class Relay:
    """Everything here runs with the baton, so events and commands have one order."""

    def __init__(self, setup: Setup, clients: Roster, recorder: Recorder, baton: Baton) -> None:
        self.setup = setup
        self.keeper = Keeper(setup.live, **asdict(setup.settings.options()))
        self.keeper.watchful = False  # only the source can tell a stall from a busy loop
        self.pace, self._baton = Pace(), baton
        self.playback = Playback(self._tell_of_sound)
        self.playback.configure(setup.settings.speaker, setup.settings.echo)
        self._players: set[Connection] = set()  # to be told when the sound is over
        self._clients, self._recorder = clients, recorder
        self._setters: dict[commands.Command, Connection] = {}  # by what undoes their command
        self._tally = Tally()
        self._preparing = asyncio.Lock()  # one sound at a time: a line can grow to 12 MB
        self._stirred = asyncio.Event()  # the engine has run

    @property
    def turn_is_open(self) -> bool:
        return self.keeper.engine.state not in BETWEEN_TURNS

    @property
    def shed(self) -> tuple[str, ...]:
        stream = self.keeper.stream
        return stream.shed if isinstance(stream, LiveStream) else ()

    def now(self) -> Message:
        return {"t": self.keeper.t, "turn": self.keeper.engine.turn}

    def hear(self, samples: Samples, captured: float | None) -> None:
        keeper, meter, arrived = self.keeper, self.setup.live.meter, captured or time.monotonic()
        quiet = keeper.engine.state is State.IDLE and not keeper.engine.speaking
        with meter:
            events = keeper.feed(samples, captured)
        start = self._tally.heard(len(samples))
        self._recorder.audio(samples)
        self._publish(events)
        for event in events:
            waited = keeper.t - event.t  # for the chunk's last frame, unless a pipe ran ahead
            waited = waited if captured else min(waited, seconds(keeper.gathered))
            meter.delivered(arrived - waited, quiet and isinstance(event, SpeechStart))
        self._clients.publish_audio(keeper.t, start, samples)
        self.playback.follow(events)
        self.pace.wanted = keeper.wanted(gather=not self._clients.takes_all_audio)

    def catch_up(self) -> None:
        """On the loop, before a command: it must apply after the audio that came before it."""
        self.pace.catch_up(self._baton.put_down)

    def gap(self, seconds: float) -> None:
        self._tally.lost(seconds)
        self._recorder.gap(seconds)
        self._publish(self.keeper.gap(seconds))

    def idle(self) -> None:
        if self.keeper.stall.overdue:
            self.finish("device_lost")

    def finish(self, reason: Reason) -> None:
        self._publish(self.keeper.finish(reason))
        self._recorder.gap(0.0)

    def obey(self, command: commands.Command, client: Connection | None = None) -> None:
        self.keeper.send(command)
        self._recorder.command(command)
        if client and (lapse := _LAPSES.get(type(command))):
            self._setters[lapse] = client
        self._publish(self.keeper.poll())

    async def play(self, play: Play, client: Connection) -> Message:
        form = play.rate, play.width, play.channels
        async with self._preparing:
            samples = await asyncio.to_thread(
                lambda: self.playback.prepare(decode_pcm(play.pcm), form, client)
            )
        self.catch_up()
        self.playback.play(samples, play.backchannel)
        self._players.add(client)
        return {}

    def forget(self, client: Connection) -> None:
        """What it had set lapses, so that an app that crashes leaves the engine listening."""
        for lapse in [lapse for lapse, setter in self._setters.items() if setter is client]:
            del self._setters[lapse]
            self.obey(lapse)

    async def between_turns(self) -> None:
        while self.turn_is_open:
            self._stirred.clear()
            await self._stirred.wait()

    def swap(self, setup: Setup) -> Setup:
        """Between turns. Returns the old setup."""
        self.keeper.swap(setup.live, setup.settings.options())
        self.playback.configure(setup.settings.speaker, setup.settings.echo)
        old, self.setup = self.setup, setup
        return old

    def status(self) -> dict[str, Any]:
        return {
            "speaking": self.keeper.engine.speaking,
            "interruption": self.keeper.options.echo_cancelled,
            **self._tally.status(),
            "shed": self.shed,
            **self.setup.status(),
        }

    def _tell_of_sound(self, command: commands.Command) -> None:
        self.obey(command)
        if self.playback.playing:
            self._setters.pop(commands.SpeakingDone(), None)  # the sound's own end undoes it
            return
        players, self._players = self._players, set()
        for client in players:
            self._clients.send(client, [encode({"event": "played", **self.now()})])

    def _publish(self, events: Sequence[Event]) -> None:
        if not events:
            return
        self._clients.publish(events)
        self._stirred.set()
        for event in events:
            self._tally.count(event)
            self._recorder.event(event)
            if isinstance(event, TurnEnd) and self.setup.settings.log_words:
                log.info("turn %d ended (%s): %r", event.turn, event.reason, event.text)
