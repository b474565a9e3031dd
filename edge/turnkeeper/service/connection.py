"""One client's socket. Nothing here blocks, and no client gets more than its share of the loop.

asyncio's own transports stop reading when a write fails, which would lose the command of a
client that sends one line and hangs up.
"""

import asyncio
import select
import socket
import struct
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import suppress

from turnkeeper.errors import TurnkeeperError
from turnkeeper.service.buffers import Incoming, Outgoing, Totals

_READ_BYTES = 1 << 15
_LINES_A_WRITE = 256  # of the 1,024 that the kernel takes
_SHARE = 0.2  # of the loop's time, at most, for one client's commands
_BURST_SECONDS = 1.0  # of that share may be spent at once
_LEAST_COST = 5e-5  # seconds a line or a read, for the loop's own work: 4,000 a second at most
_HANG_UP_SECONDS = 0.25  # between looks at a client that has closed only its sending side
_PATIENCE_SECONDS = 3.0  # at exit, for a client that takes nothing of what is left


class Connection:
    def __init__(self, peer: socket.socket, first_turn: int, totals: Totals) -> None:
        self.first_turn = first_turn  # a client gets whole turns only
        self.audio: tuple[str, ...] = ()  # what it has subscribed to
        self.clip_sent = 0  # bytes of the open turn's audio
        credentials = peer.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, struct.calcsize("iII"))
        self.pid, self.user, _ = struct.unpack("iII", credentials)
        peer.setblocking(False)
        self._socket = peer
        self._loop = asyncio.get_running_loop()
        self._unsent, self._line = Outgoing(totals), Incoming(totals)
        self._rested = 0.0  # when the time that its commands took will have been made up for

    @property
    def backlog(self) -> int:
        """Bytes that the client has yet to take, beyond those that the kernel holds."""
        return self._unsent.size

    @property
    def gone(self) -> bool:
        if self._socket.fileno() < 0:
            return True
        poll = select.poll()
        poll.register(self._socket, select.POLLHUP)
        return bool(poll.poll(0))

    def send(self, lines: Sequence[bytes]) -> None:
        if self.backlog:
            self._unsent.add(lines)
        elif lines and (sent := self._write(lines[:_LINES_A_WRITE])) < sum(map(len, lines)):
            self._unsent.add(lines, sent)
            self._loop.add_writer(self._socket, self._flush)

    async def lines(self) -> AsyncIterator[bytes | TurnkeeperError]:
        """Each line, or why it is refused, until the client hangs up."""
        while data := await self._read():
            start = 0
            while start < len(data):
                end = data.find(b"\n", start)
                if refusal := self._line.add(data[start : None if end < 0 else end]):
                    yield refusal
                if end < 0:
                    break
                yield self._line.whole()
                self._line.clear()
                start = end + 1
            await self.rest(0.0)
        yield self._line.whole()
        self._line.clear()
        while not self.gone:
            await asyncio.sleep(_HANG_UP_SECONDS)

    async def rest(self, cost: float) -> None:
        """Give way to the engine and the other clients, after `cost` seconds of work."""
        now = time.monotonic()
        self._rested = max(self._rested, now - _BURST_SECONDS) + max(cost, _LEAST_COST) / _SHARE
        await asyncio.sleep(self._rested - now)

    async def drain(self) -> None:
        """Wait while the client goes on taking what is left."""
        left, since = self.backlog, time.monotonic()
        while self.backlog and time.monotonic() - since < _PATIENCE_SECONDS:
            await asyncio.sleep(0.01)
            if self.backlog < left:
                left, since = self.backlog, time.monotonic()

    def close(self) -> None:
        self._unsent.remove(self.backlog)
        self._line.clear()
        if self._socket.fileno() < 0:
            return
        self._loop.remove_writer(self._socket)
        self._loop.remove_reader(self._socket)
        with suppress(OSError):  # with commands left unread, the client would see a reset
            self._socket.shutdown(socket.SHUT_RDWR)
            while self._socket.recv(_READ_BYTES):
                pass
        self._socket.close()

    async def _read(self) -> bytes:
        while True:
            try:
                return self._socket.recv(_READ_BYTES)
            except BlockingIOError:
                readable = asyncio.Event()
                self._loop.add_reader(self._socket, readable.set)
                await readable.wait()
                self._loop.remove_reader(self._socket)
            except OSError:
                return b""

    def _write(self, lines: Sequence[bytes | memoryview]) -> int:
        try:
            return self._socket.sendmsg(lines)
        except BlockingIOError:
            return 0
        except OSError:  # it has gone, and `lines` will end once its last command is read
            return sum(map(len, lines))

    def _flush(self) -> None:
        self._unsent.remove(self._write(self._unsent.front(_LINES_A_WRITE)))
        if not self.backlog:
            self._loop.remove_writer(self._socket)
