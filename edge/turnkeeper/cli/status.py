"""`turnkeeper status`: what the service is doing, here or on other hosts."""

import argparse
import json
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path
from typing import Any

from turnkeeper.cli import arguments
from turnkeeper.errors import TurnkeeperError

Status = dict[str, Any]


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("hosts", nargs="*", metavar="HOST", help="boards to ask over ssh")
    parser.add_argument("--socket", type=Path, metavar="PATH", help="of a service on this host")
    arguments.add_json(parser)


def run(args: argparse.Namespace) -> int:
    if args.hosts:
        return _ask_hosts(args.hosts, args.json)
    from turnkeeper.client.link import request

    try:
        status = request({"command": "status"}, args.socket)
    except TurnkeeperError as error:
        if args.json:
            print(json.dumps({"state": "unreachable", "error": str(error)}))
        raise
    del status["event"]
    print(json.dumps(status) if args.json else "\n".join(describe(status)))
    return 0


def describe(status: Status) -> Iterator[str]:
    microphone, recording = status["microphone"], status["recording"]
    heard = f"{microphone['name']}, at {microphone['level']:.0f} dB"
    echo = status["settings"]["echo"]
    facts = {
        "state": f"{status['state']}, in the mode '{status['mode']}', up {_uptime(status)}",
        "bundle": _bundle(status),
        "microphone": f"{microphone['state']}: {microphone['problem'] or heard}",
        "audio lost": f"{status['lost_seconds']:g} s; device losses: {microphone['losses']}",
        "interruption": f"on (echo: {echo})" if status["interruption"] else "off (echo: off)",
        "recording": f"ON: {recording['takes']} takes kept" if recording["on"] else "off",
        "turns": f"{status['turns']}, with {status['cancels']} cancels",
        "clients": f"{status['clients'] - 1} others; {status['clients_dropped']} dropped as slow",
        "shed now": ", ".join(status["shed"]) or "nothing",
    }
    if problem := status.get("settings_problem"):
        facts["settings"] = f"the LAST GOOD ones are in use, not the file's: {problem}"
    if recognisers := status["recognisers"]:
        running = "running" if recognisers["running"] else "down"
        facts["recogniser"] = f"{running}; restarts: {recognisers['restarts']}"
    yield from (f"{name:<13} {fact}" for name, fact in facts.items())
    yield ""
    times, counts = (
        ("budget", "p50", "p99", "worst"),
        ("count", "over", "missed", "skipped", "sheds"),
    )
    yield f"{'stage (ms)':<10}" + "".join(f"{title:>9}" for title in (*times, *counts))
    for name, stage in status["stages"].items():
        cells = [*(_ms(stage[key]) for key in times), *(stage.get(key, "-") for key in counts)]
        yield f"{name:<10}" + "".join(f"{cell:>9}" for cell in cells)


def _ask_hosts(hosts: list[str], as_json: bool) -> int:
    from turnkeeper.board import ssh

    answers = {
        host: answer if isinstance(answer, dict) else {"state": "unreachable", "error": str(answer)}
        for host, answer in ssh.ask_all(hosts, ["status", "--json"]).items()
    }
    if as_json:
        print(json.dumps(answers))
    else:
        width = max(map(len, answers))
        for host, status in answers.items():
            print(ssh.printable(f"{host:<{width}}  {status.get('error') or _in_brief(status)}"))
    return int(any("error" in status for status in answers.values()))


def _in_brief(status: Status) -> str:
    try:
        parts = [
            _bundle(status),
            f"{status['microphone']['state']}, up {_uptime(status)}",
            f"{status['turns']} turns",
            "shed: " + ", ".join(status["shed"]) if status["shed"] else "",
            f"LAST GOOD SETTINGS: {problem}" if (problem := status.get("settings_problem")) else "",
            "RECORDING" if status["recording"]["on"] else "",
        ]
    except (KeyError, TypeError, ValueError, OverflowError):
        return "its status is of another release: --json shows it"
    return "; ".join(filter(None, parts))


def _bundle(status: Status) -> str:
    bundle = status["bundle"]
    domain = f", domain {bundle['domain']}" if bundle["domain"] else ""
    pushed = ", pushed" if bundle["source"] == "pushed" else ""
    return f"{bundle['name']} ({bundle['digest'][:12]}{pushed}){domain}"


def _uptime(status: Status) -> timedelta:
    return timedelta(seconds=round(status["uptime"]))


def _ms(seconds: float | None) -> str:
    return "-" if seconds is None else f"{seconds * 1000:.2f}"
