"""Run `turnkeeper` on other hosts through the system's ssh, with the user's keys and settings.

TURNKEEPER_SSH replaces the ssh command, and TURNKEEPER_REMOTE the path of `turnkeeper` there.
"""

import json
import os
import re
import shlex
import subprocess
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import IO, Any

from turnkeeper.errors import TurnkeeperError

Answer = dict[str, Any] | TurnkeeperError

_AT_ONCE = 16  # hosts
_TIMEOUT_SECONDS = 600.0  # for a large bundle on slow Wi-Fi; a dead link ends far sooner
_OPTIONS = ("ConnectTimeout=10", "ServerAliveInterval=10", "RequestTTY=no")
_ANSWER_BYTES = 1 << 16  # twenty times the longest
_SSH_FAILED, _NOT_FOUND = 255, 127  # exit statuses


def command(host: str, arguments: Sequence[str]) -> list[str]:
    if not host or host.startswith("-") or not host.isprintable() or " " in host:
        raise TurnkeeperError(f"{host!r} is not a host name")
    remote = shlex.join([os.environ.get("TURNKEEPER_REMOTE", "turnkeeper"), *arguments])
    # Without a login shell the PATH lacks the folder where pipx and uv put their commands.
    line = f'PATH="$PATH:/usr/local/bin:$HOME/.local/bin" {remote}'
    ssh = shlex.split(os.environ.get("TURNKEEPER_SSH", "ssh"))
    return [*ssh, *(f"-o{option}" for option in _OPTIONS), "--", host, line]


def run(
    host: str, arguments: Sequence[str], send: bytes = b"", output: IO[bytes] | None = None
) -> subprocess.CompletedProcess[bytes]:
    """Standard output goes to `output`, however long that takes, or else into the result."""
    try:
        return subprocess.run(
            command(host, arguments),
            input=send,
            stdout=output or subprocess.PIPE,
            stderr=subprocess.PIPE,
            timeout=None if output else _TIMEOUT_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise TurnkeeperError(f"no answer in {_TIMEOUT_SECONDS:.0f} s") from None


class Unreachable(TurnkeeperError):
    """ssh itself failed, which says nothing about the board's turnkeeper."""


def failure(result: subprocess.CompletedProcess[bytes]) -> TurnkeeperError:
    lines = result.stderr.decode(errors="replace").strip().splitlines()
    cause = printable(lines[-1]) if lines else f"stopped with exit status {result.returncode}"
    if result.returncode == _SSH_FAILED and lines:
        return Unreachable(cause)
    if result.returncode == _NOT_FOUND:
        cause = "turnkeeper is not on its PATH: run 'turnkeeper install' there"
    return TurnkeeperError(cause.removeprefix("turnkeeper: "))


def ask(host: str, arguments: Sequence[str], send: bytes = b"") -> Answer:
    """The JSON object that the command prints."""
    try:
        result = run(host, arguments, send)
    except TurnkeeperError as error:
        return error
    answer = _last_object(result.stdout[-_ANSWER_BYTES:].decode(errors="replace"))
    return answer if answer and (not result.returncode or "error" in answer) else failure(result)


def _last_object(text: str) -> dict[str, Any] | None:
    """A login script may print before it and after, and need not end its line."""
    for line in reversed(text.splitlines()):
        for opening in re.finditer(r'\{"', line):
            with suppress(ValueError, RecursionError):
                found: dict[str, Any] = json.loads(line[opening.start() :])
                return found
    return None


def on_each(hosts: Iterable[str], job: Callable[[str], Answer]) -> dict[str, Answer]:
    """Several hosts at a time, and each of them once."""
    unique = list(dict.fromkeys(hosts))
    with ThreadPoolExecutor(_AT_ONCE) as threads:
        return dict(zip(unique, threads.map(job, unique), strict=True))


def ask_all(hosts: Iterable[str], arguments: Sequence[str]) -> dict[str, Answer]:
    return on_each(hosts, lambda host: ask(host, arguments))


def printable(text: object) -> str:
    """Another host's words must not steer this terminal."""
    return "".join(letter if letter.isprintable() else " " for letter in str(text))
