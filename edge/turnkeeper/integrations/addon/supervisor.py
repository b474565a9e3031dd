"""What passes between the add-on and the Supervisor: options in, and an announcement out."""

import asyncio
import http.client
import json
import logging
import os
import socket
import urllib.request
from pathlib import Path
from typing import Any

from turnkeeper.errors import TurnkeeperError

_MAX_BYTES = 8192  # of options: a hundred times their size
_KINDS = {"upstream": str, "eagerness": int | float}
_ANSWER_SECONDS = 5.0  # half of what the Supervisor allows an add-on to stop in
_FIRST_RETRY_SECONDS, _LONGEST_RETRY_SECONDS = 1.0, 300.0

log = logging.getLogger(__name__)


def read_options(path: Path) -> dict[str, Any]:
    """By the names of the command's options."""
    with path.open("rb") as file:
        content = file.read(_MAX_BYTES)
    try:
        options = json.loads(content)
    except (ValueError, RecursionError):
        options = None
    if not isinstance(options, dict):
        raise TurnkeeperError(f"{path}: not a JSON object of at most {_MAX_BYTES} bytes")
    for name, value in options.items():
        if not isinstance(value, _KINDS.get(name, ())):  # type: ignore[arg-type]
            raise TurnkeeperError(
                f"{path}: the options are upstream, as text, and eagerness, as a number, "
                f"not {name!r:.40}: {value!r:.40}"
            )
    return options


class Supervisor:
    def __init__(self, url: str) -> None:
        if not url.startswith("http://"):
            raise TurnkeeperError(f"the Supervisor's address starts with http://, not {url!r:.80}")
        self._url, self._token = url.rstrip("/"), os.environ.get("SUPERVISOR_TOKEN")
        if not self._token:
            raise TurnkeeperError("SUPERVISOR_TOKEN is not set: --supervisor is for an add-on")

    async def announce(self, port: int) -> None:
        """Until that has worked. Home Assistant then offers to add us."""
        uri, wait = f"tcp://{socket.gethostname()}:{port}", _FIRST_RETRY_SECONDS
        while True:
            try:
                await asyncio.to_thread(self._post, {"service": "wyoming", "config": {"uri": uri}})
            except (OSError, http.client.HTTPException) as error:
                log.warning("the Supervisor took no announcement (%s): again in %g s", error, wait)
            else:
                log.info("announced to Home Assistant as %s", uri)
                return
            await asyncio.sleep(wait)
            wait = min(2 * wait, _LONGEST_RETRY_SECONDS)

    def _post(self, message: dict[str, Any]) -> None:
        headers = {"Authorization": f"Bearer {self._token}", "Content-Type": "application/json"}
        request = urllib.request.Request(
            f"{self._url}/discovery", json.dumps(message).encode(), headers
        )
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))  # it has our token
        direct.open(request, timeout=_ANSWER_SECONDS).close()
