"""Where the installed service keeps its things."""

import os
from pathlib import Path

SETTINGS = Path("/etc/turnkeeper/settings.toml")
SOCKET = Path("/run/turnkeeper/socket")
STATE = Path("/var/lib/turnkeeper")


def socket_path() -> Path:
    return Path(os.environ.get("TURNKEEPER_SOCKET") or SOCKET)


def state_folder() -> Path:
    return Path(os.environ.get("TURNKEEPER_STATE") or STATE)


def own_state_folder() -> Path:
    """For a service started by hand, which must leave the installed one's state alone."""
    home = os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")  # noqa: PTH111
    return Path(os.environ.get("TURNKEEPER_STATE") or Path(home, "turnkeeper"))
