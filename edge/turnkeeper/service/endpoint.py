"""The socket's file: claimed only when it is free, and open only to its owner and group."""

import os
import socket
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from turnkeeper.durable import alone_in
from turnkeeper.errors import TurnkeeperError

_MODE = 0o660
_LONGEST_PATH = 107  # bytes: the kernel's limit


def check_free(path: Path) -> None:
    """Nothing is at `path`, or only the socket of a service that has died."""
    if len(os.fsencode(path)) > _LONGEST_PATH:
        raise TurnkeeperError(f"{path}: a socket's path may be {_LONGEST_PATH} bytes at most")
    if not os.access(path.parent, os.W_OK):
        raise TurnkeeperError(f"cannot make a socket in {path.parent}: give --socket another path")
    if not os.path.lexists(path):
        return
    if not stat.S_ISSOCK(path.lstat().st_mode):
        raise TurnkeeperError(f"{path} exists and is not a socket")
    with socket.socket(socket.AF_UNIX) as probe:
        probe.setblocking(False)
        try:
            probe.connect(os.fspath(path))
        except ConnectionRefusedError:
            return
        except OSError:
            pass  # a full backlog, another user's, or another kind: none of them ours to remove
    raise TurnkeeperError(f"{path} is in use by a running service")


@contextmanager
def listening(path: Path) -> Iterator[socket.socket]:
    with socket.socket(socket.AF_UNIX) as server:
        with alone_in(path.parent):  # two services must not both find the path free
            check_free(path)
            path.unlink(missing_ok=True)
            server.bind(os.fspath(path))
            path.chmod(_MODE)  # nobody can connect before `listen`
            server.listen(socket.SOMAXCONN)
            ours = path.lstat()
        server.setblocking(False)
        try:
            yield server
        finally:
            with suppress(OSError):
                if os.path.samestat(path.lstat(), ours):
                    path.unlink()
