"""The last push that this laptop aimed at each host. A host that missed it cannot know of it."""

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from turnkeeper import durable

FORMAT = 1
Push = tuple[float, str]  # when, and the bundle's digest


def note(hosts: Iterable[str], digest: str, stamp: float) -> None:
    with suppress(OSError):  # the boards' own histories cover all but that one case
        _path().parent.mkdir(parents=True, exist_ok=True)
        with durable.alone_in(_path().parent):
            stored = {"format": FORMAT, "hosts": _read() | dict.fromkeys(hosts, (stamp, digest))}
            durable.write(_path(), json.dumps(stored).encode(), 0o600)


def last(hosts: Iterable[str]) -> list[Push]:
    pushes = _read()
    return [pushes[host] for host in hosts if host in pushes]


def _read() -> dict[str, Push]:
    try:
        stored = json.loads(_path().read_bytes())["hosts"]
        return {host: (float(stamp), str(digest)) for host, (stamp, digest) in stored.items()}
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return {}


def _path() -> Path:
    state = os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state"
    return Path(state, "turnkeeper/pushes.json")
