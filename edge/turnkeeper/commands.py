"""What the app tells turnkeeper. Each command checks its own values, whoever built it."""

from collections.abc import Mapping
from dataclasses import MISSING, asdict, dataclass, fields
from typing import Any, ClassVar

from turnkeeper.errors import TurnkeeperError

EXPECTATIONS = ("yes_no", "number", "spelling", "address", "place", "time", "list")
IMPORTANCES = ("lowest", "low", "middle", "high", "highest", "emergency")
MAX_SLOTS = 256
MAX_TEXT = 20_000  # characters: twice what anyone says in the longest turn
MAX_SECONDS = 1e9  # thirty years of audio


def check_number(name: str, value: object, low: float, high: float) -> None:
    if isinstance(value, bool) or not isinstance(value, int | float) or not low <= value <= high:
        raise TurnkeeperError(
            f"{name} must be a number from {low:g} to {high:g}, not {value!r:.40}"
        )


def check_flag(name: str, value: object) -> None:
    if not isinstance(value, bool):
        raise TurnkeeperError(f"{name} must be true or false")


def check_turn(named: int | None, turn: int) -> None:
    if named not in (None, turn):
        raise TurnkeeperError(f"turn {named} is stale or wrong: this is turn {turn}")


@dataclass(frozen=True, kw_only=True)
class Command:
    command: ClassVar[str]
    turn: int | None = None  # if given, the command is refused unless this turn is open or next

    def __post_init__(self) -> None:
        if self.turn is not None:
            check_number("turn", self.turn, 1, MAX_SECONDS)
        self.check()

    def check(self) -> None:
        """Raise `TurnkeeperError` if a value makes no sense."""

    def to_dict(self) -> dict[str, Any]:
        values = {name: value for name, value in asdict(self).items() if value is not None}
        return {"command": self.command, **values}


@dataclass(frozen=True)
class Listen(Command):
    command = "listen"
    at: float | None = None
    timeout: float = 5.0

    def check(self) -> None:
        if self.at is not None:
            check_number("at", self.at, 0, MAX_SECONDS)
        check_number("timeout", self.timeout, 0, 3600)


@dataclass(frozen=True)
class Expect(Command):
    command = "expect"
    kind: str | None = None

    def check(self) -> None:
        if not isinstance(self.kind, str | None):
            raise TurnkeeperError(f"kind must be text, such as {EXPECTATIONS[0]!r}")


@dataclass(frozen=True)
class Understood(Command):
    command = "understood"
    slots: Mapping[str, str] | None = None

    def check(self) -> None:
        if self.slots is not None and not (
            isinstance(self.slots, Mapping)
            and len(self.slots) <= MAX_SLOTS
            and all(isinstance(text, str) for pair in self.slots.items() for text in pair)
        ):
            raise TurnkeeperError(f"slots must map at most {MAX_SLOTS} names to strings")


@dataclass(frozen=True)
class _Said(Command):
    text: str

    def check(self) -> None:
        if not isinstance(self.text, str) or len(self.text) > MAX_TEXT:
            raise TurnkeeperError(f"text must be a string of at most {MAX_TEXT} characters")


@dataclass(frozen=True)
class Transcript(_Said):
    command = "transcript"


@dataclass(frozen=True)
class Asked(_Said):
    command = "asked"


@dataclass(frozen=True)
class SpeakingStarted(Command):
    command = "speaking_started"
    backchannel: bool = False

    def check(self) -> None:
        check_flag("backchannel", self.backchannel)


@dataclass(frozen=True)
class SpeakingDone(Command):
    command = "speaking_done"


@dataclass(frozen=True)
class Bid(Command):
    command = "bid"
    importance: str | float | None = None  # none withdraws the standing bid

    def check(self) -> None:
        if isinstance(self.importance, str):
            if self.importance not in IMPORTANCES:
                raise TurnkeeperError(f"importance must be 0..1 or one of {', '.join(IMPORTANCES)}")
        elif self.importance is not None:
            check_number("importance", self.importance, 0, 1)


@dataclass(frozen=True)
class Reset(Command):
    command = "reset"


COMMANDS: dict[str, type[Command]] = {
    kind.command: kind
    for kind in (
        Listen,
        Expect,
        Understood,
        Transcript,
        Asked,
        SpeakingStarted,
        SpeakingDone,
        Bid,
        Reset,
    )
}


def command_from_dict(message: object, known: Mapping[str, type[Command]] = COMMANDS) -> Command:
    """The inverse of `Command.to_dict`."""
    name = message.get("command") if isinstance(message, dict) else None
    if not isinstance(message, dict) or not isinstance(name, str) or name not in known:
        raise TurnkeeperError(f'"command" must be one of {", ".join(known)}')
    values = {key: value for key, value in message.items() if key != "command"}
    takes = {f.name: f.default is MISSING for f in fields(known[name])}
    if unknown := values.keys() - takes.keys():
        raise TurnkeeperError(f"{name} takes {', '.join(takes)}, not {min(unknown)!r:.40}")
    if absent := [key for key, required in takes.items() if required and key not in values]:
        raise TurnkeeperError(f"{name} needs {absent[0]}")
    return known[name](**values)


class Controls:
    """The commands as methods, shared by the in-process API and the socket client."""

    def send(self, command: Command) -> None:
        raise NotImplementedError

    def listen(
        self, at: float | None = None, timeout: float = 5.0, *, turn: int | None = None
    ) -> None:
        """A wake word ended at `at` (now, or up to 2 s back): a turn starts there."""
        self.send(Listen(at, timeout, turn=turn))

    def expect(self, kind: str | None, *, turn: int | None = None) -> None:
        """Say what was asked, for the open turn or else the next."""
        self.send(Expect(kind, turn=turn))

    def understood(self, slots: Mapping[str, str] | None, *, turn: int | None = None) -> None:
        """Give the app's filled slots, in place of the built-in parser's. `None` hands back."""
        self.send(Understood(slots, turn=turn))

    def transcript(self, text: str, *, turn: int | None = None) -> None:
        """Give the open turn's words so far, from the app's own recogniser."""
        self.send(Transcript(text, turn=turn))

    def asked(self, text: str, *, turn: int | None = None) -> None:
        """Give what the device has just said, from which the expectation follows."""
        self.send(Asked(text, turn=turn))

    def speaking_started(self, backchannel: bool = False, *, turn: int | None = None) -> None:
        """The device has started to speak."""
        self.send(SpeakingStarted(backchannel, turn=turn))

    def speaking_done(self, *, turn: int | None = None) -> None:
        """The device has fallen silent."""
        self.send(SpeakingDone(turn=turn))

    def bid(self, importance: str | float | None, *, turn: int | None = None) -> None:
        """Ask for the floor. `None` withdraws the standing bid."""
        self.send(Bid(importance, turn=turn))

    def reset(self, *, turn: int | None = None) -> None:
        """A new person: end any open turn and forget what was learned about the last one."""
        self.send(Reset(turn=turn))
