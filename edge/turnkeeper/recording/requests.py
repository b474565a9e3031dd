"""What `turnkeeper record` asks of a folder of recordings, through the service or without it."""

import base64
from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any

from turnkeeper.commands import check_number
from turnkeeper.errors import TurnkeeperError
from turnkeeper.recording.folder import Limits, Recordings

_PAGE_BYTES, _PAGE_NAMES = 64_000, 2_000  # of one reply


def status(recordings: Recordings, dropped: int = 0) -> dict[str, Any]:
    sizes = recordings.sizes
    return {
        "on": recordings.on,
        "takes": len(sizes) // 2,
        "bytes": sum(sizes.values()),
        "dropped": dropped,
        "limits": asdict(recordings.limits),
    }


def answer(
    recordings: Recordings, message: Mapping[str, Any], user: int, dropped: int = 0
) -> dict[str, Any]:
    """Only `wipe` deletes, and an `on` that names a cap."""
    action, offset = message.get("action"), message.get("offset", 0)
    check_number("offset", offset, 0, 1e12)
    match action:
        case "on":
            given = {key: message[key] for key in ("megabytes", "days") if key in message}
            recordings.switch_on(user, replace(recordings.limits, **given))
            recordings.prune(Limits(**given))
        case "off":
            recordings.switch_off()
        case "wipe":
            recordings.wipe()
        case "list":
            after = str(message.get("after", ""))
            names = sorted(name for name in recordings.sizes if name > after)[:_PAGE_NAMES]
            return {"files": {name: recordings.sizes[name] for name in names}}
        case "read":
            page = recordings.read(str(message.get("name")), int(offset), _PAGE_BYTES)
            return {"data": base64.b64encode(page).decode()}
        case _ if action != "status":
            raise TurnkeeperError("action must be on, off, wipe, status, list or read")
    return status(recordings, dropped)
