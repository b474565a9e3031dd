"""The connected clients: who is let in, who is sent what, and who is dropped."""

import asyncio
import logging
import socket
import time
from collections.abc import Awaitable, Iterable, Sequence
from typing import Protocol

from turnkeeper.audio.pcm import to_pcm16
from turnkeeper.client import protocol
from turnkeeper.client.protocol import Message, encode
from turnkeeper.commands import Command, command_from_dict
from turnkeeper.errors import TurnkeeperError
from turnkeeper.events import Event, Respond, TurnEnd
from turnkeeper.service.buffers import Totals
from turnkeeper.service.connection import Connection
from turnkeeper.units import RATE, Samples

MAX_CLIENTS = 256
QUEUE_BYTES = 4 << 20  # of one client: a minute and a half of audio
ALL_QUEUES_BYTES = 32 << 20  # past this, the client that is furthest behind goes
_MAX_ID = 64  # characters

log = logging.getLogger(__name__)
Clips = dict[tuple[int, int], list[bytes]]
Reply = Message | Awaitable[Message] | None


class Host(Protocol):
    """What the clients talk to."""

    def hello(self) -> Message: ...

    def now(self) -> Message: ...

    def obey(self, command: Command, client: Connection) -> Reply: ...

    def forget(self, client: Connection) -> None: ...


class Roster:
    def __init__(self, host: Host) -> None:
        self.dropped = 0
        self.first_came = asyncio.Event()
        self._host, self._totals = host, Totals()
        self._tasks: dict[Connection, asyncio.Task[None]] = {}

    def __len__(self) -> int:
        return len(self._tasks)

    @property
    def takes_all_audio(self) -> list[Connection]:
        return [client for client in self._tasks if "all" in client.audio]

    def accept(self, server: socket.socket) -> None:
        for _ in range(MAX_CLIENTS):
            try:
                peer, _ = server.accept()
            except OSError:
                return
            hello = self._host.hello()
            client = Connection(peer, hello["turn"], self._totals)
            if len(self) >= MAX_CLIENTS:
                client.send([encode(self._error(f"the service has {MAX_CLIENTS} clients already"))])
                client.close()
                continue
            client.send([encode(hello)])
            self._tasks[client] = asyncio.create_task(self._serve(client))
            self.first_came.set()

    def publish(self, events: Iterable[Event]) -> None:
        lines = [(event, encode(event.to_dict())) for event in events]
        clips: Clips = {}  # encoded once, for all who need the same part
        for client in sorted(self._tasks, key=lambda client: "turns" in client.audio):  # bulk last
            due = []
            for event, line in lines:
                if isinstance(event, protocol.OUTSIDE_TURNS):
                    due.append(line)
                elif event.turn >= client.first_turn:
                    due += *_new_audio(client, event, clips), line
            self.send(client, due)

    def publish_audio(self, t: float, start: float, samples: Samples) -> None:
        if listeners := self.takes_all_audio:
            lines = protocol.encode_audio(t, None, start, to_pcm16(samples))
            for client in listeners:
                self.send(client, lines)

    def send(self, client: Connection, lines: Sequence[bytes]) -> None:
        if client not in self._tasks:
            return
        if client.backlog > QUEUE_BYTES:
            return self._drop(client)
        client.send(lines)
        while self._totals.unsent > ALL_QUEUES_BYTES:
            self._drop(max(self._tasks, key=lambda client: client.backlog))

    async def close(self) -> None:
        """Deliver what is left first."""
        for task in self._tasks.values():
            task.cancel()
        await asyncio.gather(*(client.drain() for client in self._tasks))
        for client in self._tasks:
            client.close()
        self._tasks.clear()

    async def _serve(self, client: Connection) -> None:
        try:
            async for line in client.lines():
                await client.rest(await self._answer(client, line))
                del line  # or an idle client would keep its last megabyte
        except Exception as error:  # a fault of ours, which need not cost the others their service
            log.error("dropped the client with pid %d: %r", client.pid, error)
        self._remove(client)

    async def _answer(self, client: Connection, line: bytes | TurnkeeperError) -> float:
        """Returns the seconds for which it held the loop."""
        started, tag = time.thread_time(), {}
        try:
            if isinstance(line, TurnkeeperError):
                raise line
            if not line.strip():
                return 0.0
            message = protocol.decode(line)
            tag = _take_id(message)
            reply = self._host.obey(command_from_dict(message, protocol.ALL_COMMANDS), client)
            if isinstance(reply, Awaitable):
                reply = await reply
                started = time.thread_time()
        except TurnkeeperError as error:
            reply = self._error(error)
        if reply or tag:
            reply = {"event": "ok", **self._host.now(), **(reply or {}), **tag}
            self.send(client, [encode(reply)])
        return time.thread_time() - started

    def _error(self, problem: object) -> Message:
        return {"event": "error", **self._host.now(), "message": str(problem)}

    def _drop(self, client: Connection) -> None:
        log.warning("dropped the client with pid %d, which does not keep up", client.pid)
        self.dropped += 1
        self._remove(client)

    def _remove(self, client: Connection) -> None:
        if task := self._tasks.pop(client, None):
            task.cancel()
            client.close()
            # Not at once: it may emit events, and this may be the middle of publishing others.
            task.get_loop().call_soon(self._host.forget, client)


def _take_id(message: Message) -> Message:
    if "id" not in message:
        return {}
    tag = message.pop("id")
    if not isinstance(tag, int | str) or len(str(tag)) > _MAX_ID:
        raise TurnkeeperError(f"id must be a whole number or text, of {_MAX_ID} characters at most")
    return {"id": tag}


def _new_audio(client: Connection, event: Event, clips: Clips) -> list[bytes]:
    """The part of the event's clip that the client has not had."""
    if not isinstance(event, Respond | TurnEnd):
        return []
    sent, lines = client.clip_sent, []
    if event.audio and "turns" in client.audio:
        if (id(event), sent) not in clips:
            start, rest = event.audio.start + sent / (2 * RATE), event.audio.pcm[sent:]
            clips[id(event), sent] = protocol.encode_audio(event.t, event.turn, start, rest)
        lines, client.clip_sent = clips[id(event), sent], len(event.audio.pcm)
    if isinstance(event, TurnEnd):
        client.clip_sent = 0
    return lines
