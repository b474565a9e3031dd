"""What the service holds for its clients, counted over all of them so that it has a limit."""

from collections import deque
from collections.abc import Iterable
from itertools import islice

from turnkeeper.client.protocol import MAX_LINE_BYTES
from turnkeeper.errors import TurnkeeperError

LONG_LINE_BYTES = 1 << 16  # a line up to this long is always taken
ALL_LONG_LINES_BYTES = 16 << 20  # of those that are under way or being answered
_LINE_COST, _PLACE_COST = 150, 16  # bytes that Python adds for a line, and for it in each queue


class Totals:
    def __init__(self) -> None:
        self.unsent = 0  # bytes; a line that waits for many clients is held, and counted, once
        self.long_lines: dict[Incoming, int] = {}  # their sizes; the longest idle comes first
        self._queues: dict[int, int] = {}  # how many hold a line, by its `id`

    def hold(self, line: bytes) -> None:
        holders = self._queues[id(line)] = self._queues.get(id(line), 0) + 1
        self.unsent += _PLACE_COST + (holders == 1) * (len(line) + _LINE_COST)

    def release(self, line: bytes) -> None:
        if holders := self._queues.pop(id(line)) - 1:
            self._queues[id(line)] = holders
        self.unsent -= _PLACE_COST + (holders == 0) * (len(line) + _LINE_COST)


class Outgoing:
    """The lines that one client has yet to take."""

    def __init__(self, totals: Totals) -> None:
        self.size = 0  # bytes
        self._totals = totals
        self._lines: deque[bytes] = deque()
        self._sent = 0  # bytes of the first

    def add(self, lines: Iterable[bytes], sent: int = 0) -> None:
        """An empty queue may be told that the first `sent` bytes of them have gone already."""
        for line in lines:
            self._lines.append(line)
            self._totals.hold(line)
            self.size += len(line)
        self.remove(sent)

    def front(self, count: int) -> list[memoryview]:
        first, *rest = (memoryview(line) for line in islice(self._lines, count))
        return [first[self._sent :], *rest]

    def remove(self, count: int) -> None:
        """So many bytes from the front."""
        self.size -= count
        self._sent += count
        while self._lines and self._sent >= len(self._lines[0]):
            self._sent -= len(self._lines[0])
            self._totals.release(self._lines.popleft())


class Incoming:
    """One client's present line, from its first byte until it has been answered."""

    def __init__(self, totals: Totals) -> None:
        self._long_lines = totals.long_lines
        self._pieces: list[bytearray] = []
        self._size = 0
        self._refused = False  # the rest of the line is dropped
        self._refusal: TurnkeeperError | None = None  # until the client has been told

    def add(self, piece: bytes) -> TurnkeeperError | None:
        """Returns why the line is refused, once."""
        if not self._refused:
            if not self._pieces or len(self._pieces[-1]) >= LONG_LINE_BYTES // 2:
                self._pieces.append(bytearray())  # one that grew on would leave holes in the heap
            self._pieces[-1] += piece
            self._size += len(piece)
            if self._size > MAX_LINE_BYTES:
                self._refuse(f"a line may be {MAX_LINE_BYTES >> 20} MiB at most")
            elif self._size > LONG_LINE_BYTES:
                self._make_room()
        refusal, self._refusal = self._refusal, None
        return refusal

    def whole(self) -> bytes:
        """Nothing, if it was refused. It goes on counting until `clear`."""
        pieces, self._pieces = self._pieces, []
        return b"".join(pieces)

    def clear(self) -> None:
        self._long_lines.pop(self, None)
        self._pieces, self._size, self._refused = [], 0, False

    def _make_room(self) -> None:
        """A client that has stopped in mid-line gives way to one that is sending."""
        self._long_lines.pop(self, None)
        self._long_lines[self] = self._size
        while sum(self._long_lines.values()) > ALL_LONG_LINES_BYTES:
            next(line for line in self._long_lines if line._pieces)._refuse(
                f"all clients' lines of over {LONG_LINE_BYTES >> 10} KiB may hold "
                f"{ALL_LONG_LINES_BYTES >> 20} MiB at once: send it again, or in shorter lines"
            )

    def _refuse(self, why: str) -> None:
        self.clear()
        self._refused, self._refusal = True, TurnkeeperError(why)
