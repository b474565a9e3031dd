"""Whether a sound device has a given name, found out without disturbing one that is in use.

PortAudio does not look for new devices while one is open, so another process does the looking.
"""

import json
import subprocess
import sys
from contextlib import suppress
from typing import cast

from turnkeeper.audio.devices import Device, Direction, choose, list_devices
from turnkeeper.errors import TurnkeeperError
from turnkeeper.units import RATE

_LOOK_SECONDS = 15.0  # a slow board takes a tenth of this


def check_name(name: str, direction: Direction, held: str = "") -> bool:
    """Raises `DeviceLost` if there are devices and none has this name. False if there are none to
    compare it with. `held` names one that is open, which ALSA leaves out of its list."""
    command = [sys.executable, "-P", "-m", __name__, direction]
    try:
        listing = subprocess.run(command, capture_output=True, timeout=_LOOK_SECONDS).stdout
    except subprocess.TimeoutExpired:
        raise TurnkeeperError("the sound library hangs when asked for its devices") from None
    names = dict.fromkeys(filter(None, [*json.loads(listing or "[]"), held]))
    return bool(names and choose([Device(0, n, 1, RATE, False) for n in names], name, direction))


if __name__ == "__main__":
    with suppress(TurnkeeperError):
        print(json.dumps([device.name for device in list_devices(cast(Direction, sys.argv[1]))]))
