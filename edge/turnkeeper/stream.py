"""What `Listener` and the socket client have in common: iterate for events, call to command."""

from collections import Counter
from collections.abc import AsyncIterator, Iterator
from typing import Any, Self

from turnkeeper.commands import Controls
from turnkeeper.errors import TurnkeeperError
from turnkeeper.events import Clip, Event, TurnEnd
from turnkeeper.units import RATE

SUBSCRIPTIONS = {"none": (), "turns": ("turns",), "all": ("all",), "both": ("turns", "all")}
MOST_CLIPS = 2_000  # of all the audio wait for an app: a minute of the microphone's


def check_subscription(audio: object) -> None:
    if not isinstance(audio, str) or audio not in SUBSCRIPTIONS:
        raise TurnkeeperError(f"audio must be one of {', '.join(SUBSCRIPTIONS)}")


class EventStream(Controls):
    """Use it in `for` or `async for`, and in `with` or `async with` to close it."""

    @property
    def t(self) -> float:
        """Seconds of audio heard."""
        raise NotImplementedError

    @property
    def hello(self) -> dict[str, Any]:
        """The version, mode, input and bundle."""
        raise NotImplementedError

    def next_event(self) -> Event | None:
        """Wait for the next event. `None` at the end, or once closed from any thread."""
        raise NotImplementedError

    def audio(self) -> Iterator[Clip]:
        """All that is heard, for a wake-word detector. Subscribe to "all" or "both" first."""
        raise NotImplementedError

    def subscribe(self, audio: str = "turns") -> None:
        """With "turns" events have `audio`, and "all" feeds `audio()`. Or "both", or "none"."""
        raise NotImplementedError

    def play(
        self,
        pcm: bytes,
        rate: int = RATE,
        width: int = 2,
        channels: int = 1,
        *,
        backchannel: bool = False,
        turn: int | None = None,
    ) -> None:
        """Queue PCM on the speaker, after what is already there, and return. That implies
        `speaking_started` and `speaking_done`."""
        raise NotImplementedError

    def wait_until_played(self, timeout: float | None = None) -> bool:
        """Until the sound has ended, been stopped or been interrupted. False if it goes on."""
        raise NotImplementedError

    def stop(self, *, turn: int | None = None) -> None:
        """Drop what `play` has queued."""
        raise NotImplementedError

    def status(self) -> dict[str, Any]:
        raise NotImplementedError

    def reload(self) -> dict[str, Any]:
        """Read the bundle and the domain again, and the service its settings. Returns the status,
        once they are in use: an open turn ends first."""
        raise NotImplementedError

    def close(self) -> None:
        raise NotImplementedError

    def __iter__(self) -> Iterator[Event]:
        return iter(self.next_event, None)

    async def __aiter__(self) -> AsyncIterator[Event]:
        import asyncio  # not at the top: plain programs start sooner without it

        try:
            while event := await asyncio.to_thread(self.next_event):
                yield event
        except asyncio.CancelledError:
            self.close()  # or the thread would wait for ever, and keep the program from exiting
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self.close()


class Tally:
    """How much of a stream has passed, and the counts that `status` gives."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._reasons: Counter[str] = Counter()
        self._samples = self._lost = 0

    def heard(self, count: int) -> float:
        """Takes so many samples, and returns the time of the first."""
        self._samples += count
        return (self._samples - count) / RATE

    def lost(self, seconds: float) -> None:
        self._samples += round(seconds * RATE)
        self._lost += round(seconds * RATE)

    def count(self, event: Event) -> None:
        self._counts[event.event] += 1
        if isinstance(event, TurnEnd):
            self._reasons[event.reason] += 1

    def status(self) -> dict[str, Any]:
        return {
            "turns": self._counts["turn_end"],
            "responds": self._counts["respond"],
            "cancels": self._counts["cancel"],
            "interrupts": self._counts["interrupt"],
            "reasons": dict(self._reasons),
            "lost_seconds": round(self._lost / RATE, 3),
        }
