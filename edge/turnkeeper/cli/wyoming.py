"""`turnkeeper wyoming`: end turns for Home Assistant, in front of its speech-to-text service."""

import argparse
import contextlib
import logging
import signal
from ipaddress import IPv4Network, IPv6Network, ip_network
from pathlib import Path
from typing import TYPE_CHECKING

from turnkeeper.cli import arguments
from turnkeeper.commands import check_number
from turnkeeper.errors import TurnkeeperError

if TYPE_CHECKING:
    from turnkeeper.integrations.addon.supervisor import Supervisor
    from turnkeeper.integrations.wyoming.server import Server
    from turnkeeper.integrations.wyoming.wire import Address

_WATCHDOG_SECONDS = 3.0  # between signs of life to systemd


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--uri", default="tcp://127.0.0.1:10301", help="where to listen (default: %(default)s)"
    )
    parser.add_argument(
        "--upstream",
        default="tcp://127.0.0.1:10300",
        metavar="URI",
        help="the real speech-to-text service (default: %(default)s)",
    )
    parser.add_argument(
        "--allow",
        type=_networks,
        action="extend",
        default=[],
        metavar="ADDRESS",
        help="take only clients from this address or network; may be repeated",
    )
    arguments.add_model(parser)
    arguments.add_eagerness(parser)
    parser.add_argument(
        "--speculate",
        choices=("safe", "always", "never"),
        default="safe",
        help="transcribe before the turn is surely over (default: when it can delay nothing)",
    )
    parser.add_argument(
        "--recognisers",
        type=int,
        default=16,
        metavar="COUNT",
        help="requests at once that are decided with words (default: %(default)s)",
    )
    for flag, default, meaning in (
        ("--no-speech-timeout", 15, "give an empty transcript if nobody has spoken by then"),
        ("--max-length", 60, "end a request that goes on this long"),
        ("--upstream-timeout", 20, "give an error if the transcript takes this long"),
    ):
        text = f"{meaning} (default: {default})"
        parser.add_argument(flag, type=float, default=default, metavar="SECONDS", help=text)
    addon = parser.add_argument_group("as an add-on")
    addon.add_argument(
        "--options-file", type=Path, metavar="FILE", help="take upstream and eagerness from JSON"
    )
    addon.add_argument("--supervisor", metavar="URL", help="announce the service there")


def run(args: argparse.Namespace) -> int:
    import asyncio

    from turnkeeper import memory
    from turnkeeper.integrations.addon.supervisor import Supervisor, read_options
    from turnkeeper.integrations.wyoming.proxy import Proxy
    from turnkeeper.integrations.wyoming.request import Settings
    from turnkeeper.integrations.wyoming.server import Server
    from turnkeeper.integrations.wyoming.upstream import Upstream
    from turnkeeper.integrations.wyoming.wire import Address
    from turnkeeper.models.model import Model

    vars(args).update(read_options(args.options_file) if args.options_file else {})
    supervisor = Supervisor(args.supervisor) if args.supervisor else None
    if supervisor and not args.uri.startswith("tcp://"):
        raise TurnkeeperError("--supervisor needs a --uri that starts with tcp://")
    check_number("--no-speech-timeout", args.no_speech_timeout, 0.1, 600)
    check_number("--upstream-timeout", args.upstream_timeout, 0.1, 600)
    check_number("--recognisers", args.recognisers, 0, 64)
    if args.uri == args.upstream:
        raise TurnkeeperError("--upstream is the real speech-to-text service, and cannot be --uri")
    address, upstream = Address(args.uri), Upstream(Address(args.upstream), args.upstream_timeout)
    settings = Settings(
        args.eagerness, args.max_length, args.no_speech_timeout, args.speculate, args.recognisers
    )
    memory.settle()
    proxy = Proxy(Model(args.model, **arguments.model_options(args)), upstream, settings)
    logging.basicConfig(format="turnkeeper: %(message)s", level=logging.INFO)
    with contextlib.closing(proxy):
        asyncio.run(_serve(Server(proxy, args.allow), address, upstream.address, supervisor))
    return 0


async def _serve(
    server: "Server", address: "Address", upstream: "Address", supervisor: "Supervisor | None"
) -> None:
    import asyncio

    from turnkeeper.service.notify import notify

    stopped = asyncio.Event()
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, stopped.set)
    async with server.listening(address) as uri:
        logging.info("listening on %s in front of %s", uri, upstream)
        notify("READY=1")
        if supervisor:
            announcing = asyncio.create_task(supervisor.announce(int(uri.rpartition(":")[2])))
        while not stopped.is_set():
            notify("WATCHDOG=1")
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(stopped.wait(), _WATCHDOG_SECONDS)
        if supervisor:
            announcing.cancel()


def _networks(text: str) -> list[IPv4Network | IPv6Network]:
    try:
        return [ip_network(part.strip(), strict=False) for part in text.split(",")]
    except ValueError:
        problem = f"{text!r} is not an address or network such as 192.168.1.20 or 192.168.1.0/24"
        raise argparse.ArgumentTypeError(problem) from None
