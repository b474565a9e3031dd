"""Setting up the service, or upgrading it: the steps, and the check that it then hears."""

import grp
import importlib.util
import json
import os
import pwd
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from turnkeeper import durable, paths
from turnkeeper.board import shipped
from turnkeeper.board.install import runtime, steps
from turnkeeper.board.install.steps import SERVICE, WYOMING, Step, command
from turnkeeper.client.link import request
from turnkeeper.errors import TurnkeeperError
from turnkeeper.service import settings

_LISTEN_SECONDS = 6.0  # for the microphone to open
# Importing as root leaves the compiled modules that the service could not write.
_WARM_UP = "import turnkeeper.service.server, turnkeeper.words.recogniser, soundfile, av"


def plan(wyoming: Sequence[str], user: str | None, microphone: str | None) -> Iterator[Step]:
    """With `wyoming` options that unit is set up, and otherwise the microphone's.

    Units that are there already are upgraded. The running service is stopped only once its
    replacement has been built and has accepted the settings.
    """
    present = steps.installed_units()
    asked = [WYOMING] if wyoming else [] if present and microphone is None else [SERVICE]
    units = sorted({*present, *asked})
    if WYOMING in units and not importlib.util.find_spec("wyoming"):
        raise TurnkeeperError("the Wyoming service needs turnkeeper's 'wyoming' extra")
    fresh = Path(sys.prefix) != runtime.HOME
    home = runtime.STAGING if fresh else runtime.HOME
    if fresh:
        yield Step(f"copy turnkeeper from {sys.prefix} to {home}", lambda: _build(home))
    if SERVICE in units:
        yield from _pyaudio(home)
        yield from _account_and_settings(user, microphone)
        # As for a stream: the microphone may come only with a reboot, and is checked at the end.
        yield command(home / "bin/turnkeeper", "serve", "--check", "--input=-")
    if wyoming:
        yield _write(steps.WYOMING_OPTIONS, f"OPTIONS={' '.join(wyoming)}\n".encode())
    if present:
        yield command("systemctl", "stop", *present)
    if fresh:
        yield Step(f"move {home} to {runtime.HOME}", lambda: runtime.settle(home))
    if not steps.COMMAND.exists():
        yield Step(f"link {steps.COMMAND}", _link_command)
    for unit in units:
        yield _write(steps.UNITS / unit, (shipped("systemd") / unit).read_bytes())
    yield command("systemctl", "daemon-reload")
    yield command("systemctl", "enable", *units)
    for unit in units:
        yield Step(f"start {unit}", partial(_start, unit))


def newer_origin() -> str | None:
    """`sudo turnkeeper` finds the service's copy, when it is the user's that has been upgraded.

    Root runs that code only if it belongs to root or to the user who called sudo.
    """
    origin = runtime.HOME / runtime.ORIGIN
    if Path(sys.prefix) != runtime.HOME or not origin.exists():
        return None
    python = origin.readlink()
    if python.parent.stat().st_uid not in (0, int(os.environ.get("SUDO_UID", 0))):
        return None
    works = subprocess.run([python, "-B", "-P", "-c", "import turnkeeper"], capture_output=True)
    return None if works.returncode else str(python)


def check_hearing() -> None:
    """Print the level that the service hears, or what `doctor` finds wrong, with the fix."""
    deadline = time.monotonic() + _LISTEN_SECONDS
    while time.monotonic() < deadline:
        if request({"command": "status"}, paths.SOCKET)["microphone"]["state"] == "listening":
            break
        time.sleep(0.2)
    # The service's copy, because the user's may have no PyAudio.
    doctor = [f"{runtime.HOME}/bin/turnkeeper", "doctor", "--json", f"--socket={paths.SOCKET}"]
    answer = subprocess.run(doctor, stdout=subprocess.PIPE).stdout
    report = json.loads(answer or '{"ok": false, "checks": []}')
    for check in report["checks"]:
        if check["status"] != "ok" or check["check"] == "level":
            print(check["message"] + (f"\n  fix: {check['fix']}" if check["fix"] else ""))
    if not report["ok"]:
        raise TurnkeeperError(
            "the service is installed and running, but does not hear well yet: "
            "after the fix above, 'sudo turnkeeper doctor' checks again"
        )
    print("the service is running, and it hears")


def with_microphone(content: bytes, name: str) -> bytes:
    """The settings, with the one line changed."""
    text, line = content.decode("utf-8-sig"), f'microphone = "{name}"'
    for old in (r"[ \t]*microphone[ \t]*=", "#microphone ="):
        text, found = re.subn(rf"(?m)^{old}[^\r\n]*", lambda _: line, text, count=1)
        if found:
            return text.encode()
    return f"{text.rstrip()}\n{line}\n".encode()


def _build(folder: Path) -> None:
    runtime.build(folder)
    steps.run(folder / "bin/python", "-I", "-c", _WARM_UP)


def _pyaudio(home: Path) -> Iterator[Step]:
    """PyAudio has no wheel. Debian's serves Debian's Python, and any other needs it compiled."""
    if importlib.util.find_spec("pyaudio"):
        return
    debians = runtime.uses_system_python()
    if debians and Path("/usr/lib/python3/dist-packages/pyaudio").exists():
        return
    if not shutil.which("apt-get"):
        raise TurnkeeperError("the service needs PyAudio: install turnkeeper's 'mic' extra")
    packages = ["python3-pyaudio"] if debians else ["gcc", "libc6-dev", "portaudio19-dev"]
    yield command("apt-get", "update")
    yield command("apt-get", "install", "--yes", "--no-install-recommends", *packages)
    if not debians:
        pip = ("env", "CC=gcc", runtime.base_python(), "-B", "-m", "pip")
        yield command(*pip, "install", "--target", runtime.site_packages(home), "pyaudio")


def _account_and_settings(user: str | None, microphone: str | None) -> Iterator[Step]:
    files = shipped("systemd")
    yield _write(steps.SYSUSERS, (files / "sysusers.conf").read_bytes())
    yield command("systemd-sysusers", steps.SYSUSERS)
    yield _write(steps.TMPFILES, (files / "tmpfiles.conf").read_bytes())
    yield command("systemd-tmpfiles", "--create", steps.TMPFILES)
    if user and not is_member(user):
        yield command("usermod", "--append", "--groups", steps.ACCOUNT, user)
    kept = paths.SETTINGS.exists()
    if kept:
        settings.load(paths.SETTINGS)
    if microphone or not kept:
        content = (paths.SETTINGS if kept else files / "settings.toml").read_bytes()
        yield _write(
            paths.SETTINGS, with_microphone(content, microphone) if microphone else content
        )


def is_member(user: str) -> bool:
    try:
        uid = pwd.getpwnam(user).pw_uid
    except KeyError:
        raise TurnkeeperError(f"there is no user {user!r}") from None
    return uid == 0 or any(g.gr_name == steps.ACCOUNT and user in g.gr_mem for g in grp.getgrall())


def _write(path: Path, content: bytes) -> Step:
    def do() -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        durable.write(path, content, 0o644)

    return Step(f"write {path}", do)


def _link_command() -> None:
    steps.COMMAND.unlink(missing_ok=True)  # a link to nothing
    steps.COMMAND.symlink_to(runtime.HOME / "bin/turnkeeper")


def _start(unit: str) -> None:
    try:
        steps.run("systemctl", "restart", unit)
    except TurnkeeperError:
        journal = ["journalctl", "-n1", "--output=cat", "--identifier", Path(unit).stem]
        cause = subprocess.run(journal, capture_output=True, errors="replace").stdout.strip()
        raise TurnkeeperError(f"{unit} did not start: {cause} ('journalctl -u {unit}')") from None
